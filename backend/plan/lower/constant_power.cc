#include "backend/plan/lower/constant_power.h"

#include <cmath>

namespace yolk::plan {

std::optional<int> ExpandPower(int base, ir::DType dtype, double exponent,
                               absl::FunctionRef<int(Expr)> add) {
  using enum ir::Function;
  const int factors = std::abs(exponent) <= 5 ? std::abs(exponent) : 0;
  const bool has_root = std::abs(exponent) == factors + 0.5;
  const bool divides = exponent < 0;
  const int roundings = factors - 1 + 2 * has_root + divides;
  if (exponent == 0 || exponent == 1 || roundings > 4 ||
      (!has_root && std::abs(exponent) != factors)) {
    return std::nullopt;
  }
  const auto number = [&](double value) {
    return add({.kind = Expr::kLiteral,
                .dtype = dtype,
                .literal = ir::Tensor::Scalar(dtype, value)});
  };
  const auto apply = [&](ir::Function function, auto... operands) {
    return add({Expr::kApply,
                ir::Info(function).result.value_or(dtype),
                function,
                {operands...}});
  };

  int root = kNone;
  if (has_root) {
    // To pow, -0 and minus infinity have the roots of their sizes.
    const int is_lowest = apply(kEqual, base, number(-INFINITY));
    const int infinity = number(INFINITY);
    base = apply(kWhere, is_lowest, infinity, apply(kAdd, base, number(0)));
    root = apply(kSqrt, base);
  }
  if (factors == 0) return divides ? apply(kDivide, number(1), root) : root;

  // The divisor is scaled towards 1, as it may be out of range where its
  // reciprocal is not.
  int scale = kNone;
  if (divides) {
    const int one = number(1);
    const int is_small = apply(kLess, apply(kAbs, base), one);
    const double beyond_subnormals = dtype == ir::DType::kF32 ? 0x1p32 : 0x1p64;
    const int up = number(beyond_subnormals);
    scale = apply(kWhere, is_small, up, number(1 / beyond_subnormals));
  }
  int product = divides ? apply(kMultiply, base, scale) : base;
  for (int i = 1; i < factors; ++i) product = apply(kMultiply, product, base);
  if (has_root) product = apply(kMultiply, product, root);
  return divides ? apply(kDivide, scale, product) : product;
}

}  // namespace yolk::plan
