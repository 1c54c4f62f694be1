// Optimizing a program with loops and branches, block by block.

#ifndef YOLK_OPTIMIZER_PROCEDURE_H_
#define YOLK_OPTIMIZER_PROCEDURE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "optimizer/optimizer.h"

namespace yolk::optimizer {

// As Optimized.
struct OptimizedProcedure {
  ir::Procedure procedure;
  Stats stats;
  bool regrouped = false;
  // Internal: one for each Compute, in the order of ir::ForEachCompute.
  std::vector<std::shared_ptr<const guard::Guarded>> guarded;
};

// The same statements, with each block optimized by itself. Thread-safe.
absl::StatusOr<OptimizedProcedure> Optimize(const ir::Procedure& procedure,
                                            const Options& options);

// Internal. False for a block of scalars and tiny arrays, which is left to LLVM
// unless the user has added rules. Symbols count at their typical values.
bool IsWorthSearching(const ir::Program& block, const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_PROCEDURE_H_
