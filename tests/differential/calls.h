// How compiled code is made and called, so that its faults show.

#ifndef YOLK_TESTS_DIFFERENTIAL_CALLS_H_
#define YOLK_TESTS_DIFFERENTIAL_CALLS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backend/plan/target.h"
#include "driver/signature.h"
#include "ir/tensor.h"
#include "tests/differential/random.h"

namespace yolk::differential {

// One that this machine can run.
plan::Target RandomTarget(Random& random);

using Callable =
    absl::FunctionRef<absl::Status(const void* const*, void* const*)>;

// The results of a call, on arguments as Executable::Run takes them. Its
// buffers have a guard page at their ends, or else at their starts. It calls
// twice, since the second call finds what the first left in its temporaries.
absl::StatusOr<std::vector<ir::Tensor>> CallGuarded(
    Callable call, const driver::Signature& signature,
    absl::Span<const ir::Tensor> arguments, bool guard_the_ends);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_CALLS_H_
