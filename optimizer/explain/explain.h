#ifndef YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
#define YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

// What `yolk explain` prints: the program before and after, the predicted cost
// of each strategy's result, and the rules that lead from one to the other.
absl::StatusOr<std::string> Explain(const ir::Program& program,
                                    const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_EXPLAIN_H_
