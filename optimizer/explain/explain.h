#ifndef YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
#define YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

// What `yolk explain` prints: the program before and after, the predicted cost
// of each strategy's result, and the rules that lead from one to the other.
absl::StatusOr<std::string> Explain(const ir::Program& program,
                                    const Options& options);

// The same with loops and branches: the whole before and after, its loops, and
// the costs and rules of each block that is rewritten, innermost first.
absl::StatusOr<std::string> Explain(const ir::Procedure& procedure,
                                    const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
