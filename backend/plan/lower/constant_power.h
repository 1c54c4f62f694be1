#ifndef YOLK_BACKEND_PLAN_LOWER_CONSTANT_POWER_H_
#define YOLK_BACKEND_PLAN_LOWER_CONSTANT_POWER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "backend/plan/kernel.h"

namespace yolk::plan {

// Writes `pow(base, exponent)` with products, a root and a quotient, through
// `add`, which returns the index of the expression that it is given. Nullopt
// unless that is within 4 ulp: for a small multiple of one half.
std::optional<int> ExpandPower(int base, ir::DType dtype, double exponent,
                               absl::FunctionRef<int(Expr)> add);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_CONSTANT_POWER_H_
