// What the strategies share: rules, limits, prices and statistics. Internal.

#ifndef YOLK_OPTIMIZER_SEARCH_SEARCH_H_
#define YOLK_OPTIMIZER_SEARCH_SEARCH_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "ir/program.h"
#include "optimizer/explain/derivation.h"
#include "optimizer/guard/fingerprint.h"
#include "optimizer/options.h"
#include "optimizer/search/repetition.h"
#include "optimizer/stats.h"
#include "rules/catalog.h"

namespace yolk::optimizer {

// A program, and how it came about.
struct Candidate {
  ir::Program program;
  double price = 0;
  Derivation steps;  // Only if the search explains itself.
};

// Whether `challenger` is cheaper by more than the cost model can resolve.
bool IsClearlyCheaper(double challenger, double holder);

// Whether `challenger` should replace `holder`: it is clearly cheaper, or else
// shorter and no dearer.
bool Beats(const Candidate& challenger, const Candidate& holder);

// Makes `next`, which was derived from `best`, the best.
void Adopt(Candidate next, Candidate& best);

// In a long program, an operation on small tensors alone is not worth
// searching: no rule saves as much time as it takes to start a kernel.
bool IsLong(const ir::Program& program);
bool IsSmall(const ir::Type& type);
int64_t CountWorthSearching(const ir::Program& program);

struct Search {
  bool is_strict() const { return options.math == Math::kStrict; }
  // Whether regrouping must gain more than its guards cost. It need not if the
  // user has added regrouping rules, which are to apply as they would
  // unguarded.
  bool weighs_guards() const;
  const rules::Matchers& matchers() const {
    return options.rules.catalog().matchers(is_strict());
  }

  // The predicted time of the program's plan, or of its share of all turns.
  double Seconds(const ir::Program& program);
  // That, plus a trifle for each operation: where the model sees next to no
  // difference, the simpler form is the better. Regrouping pays for its guards.
  double Price(const ir::Program& program);
  // `prints` are the program's, if guards are weighed.
  double Price(const ir::Program& program,
               absl::Span<const guard::Fingerprint> prints);

  // From now on, prices are of forms of `program`.
  void StartFrom(const ir::Program& program);

  // The work that greedy may spend on the next part of the program. It shrinks
  // as work is spent, so that the last parts of a long program are still
  // searched, and soon.
  int64_t Allowance() const;
  // The operations that choosing among the forms of `program` may price.
  static int64_t PricingAllowance(const ir::Program& program);

  const Options& options;
  bool explains = false;
  // If the program is a turn of a loop. It is then never cut into parts.
  const Repetition* repetition = nullptr;
  Stats stats;
  int64_t work = 0;  // Matches tried and operations priced.
  // What the starting program computes. Unset if other arithmetic is free.
  std::optional<guard::Roundings> written;
  int64_t solver_work = 0;  // Of exact extraction.
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_SEARCH_H_
