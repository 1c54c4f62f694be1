// The ways in which a procedure comes to run.

#ifndef YOLK_TESTS_DIFFERENTIAL_ROUTES_H_
#define YOLK_TESTS_DIFFERENTIAL_ROUTES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/compile.h"
#include "ir/control/procedure.h"
#include "ir/tensor.h"
#include "tests/differential/trial.h"

namespace yolk::differential {

// A bug planted in a lowered program on purpose, to show that it is caught.
using ProcedureFault = void (*)(ir::Procedure&);

absl::StatusOr<ir::Procedure> PrintAndRead(const ir::Procedure& procedure,
                                           const driver::Options& options);

absl::StatusOr<driver::Executable> CompileBy(Route route,
                                             ir::Procedure procedure,
                                             const driver::Options& options);

// As in calls.h.
absl::StatusOr<std::vector<ir::Tensor>> CallGuarded(
    const driver::Executable& executable,
    absl::Span<const ir::Tensor> arguments, bool guard_the_ends);

// As lines of comment.
std::string Describe(Route route, const driver::Options& options);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_ROUTES_H_
