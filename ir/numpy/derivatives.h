// Internal. Derivatives, as a front end asks for them. It puts variables in the
// place of a function's arguments, builds the function's result from those, and
// then asks for the result's derivatives.

#ifndef YOLK_IR_NUMPY_DERIVATIVES_H_
#define YOLK_IR_NUMPY_DERIVATIVES_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

// A new variable that has the value `x`, which must be floats.
ValueOr Variable(ArrayBuilder& b, ValueId x);

// One for each variable, with the axes of `y` before its own. `y` must be
// floats, with no phi, read or write on its paths from them. An error that
// concerns one operation is an ir::Failure.
absl::StatusOr<std::vector<ValueId>> Jacobians(
    ArrayBuilder& b, ValueId y, absl::Span<const ValueId> variables);

// If `contract` multiplies a result of Jacobians by a few vectors, from either
// side: the product, as one more pass that does not form the Jacobian. That may
// be scaled, transposed or added to another matrix first.
std::optional<ValueOr> MultiplyByJacobian(ArrayBuilder& b,
                                          const Contract& contract, ValueId lhs,
                                          ValueId rhs);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_DERIVATIVES_H_
