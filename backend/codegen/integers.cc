#include "backend/codegen/integers.h"

#include <bit>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "support/check.h"

namespace yolk::codegen {
namespace {

using ir::DType;
using ir::Function;

// As ir::Tensor does it: through i32 or i64, whose least value stands for any
// that does not fit.
Value FloatToInteger(Builder& b, Value x, DType to) {
  const bool narrow = ir::SizeOf(to) < 4 || to == DType::kI32;
  const DType through = narrow ? DType::kI32 : DType::kI64;
  const double limit = narrow ? 0x1p31 : 0x1p63;
  if (to == DType::kU64) {
    x = b.Select(b.FLess(x, b.SplatLike(limit, x)), x,
                 b.FSubtract(x, b.SplatLike(2 * limit, x)));
  }
  Value whole = b.Select(b.FLess(b.Abs(x), b.SplatLike(limit, x)),
                         b.Cast(LLVMFPToSI, x, through),
                         b.Splat(-limit, through, Builder::LanesOf(x)));
  return EmitCast(b, whole, through, to);
}

// Operations on vectors of one type.
class Integers {
 public:
  Integers(Builder& builder, DType dtype, Value like)
      : b_(builder),
        is_signed_(ir::IsSigned(dtype)),
        bits_(8 * ir::SizeOf(dtype)),
        like_(like) {}

  Value Less(Value x, Value y) {
    return b_.Compare(is_signed_ ? LLVMIntSLT : LLVMIntULT, x, y);
  }
  Value Is(Value x, int value) {
    return b_.Compare(LLVMIntEQ, x, Number(value));
  }
  Value IsNegative(Value x) { return Less(x, Number(0)); }
  Value Negate(Value x) { return b_.Binary(LLVMSub, Number(0), x); }

  // LLVM multiplies in place of dividing by a constant. Otherwise, only floats
  // are divided a vector at a time.
  Value FloorDivide(Value x, Value y) {
    x = Defined(x);
    y = Defined(y);
    if (Builder::IsScalar(x)) return DivideScalars(x, y);
    if (LLVMIsConstant(y)) return DivideIntegers(x, y);
    if (bits_ < 64) return DivideFloats(x, y);
    return b_.IfElse(
        b_.All(b_.And(IsShort(x), IsShort(y))),
        [&] { return Values{DivideFloats(x, y)}; },
        [&] { return Values{DivideIntegers(x, y)}; })[0];
  }

  Value Modulo(Value x, Value y) {
    const auto by_quotient = [&] {
      return b_.Select(
          Is(y, 0), y,
          b_.Binary(LLVMSub, x, b_.Binary(LLVMMul, FloorDivide(x, y), y)));
    };
    if (!Builder::IsScalar(x)) return by_quotient();
    if (IsPowerOfTwo(y)) return b_.And(x, b_.Binary(LLVMSub, y, Number(1)));
    return IfPositive(y, by_quotient, [&] {
      if (!is_signed_) return b_.Binary(LLVMURem, x, y);
      Value rest = b_.Binary(LLVMSRem, x, y);
      return b_.Select(IsNegative(rest), b_.Binary(LLVMAdd, rest, y), rest);
    });
  }

  Value Shift(LLVMOpcode opcode, Value x, Value count) {
    Value fits = b_.Compare(LLVMIntULT, count, Number(bits_));
    Value shifted =
        b_.Binary(opcode, x, b_.Select(fits, count, Number(bits_ - 1)));
    return opcode == LLVMAShr ? shifted : b_.Select(fits, shifted, Number(0));
  }

  // By squaring, one bit of the exponent at a time, up to the highest that any
  // lane has.
  Value Power(Value base, Value exponent) {
    Value present = b_.Cast(LLVMZExt, Defined(exponent), DType::kI64);
    if (!Builder::IsScalar(present))
      present = b_.Intrinsic("llvm.vector.reduce.or", {present});
    Value unused =
        b_.Intrinsic("llvm.ctlz", {b_.Or(present, b_.Index(1)), b_.Bool(true)});
    const Values last = b_.Loop(
        unused, b_.Index(64), 1, {Number(1), base, exponent},
        [&](Value, const Values& state) -> Values {
          Value even = Is(b_.And(state[2], Number(1)), 0);
          return {
              b_.Select(even, state[0], b_.Binary(LLVMMul, state[0], state[1])),
              b_.Binary(LLVMMul, state[1], state[1]),
              b_.Binary(LLVMLShr, state[2], Number(1))};
        });
    return b_.Select(IsNegative(exponent), Number(0), last[0]);
  }

 private:
  // Adding this to an f64 below 2^51 leaves its whole part in the low bits.
  static constexpr double kShifter = 0x1.8p52;

  bool IsPowerOfTwo(Value y) const {
    return LLVMIsAConstantInt(y) && LLVMConstIntGetSExtValue(y) > 0 &&
           std::has_single_bit<uint64_t>(LLVMConstIntGetSExtValue(y));
  }

  // A scalar divisor is nearly always positive, which needs fewer instructions.
  Value IfPositive(Value y, absl::FunctionRef<Value()> otherwise,
                   absl::FunctionRef<Value()> positive) {
    return b_.IfElse(
        Less(Number(0), y), [&] { return Values{positive()}; },
        [&] { return Values{otherwise()}; })[0];
  }

  // The quotient of a negative x is the complement of that of its complement.
  Value DivideScalars(Value x, Value y) {
    if (is_signed_ && IsPowerOfTwo(y)) {
      return b_.Binary(
          LLVMAShr, x,
          Number(std::countr_zero<uint64_t>(LLVMConstIntGetSExtValue(y))));
    }
    return IfPositive(
        y, [&] { return DivideIntegers(x, y); },
        [&] {
          Value sign = is_signed_ ? b_.Binary(LLVMAShr, x, Number(bits_ - 1))
                                  : Number(0);
          return b_.Binary(LLVMXor,
                           b_.Binary(LLVMUDiv, b_.Binary(LLVMXor, x, sign), y),
                           sign);
        });
  }

  // The divider traps on a divisor of 0 and may on one of -1, so it gets
  // neither.
  Value DivideIntegers(Value x, Value y) {
    if (!is_signed_) {
      return b_.Select(
          Is(y, 0), y,
          b_.Binary(LLVMUDiv, x, b_.Select(Is(y, 0), Number(1), y)));
    }
    Value special = b_.Or(Is(y, 0), Is(y, -1));
    Value quotient = b_.Binary(LLVMSDiv, x, b_.Select(special, Number(1), y));
    Value inexact = b_.Compare(LLVMIntNE, b_.Binary(LLVMMul, quotient, y), x);
    Value too_high = b_.And(inexact, IsNegative(b_.Binary(LLVMXor, x, y)));
    quotient =
        b_.Select(too_high, b_.Binary(LLVMSub, quotient, Number(1)), quotient);
    return b_.Select(special, b_.Binary(LLVMMul, x, y), quotient);
  }

  // A quotient of numbers that a float holds exactly is never rounded up to a
  // whole number. Requires that 64-bit operands are short.
  Value DivideFloats(Value x, Value y) {
    Value whole =
        b_.Intrinsic("llvm.floor", {b_.FDivide(ToFloat(x), ToFloat(y))});
    whole = b_.Select(Is(y, 0), b_.SplatLike(0, whole), whole);
    const DType narrow = Builder::DTypeOf(like_);
    if (bits_ < 32)
      return b_.Cast(LLVMTrunc, b_.Cast(LLVMFPToSI, whole, DType::kI32),
                     narrow);
    Value shifter = b_.SplatLike(kShifter, whole);
    Value bits = b_.SubtractBits(b_.FAdd(whole, shifter), shifter);
    return b_.Cast(LLVMTrunc, b_.Cast(LLVMBitCast, bits, DType::kI64), narrow);
  }

  // Only AVX-512 has an instruction for 64 bits.
  Value ToFloat(Value x) {
    if (bits_ < 64) {
      return b_.Cast(is_signed_ ? LLVMSIToFP : LLVMUIToFP, x,
                     bits_ < 32 ? DType::kF32 : DType::kF64);
    }
    Value bits = b_.Cast(LLVMBitCast, x, DType::kF64);
    Value shifter = b_.SplatLike(kShifter, bits);
    return b_.FSubtract(b_.AddBits(bits, shifter), shifter);
  }

  // Whether a 64-bit number is small enough for kShifter.
  Value IsShort(Value x) {
    constexpr double kLimit = 0x1p51;
    Value raised = is_signed_ ? b_.Binary(LLVMAdd, x, Number(kLimit)) : x;
    return b_.Compare(LLVMIntULT, raised,
                      Number(is_signed_ ? 2 * kLimit : kLimit));
  }

  Value Number(double value) const { return b_.SplatLike(value, like_); }
  Value Defined(Value x) { return b_.Freeze(x); }

  Builder& b_;
  const bool is_signed_;
  const int bits_;
  Value like_;
};

}  // namespace

Value EmitCast(Builder& b, Value vector, DType from, DType to) {
  if (to == DType::kBool) {
    Value zero = b.SplatLike(0, vector);
    return b.Cast(LLVMZExt,
                  ir::IsFloat(from) ? b.Compare(LLVMRealUNE, vector, zero)
                                    : b.Compare(LLVMIntNE, vector, zero),
                  to);
  }
  if (ir::IsFloat(from))
    return ir::IsFloat(to) ? b.Convert(vector, to)
                           : FloatToInteger(b, vector, to);
  if (from == DType::kBool) {
    // A choice is quicker than a conversion, and joins up with a comparison.
    const int lanes = Builder::LanesOf(vector);
    return b.Select(b.Compare(LLVMIntNE, vector, b.SplatLike(0, vector)),
                    b.Splat(1, to, lanes), b.Splat(0, to, lanes));
  }
  if (ir::IsFloat(to))
    return b.Cast(ir::IsSigned(from) ? LLVMSIToFP : LLVMUIToFP, vector, to);
  if (ir::SizeOf(to) == ir::SizeOf(from)) return vector;
  if (ir::SizeOf(to) < ir::SizeOf(from)) return b.Cast(LLVMTrunc, vector, to);
  // With AVX-512, LLVM 22 can abort on a product of widened lanes of which
  // half are poison.
  vector = b.Freeze(vector);
  return b.Cast(ir::IsSigned(from) ? LLVMSExt : LLVMZExt, vector, to);
}

Value EmitIntegerFunction(Builder& b, Function function, DType dtype,
                          const Values& arguments) {
  Integers integers(b, dtype, arguments[0]);
  Value x = arguments[0];
  Value y = arguments.back();
  const auto boolean = [&](Value condition) {
    return b.Cast(LLVMZExt, condition, DType::kBool);
  };
  switch (function) {
    case Function::kAdd:
      return b.Binary(LLVMAdd, x, y);
    case Function::kSubtract:
      return b.Binary(LLVMSub, x, y);
    case Function::kMultiply:
      return b.Binary(LLVMMul, x, y);
    case Function::kMaximum:
      return b.Select(integers.Less(x, y), y, x);
    case Function::kMinimum:
      return b.Select(integers.Less(y, x), y, x);
    case Function::kNegate:
      return integers.Negate(x);
    case Function::kAbs:
      return b.Select(integers.IsNegative(x), integers.Negate(x), x);
    case Function::kLess:
      return boolean(integers.Less(x, y));
    case Function::kLessEqual:
      return boolean(b.Not(integers.Less(y, x)));
    case Function::kEqual:
      return boolean(b.Compare(LLVMIntEQ, x, y));
    case Function::kNotEqual:
      return boolean(b.Compare(LLVMIntNE, x, y));
    case Function::kAnd:
      return b.And(x, y);
    case Function::kOr:
      return b.Or(x, y);
    case Function::kXor:
      return b.Binary(LLVMXor, x, y);
    case Function::kNot:
      return dtype == DType::kBool ? boolean(integers.Is(x, 0)) : b.Not(x);
    case Function::kFloorDivide:
      return integers.FloorDivide(x, y);
    case Function::kModulo:
      return integers.Modulo(x, y);
    case Function::kShiftLeft:
      return integers.Shift(LLVMShl, x, y);
    case Function::kShiftRight:
      return integers.Shift(ir::IsSigned(dtype) ? LLVMAShr : LLVMLShr, x, y);
    case Function::kIntegerPower:
      return integers.Power(x, y);
    default:
      YOLK_UNREACHABLE();
  }
}

}  // namespace yolk::codegen
