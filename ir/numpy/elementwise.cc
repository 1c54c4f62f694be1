#include "ir/numpy/elementwise.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/interpreter.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

using enum Function;

// Map, for operands that are known to fit.
ValueId Apply(ArrayBuilder& b, Function function,
              absl::Span<const ValueId> operands) {
  return Map(b, function, operands).value();
}

// `x // y` or `x % y` of floats of one shape. The remainder has the sign of
// `y`, and the quotient is worked out from it, so that the two agree.
ValueId DivideFloats(ArrayBuilder& b, Function which, ValueId x, ValueId y) {
  const auto f = [&](Function function, auto... operands) {
    return Apply(b, function, {operands...});
  };
  const auto number = [&](double value) { return b.Scalar(b.dtype(x), value); };
  const Function copysign = *FindFunction("copysign");
  const ValueId zero = number(0);
  const ValueId rest = f(*FindFunction("fmod"), x, y);
  const ValueId divides = f(kEqual, rest, zero);
  const ValueId overshoots = f(
      kAnd, f(kNot, divides), f(kXor, f(kLess, rest, zero), f(kLess, y, zero)));
  if (which == kModulo) {
    return f(kWhere, divides, f(copysign, zero, y),
             f(kWhere, overshoots, f(kAdd, rest, y), rest));
  }
  const ValueId nearly = f(kSubtract, f(kDivide, f(kSubtract, x, rest), y),
                           Cast(b, overshoots, b.dtype(x)));
  const ValueId below = f(*FindFunction("floor"), nearly);
  const ValueId rounds_up = f(kLess, number(0.5), f(kSubtract, nearly, below));
  const ValueId whole = f(kAdd, below, Cast(b, rounds_up, b.dtype(x)));
  const ValueId plain = f(kDivide, x, y);
  return f(kWhere, f(kEqual, y, zero), plain,
           f(kWhere, f(kEqual, nearly, zero), f(copysign, zero, plain), whole));
}

}  // namespace

ValueId Cast(ArrayBuilder& b, ValueId x, DType dtype) {
  if (b.dtype(x) == dtype) return x;
  // A cast goes inside an identity or a filled array, so as not to hide it.
  ValueId inner = x;
  std::vector<Op> around;
  const auto peel = [&](bool matches) {
    if (!matches) return;
    around.push_back(b.node(inner).op);
    inner = b.node(inner).operands[0];
  };
  peel(b.node(inner).As<ir::Diag>() != nullptr);
  peel(b.node(inner).As<Broadcast>() != nullptr);
  const Elementwise cast{CastTo(dtype)};
  const auto* constant = b.node(inner).As<Constant>();
  if (constant == nullptr) return b.Emit(cast, {x});
  const absl::StatusOr<Tensor> converted =
      Evaluate({cast, {inner}, {dtype, b.shape(inner)}}, {constant->value});
  if (!converted.ok()) return b.Emit(cast, {x});
  inner = b.Replace(inner, *converted);
  for (; !around.empty(); around.pop_back()) {
    inner = b.Emit(around.back(), {inner});
  }
  return inner;
}

absl::StatusOr<Shape> CommonShape(ArrayBuilder& b, absl::string_view name,
                                  absl::Span<const ValueId> operands) {
  std::optional<Shape> shape = Shape{};
  for (const ValueId x : operands) {
    if (shape) shape = BroadcastShapes(b, *shape, b.shape(x));
  }
  if (shape) return *shape;
  const auto append_type = [&](std::string* text, ValueId x) {
    absl::StrAppend(text, ToString(b.type(x)));
  };
  return Refuse(Quote(name), " cannot broadcast ",
                absl::StrJoin(operands, " and ", append_type), " to one shape");
}

Function ForType(Function function, DType dtype) {
  if (dtype == DType::kBool && function == kAdd) return kOr;
  if (dtype == DType::kBool && function == kMultiply) return kAnd;
  if (IsFloat(dtype) && function == kIntegerPower) return *FindFunction("pow");
  return function;
}

ValueOr Map(ArrayBuilder& b, Function function,
            absl::Span<const ValueId> operands) {
  YOLK_ASSIGN_OR_RETURN(const Shape shape,
                        CommonShape(b, Info(function).name, operands));
  const DType dtype = b.dtype(operands.back());
  if (function == kAbs && dtype == DType::kBool) return operands[0];
  function = ForType(function, dtype);
  const bool widens = IsExtern(function) && dtype == DType::kF32 &&
                      !Info(function).Takes(dtype);
  ValueIds spread;
  for (const ValueId x : operands) {
    YOLK_ASSIGN_OR_RETURN(
        spread.emplace_back(),
        BroadcastTo(b, widens ? Cast(b, x, DType::kF64) : x, shape));
  }
  if ((function == kFloorDivide || function == kModulo) && IsFloat(dtype) &&
      b.dtype(operands[0]) == dtype) {
    return DivideFloats(b, function, spread[0], spread[1]);
  }
  YOLK_ASSIGN_OR_RETURN(const ValueId result,
                        b.Add(Elementwise{function}, spread));
  return widens ? Cast(b, result, dtype) : result;
}

ValueOr Power(ArrayBuilder& b, ValueId x, ValueId y) {
  const DType dtype = b.dtype(x);
  const bool is_scalar = b.rank(y) == 0;
  const std::optional<Tensor> exponents =
      is_scalar || IsSigned(dtype) ? b.Known(y) : std::nullopt;
  for (int64_t i = 0; exponents && i < exponents->size(); ++i) {
    if (IsSigned(dtype) && exponents->Get(i) < 0) {
      return Refuse("cannot raise the integers ", ToString(b.type(x)),
                    " to a negative power");
    }
  }
  if (exponents && is_scalar) {
    const double exponent = exponents->Get(0);
    if (exponent == 0) return BroadcastTo(b, b.Scalar(dtype, 1), b.shape(x));
    if (exponent == 1) return x;
    if (exponent == 2) return Map(b, kMultiply, {x, x});
    // NumPy's scalars call `pow`, which differs from a root at minus infinity.
    if (exponent == 0.5 && b.rank(x) > 0) return Map(b, kSqrt, {x});
    if (exponent == -1) return Map(b, kDivide, {b.Scalar(dtype, 1), x});
  }
  return Map(b, kIntegerPower, {x, y});
}

}  // namespace yolk::ir::numpy
