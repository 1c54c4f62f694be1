// The table of scalar functions: every elementwise operation is a row of it.

#ifndef YOLK_IR_FUNCTION_H_
#define YOLK_IR_FUNCTION_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::ir {

// Integer arithmetic wraps around, as NumPy's does.
enum class Function : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,  // Propagates NaN, as does kMinimum.
  kMinimum,
  kNegate,
  kAbs,
  kSqrt,
  kExp,
  kLog,
  kTanh,
  kSin,
  kCos,
  // Casts. A float goes to an integer toward zero, and as on x86 if it does not
  // fit. An integer wraps around. Whatever is not zero is true.
  kToF32,
  kToF64,
  kToBool,
  kToI8,
  kToI16,
  kToI32,
  kToI64,
  kToU8,
  kToU16,
  kToU32,
  kToU64,
  // For `>` and `>=`, swap the operands.
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kWhere,   // Its first operand is a boolean, which picks the second if true.
  kSecond,  // Its second operand: what a scatter that overwrites combines with.
  // Bitwise, on booleans and integers.
  kAnd,
  kOr,
  kXor,
  kNot,
  // On integers only. Dividing by zero gives zero. A shift by a negative count,
  // or past the width, shifts every bit out. A negative exponent gives zero.
  kFloorDivide,
  kModulo,
  kShiftLeft,
  kShiftRight,
  kIntegerPower,
  // The further rows are the functions of libm that a program may declare
  // `extern`. Their name is their symbol.
  kFirstExtern,
};

struct FunctionInfo {
  // The element types that a function takes, as bits.
  enum Domain : uint8_t {
    kF32 = 1,
    kF64 = 2,
    kIntegers = 4,
    kBooleans = 8,
    kFloats = kF32 | kF64,
    kNumbers = kFloats | kIntegers,
    kBits = kIntegers | kBooleans,
    kAnything = kNumbers | kBooleans,
  };

  bool Takes(DType dtype) const;

  // As rule files spell it: "+", "neg", "exp", "f32", "less", "erf".
  absl::string_view name;
  int arity;
  // The meaning in f64. Rounding that to f32 gives the meaning in f32: exactly
  // so for arithmetic and sqrt, since f64 has over twice the digits. Null if it
  // takes no floats.
  double (*evaluate)(const double* arguments);
  // The meaning on what Tensor::GetInteger gives, before it is wrapped around
  // to `dtype`. Null if it takes only floats.
  int64_t (*evaluate_integers)(const int64_t* arguments, DType dtype) = nullptr;
  Domain domain = kFloats;
  // The result's type, unless it is that of the last operand.
  std::optional<DType> result;
  bool is_extern = false;
};

// Indexed by Function.
absl::Span<const FunctionInfo> FunctionTable();

inline const FunctionInfo& Info(Function function) {
  return FunctionTable()[static_cast<int>(function)];
}

inline bool IsExtern(Function function) { return Info(function).is_extern; }

inline bool IsCast(Function function) {
  return Info(function).arity == 1 && Info(function).result.has_value();
}

// The row of that name. libm's exp, log, sqrt, tanh, sin and cos are the
// built-in rows.
std::optional<Function> FindFunction(absl::string_view name);

Function CastTo(DType dtype);

// Whether a Reduce may use it: kAdd, kMultiply, kMaximum and kMinimum on the
// types that they take, and kAnd and kOr on booleans.
bool CanFold(Function function, DType dtype);

// The scalar that such a fold starts from.
Tensor Identity(Function function, DType dtype);

}  // namespace yolk::ir

#endif  // YOLK_IR_FUNCTION_H_
