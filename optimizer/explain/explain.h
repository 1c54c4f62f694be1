#ifndef YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
#define YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "optimizer/options.h"
#include "optimizer/procedure.h"
#include "support/position.h"

namespace yolk::optimizer {

// What `yolk explain` prints: the program before and after, the predicted cost
// of each strategy's result, and the rules that lead from one to the other.
absl::StatusOr<std::string> Explain(const ir::Program& program,
                                    const Options& options);

// The same with loops and branches: the whole before and after, its loops, and
// the costs and rules of each block that is rewritten, innermost first.
absl::StatusOr<std::string> Explain(const ir::Procedure& procedure,
                                    const Options& options);

// What is below is internal.

// The time that one rule, or one change to a loop, is predicted to save.
struct Saving {
  std::string name;
  Position position;
  double seconds = 0;
  // The rule's use that saves the most, in Toy. Empty if there is none to show.
  std::string before, after;
};

// What was done to the loops inside the outermost one at `nest`.
struct ChangedNest {
  Position nest;
  Position loop;     // The outermost that has changed,
  std::string text;  // and how.
};

struct Explanation {
  std::string text;           // As Explain gives it.
  ir::Procedure transformed;  // With its loops changed, but not its blocks.
  OptimizedProcedure optimized;
  std::vector<ChangedNest> changed_nests;
  // For one run of each block, in the order of ir::ForEachCompute.
  std::vector<std::vector<Saving>> savings;
};

absl::StatusOr<Explanation> ExplainInFull(const ir::Procedure& procedure,
                                          const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
