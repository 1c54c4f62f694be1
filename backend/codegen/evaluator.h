#ifndef YOLK_BACKEND_CODEGEN_EVALUATOR_H_
#define YOLK_BACKEND_CODEGEN_EVALUATOR_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backend/codegen/builder.h"
#include "backend/codegen/tile.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Computes a kernel's expressions on one tile, each vector of them once, and no
// sooner than it is needed.
class Evaluator {
 public:
  // Says where an expression is in memory, if it is.
  using Locator = absl::FunctionRef<std::optional<Region>(int expr)>;

  Evaluator(const plan::Kernel& kernel, Builder& builder, Tile& tile,
            Locator locate);

  // Takes one vector for each of the tile's points.
  void Define(int expr, const Values& vectors) { known_[expr] = vectors; }

  // Says whether a scan has results before this tile. Its Locator must then
  // give the place of the tile, moved one step back.
  void ResumeScanIf(Value condition) { scan_resumes_ = condition; }

  Value At(int expr, const Tile::Point& point);
  Values Everywhere(int expr);

 private:
  // The first of the points at which `expr` has the value it has at `point`.
  Tile::Point Project(int expr, Tile::Point point) const;
  Value Compute(int index, const Tile::Point& point);
  Value Load(int index, const Tile::Point& point);
  Value Scan(int index, Tile::Point point);
  // The positions of the points from `first` on that `expr` is not yet known
  // at, and that agree with `first` in `alike`, if given. There are at most
  // `limit`.
  std::vector<int> Pending(int expr, int first, size_t limit,
                           int alike = plan::kNone) const;
  Values AtPositions(int expr, const std::vector<int>& positions);
  void Record(int expr, const std::vector<int>& positions,
              const Values& vectors);
  // Computes some vectors of `expr` together, if that is quicker.
  void TryBatch(int index, int first);

  const plan::Kernel& kernel_;
  Builder& b_;
  Tile& tile_;
  Value scan_resumes_ = nullptr;
  std::vector<std::optional<Region>> regions_;
  std::vector<Values> known_;  // By expression, then by point. Null if not yet.
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_EVALUATOR_H_
