// Algebra across the turns of a loop. A block of the loop is searched together
// with the work on invariants that leads up to it, wherever that was written,
// and invariant work costs only its share of all turns. So `X.T @ (X @ w - y)`
// gets `X.T @ X`, and a matrix that is a sum of thin products is never formed.
// What is invariant in the result leaves the loop as any such work does.
// Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_INVARIANTS_H_
#define YOLK_OPTIMIZER_LOOPS_INVARIANTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "optimizer/options.h"
#include "support/position.h"

namespace yolk::loops {

struct Regrouping {
  Position loop;
  std::string description;
};

struct Regrouped {
  std::optional<ir::Procedure> procedure;  // Unless nothing gains.
  std::vector<Regrouping> regroupings;
};

// Guards become branches of the result, with the written form in their `else`.
absl::StatusOr<Regrouped> RegroupAcrossTurns(const ir::Procedure& procedure,
                                             const optimizer::Options& options);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_INVARIANTS_H_
