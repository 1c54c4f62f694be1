// The reference interpreter of statements: what a procedure means.

#ifndef YOLK_IR_CONTROL_INTERPRETER_H_
#define YOLK_IR_CONTROL_INTERPRETER_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/tensor.h"
#include "support/cancellation.h"

namespace yolk::ir {

// One tensor per result. It fails as the interpreter of programs does, and with
// the procedure's own errors. Elements that were never assigned are zero.
// It fails with kInternal if the procedure breaks a promise about its sizes.
// `keep_going` is asked at each turn of a loop, and its error ends the call.
absl::StatusOr<std::vector<Tensor>> Interpret(
    const Procedure& procedure, absl::Span<const Tensor> inputs,
    absl::FunctionRef<absl::Status()> keep_going = CancellableScope::Check);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_INTERPRETER_H_
