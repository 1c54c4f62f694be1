#include "ir/ops/map.h"

#include "ir/derivative/cotangent.h"
#include "ir/ops/libm_slopes.h"

namespace yolk::ir {
namespace {

using derivative::Cotangent;
using derivative::Site;
using derivative::Value;

// What `x` gets where the greater of `x` and `y` is picked: a half if they tie.
Value ShareOfGreater(Value x, Value y) {
  return Where(Less(y, x), FillLike(x, 1),
               Where(Equal(x, y), FillLike(x, 0.5), FillLike(x, 0)));
}

}  // namespace

absl::StatusOr<Type> Elementwise::Infer(OperandTypes operands) const {
  using internal::Refuse;
  const Type& x = *operands.back();
  if (function == Function::kWhere) {
    if (*operands[0] != Type{DType::kBool, x.shape}) {
      return Refuse("'where' needs booleans of shape ", ToString(x.shape),
                    ", not ", ToString(*operands[0]));
    }
    operands.remove_prefix(1);
  }
  for (const Type* other : operands) {
    if (*other != x) {
      return Refuse("'", name(), "' needs operands of one type, not ",
                    ToString(*other), " and ", ToString(x));
    }
  }
  if (!Info(function).Takes(x.dtype)) {
    return Refuse("'", name(), "' does not take ", Name(x.dtype));
  }
  return Type{Info(function).result.value_or(x.dtype), x.shape};
}

Form Elementwise::AsForm(OperandTypes) const { return form::Map{function}; }

CotangentOr Elementwise::PullBack(const Cotangent& g, const Site& at) const {
  using enum Function;
  const Value x = at.operand();
  const Value y = at.result;
  const bool is_first = at.index == 0;
  switch (function) {
    case kAdd:
      return g;
    case kSubtract:
      return is_first ? g : -g;
    case kMultiply:
      if (x != at.other()) return g * at.other();
      return is_first ? g * 2 * x : Zero(g, at);
    case kDivide:
      if (is_first) return g / at.other();
      // A divisor that repeats comes last, from where it can leave the sum.
      return x.node().As<Broadcast>() ? -(g * y) / x : -(g / x) * y;
    case kMaximum:
    case kMinimum: {
      const Value share = function == kMaximum ? ShareOfGreater(x, at.other())
                                               : ShareOfGreater(at.other(), x);
      return (internal::MayBeSteep(x) ? g.Where(Equal(share, 0), false) : g) *
             share;
    }
    case kNegate:
      return -g;
    case kAbs:
      return g * internal::Sign(x);
    case kSqrt:
      return g * 0.5 / y;
    case kExp:
      return g * y;
    case kLog:
      return g / x;
    case kTanh:
      return g * (1 - y * y);
    case kSin:
      return g * Map(kCos, x);
    case kCos:
      return -g * Map(kSin, x);
    case kToF32:
    case kToF64:
      return g.Cast(x.dtype());
    case kWhere:
      return g.Where(at.operands[0], at.index == 1);
    case kSecond:
      return is_first ? Zero(g, at) : g;
    default:  // The other rows that give floats are libm's.
      return internal::PullBackLibm(function, g, at);
  }
}

}  // namespace yolk::ir
