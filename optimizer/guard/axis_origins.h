// Follows axes through a program. A Fingerprint is blind to them, and so takes
// `(A @ B) @ Aᵀ` for `A @ (B @ Aᵀ)` if the matrices are square. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_AXIS_ORIGINS_H_
#define YOLK_OPTIMIZER_GUARD_AXIS_ORIGINS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/program.h"

namespace yolk::guard {

// The axes of `value` that `axes` of that operand become. For a fold they are
// labels, and those past its rank are folded away. They are all of its axes
// after a reshape, and none after a factorization or a solve.
ir::Dims AxesAfter(const ir::Program& program, ir::ValueId value,
                   size_t operand, const ir::Dims& axes);

// A set of axes of the parameters, with a bit for each. Bits are shared if
// there are more than 64.
using AxisOrigins = uint64_t;

// For each value that is a product of matrices, and each of its operands, the
// origins of the axes that it sums over. They are empty for other values.
std::vector<std::array<AxisOrigins, 2>> OriginsOfSummedAxes(
    const ir::Program& program);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_AXIS_ORIGINS_H_
