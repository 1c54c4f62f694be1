// What the checker needs for rules about solves and structure. Internal.

#ifndef YOLK_RULES_CHECK_MATRICES_H_
#define YOLK_RULES_CHECK_MATRICES_H_

#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "rules/check/dice.h"

namespace yolk::rules {

// Now and then a triangular, diagonal or symmetric matrix made of `x`, if that
// is square. Otherwise `x`. It may add the Cholesky factor of that to
// `outputs`.
ir::ValueId MaybeStructured(ir::Builder& builder, ir::ValueId x, Dice& dice,
                            std::vector<ir::ValueId>& outputs);

// Whether a divisor may hold the zeros of a triangular or diagonal matrix.
bool DividesByStructure(const ir::Program& program);

// Whether no solve, inverse or determinant magnifies rounding errors much.
bool IsWellConditioned(const ir::Program& program,
                       absl::Span<const ir::Tensor> inputs);

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_MATRICES_H_
