// Derivatives through loops, branches and writes in place. Like any derivative,
// one is more of the procedure that is being built: a loop backwards over saved
// states, and the branch that the function took. Internal.
//
//   region      the function's statements, and which values vary
//   replay      records them once more, for the values that they had
//   cotangents  what the backward pass has gathered, and the phis that carry it
//   tape        what a loop saves of each turn
//   reversal    the backward loop, with checkpoints

#ifndef YOLK_IR_CONTROL_ADJOINT_ADJOINT_H_
#define YOLK_IR_CONTROL_ADJOINT_ADJOINT_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/builder.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::adjoint {

// As those of ir/numpy/derivatives.h and ir/derivative/derivative.h. `control`
// has recorded the function, from the making of its variables to its end.
absl::StatusOr<std::vector<ValueId>> Jacobians(
    numpy::ArrayBuilder& b, ProcedureBuilder& control, ValueId y,
    absl::Span<const ValueId> variables);
bool VariesWith(const ProcedureBuilder& control, ValueId y,
                absl::Span<const ValueId> sources);

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_ADJOINT_H_
