// Internal. Derivatives, as more nodes of the program that is being built. They
// are ordinary operations, so derivatives nest and the optimizer rewrites them.
//
// A derivative is taken with respect to variables: see Builder::AddVariable.
// They and the result must be floats. An error is a bare message, and an
// ir::Failure if it concerns one operation.

#ifndef YOLK_IR_DERIVATIVE_DERIVATIVE_H_
#define YOLK_IR_DERIVATIVE_DERIVATIVE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/program.h"

namespace yolk::ir::derivative {

// For each variable, the derivative of `y`. It has the axes of `y` and then
// those of the variable, and the variable's element type. That of a scalar is
// its gradient.
absl::StatusOr<std::vector<ValueId>> Jacobians(
    Builder& builder, ValueId y, absl::Span<const ValueId> variables);

// The next two multiply by a Jacobian without forming it. `weights` has the
// variable's element type, as the result does. Its last axes are summed over,
// and any before those come first in the result.

// Sums over the axes of `y`.
absl::StatusOr<ValueId> VectorJacobianProduct(Builder& builder, ValueId y,
                                              ValueId variable,
                                              ValueId weights);
// Sums over the axes of the variable.
absl::StatusOr<ValueId> JacobianVectorProduct(Builder& builder, ValueId y,
                                              ValueId variable,
                                              ValueId weights);

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_DERIVATIVE_H_
