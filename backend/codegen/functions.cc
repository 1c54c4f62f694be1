#include "backend/codegen/functions.h"

#include <utility>

#include "backend/codegen/integers.h"
#include "backend/codegen/libm.h"

namespace yolk::codegen {
namespace {

using ir::Function;

Value Extremum(Builder& b, Function function, Value x, Value y) {
  // Only `x` needs a test for NaN, and a constant's is free.
  if (LLVMIsConstant(y)) std::swap(x, y);
  return b.IfNan(
      x, function == Function::kMaximum ? b.Greater(x, y) : b.Lesser(x, y));
}

}  // namespace

Value EmitFunction(Builder& b, Function function, ir::DType dtype,
                   const Values& arguments, int count) {
  Value x = arguments[0];
  if (ir::IsCast(function))
    return EmitCast(b, x, dtype, *ir::Info(function).result);
  if (function == Function::kSecond) return arguments[1];
  if (function == Function::kWhere) {
    return b.Select(b.Compare(LLVMIntNE, x, b.SplatLike(0, x)), arguments[1],
                    arguments[2]);
  }
  if (!ir::IsFloat(dtype))
    return EmitIntegerFunction(b, function, dtype, arguments);
  const auto compare = [&](LLVMRealPredicate predicate) {
    return b.Cast(LLVMZExt, b.Compare(predicate, x, arguments[1]),
                  ir::DType::kBool);
  };
  switch (function) {
    case Function::kAdd:
      return b.FAdd(x, arguments[1]);
    case Function::kSubtract:
      return b.FSubtract(x, arguments[1]);
    case Function::kMultiply:
      return b.FMultiply(x, arguments[1]);
    case Function::kDivide:
      return b.FDivide(x, arguments[1]);
    case Function::kMaximum:
    case Function::kMinimum:
      return Extremum(b, function, x, arguments[1]);
    case Function::kNegate:
      return b.FNegate(x);
    case Function::kAbs:
      return b.Abs(x);
    case Function::kSqrt:
      return b.Sqrt(x);
    case Function::kLess:
      return compare(LLVMRealOLT);
    case Function::kLessEqual:
      return compare(LLVMRealOLE);
    case Function::kEqual:
      return compare(LLVMRealOEQ);
    case Function::kNotEqual:
      return compare(LLVMRealUNE);
    default:
      return EmitLibm(b, function, {{arguments, count}})[0];
  }
}

}  // namespace yolk::codegen
