#include "optimizer/search/sweeps.h"

#include <cstdint>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "optimizer/search/greedy.h"
#include "optimizer/search/parts.h"
#include "support/cancellation.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

constexpr int kMaxWholeOperations = 48;
// Each sweep over a program cuts it in other places.
constexpr int kPartSizes[] = {32, 12, 20};
constexpr int kMaxSweeps = 48;
// No further sweep starts once this much work is spent.
constexpr int64_t kMaxSweepingWork = 1'000'000;

class Sweeper {
 public:
  explicit Sweeper(Search& search) : search_(search) {}

  // Returns whether it improved `best`.
  absl::StatusOr<bool> Sweep(int part_size, OperandOrder order,
                             Candidate& best) {
    Candidate next;
    YOLK_ASSIGN_OR_RETURN(next.program,
                          MapParts(Reorder(best.program, order), part_size,
                                   [&](const ir::Program& part) {
                                     return Optimize(part, next);
                                   }));
    // Parts are priced without their neighbours, so the whole has the last
    // word.
    next.price = search_.Seconds(next.program);
    best.price = search_.Seconds(best.program);
    const bool improved = Beats(next, best);
    if (improved || next.price < best.price) Adopt(std::move(next), best);
    return improved;
  }

 private:
  // Appends the steps that it takes to those of `whole`.
  absl::StatusOr<ir::Program> Optimize(const ir::Program& part,
                                       Candidate& whole) {
    YOLK_RETURN_IF_ERROR(CancellableScope::Check());
    const auto [known, is_new] = known_.try_emplace(part);
    ir::Program& result = known->second;
    if (!is_new) {
      // Its names and positions are those of the part that it was made for.
      for (ir::Node& node : result.nodes) {
        node.origin = {part.nodes.back().origin.position};
      }
      return result;
    }
    search_.StartFrom(part);
    YOLK_ASSIGN_OR_RETURN(Candidate best, RewriteGreedily(part, search_));
    result = best.program;
    Adopt(std::move(best), whole);
    return result;
  }

  Search& search_;
  absl::flat_hash_map<ir::Program, ir::Program> known_;
};

}  // namespace

bool IsOnePart(const ir::Program& program) {
  return CountOperations(program) <= kMaxWholeOperations;
}

absl::Status SweepGreedily(Candidate& best, Search& search) {
  Sweeper sweeper(search);
  int idle_sweeps = 0;
  for (int sweep = 0; sweep < kMaxSweeps && idle_sweeps < 2; ++sweep) {
    if (sweep > 0 && search.work > kMaxSweepingWork) break;
    const int part_size = kPartSizes[sweep % std::size(kPartSizes)];
    if (CountOperations(best.program) <= part_size) continue;
    const OperandOrder order =
        sweep % 2 == 0 ? OperandOrder::kDeepFirst : OperandOrder::kShallowFirst;
    YOLK_ASSIGN_OR_RETURN(const bool improved,
                          sweeper.Sweep(part_size, order, best));
    idle_sweeps = improved ? 0 : idle_sweeps + 1;
  }
  return absl::OkStatus();
}

}  // namespace yolk::optimizer
