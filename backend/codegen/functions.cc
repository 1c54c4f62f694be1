#include "backend/codegen/functions.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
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

// After a fold in f32, values of f64 take two registers, and libm takes one.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the lanes.
Value EmitInHalves(Builder& b, absl::string_view name, const Values& arguments,
                   int count) {
  const int lanes = Builder::LanesOf(arguments[0]);
  if (lanes * ir::SizeOf(Builder::DTypeOf(arguments[0])) <=
      b.cpu().vector_bytes)
    return EmitLibm(b, name, arguments, count);
  std::vector<int> all(lanes);
  std::iota(all.begin(), all.end(), 0);
  const auto half = [&](int begin) {
    Values parts = arguments;
    for (Value& x : parts)
      x = b.Shuffle(x, x, absl::MakeSpan(all).subspan(begin, lanes / 2));
    return EmitInHalves(b, name, parts, std::min(count - begin, lanes / 2));
  };
  Value low = half(0);
  return b.Shuffle(low, count > lanes / 2 ? half(lanes / 2) : low, all);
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
      return EmitInHalves(b, ir::Info(function).name, arguments, count);
  }
}

}  // namespace yolk::codegen
