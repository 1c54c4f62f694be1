#include "backend/codegen/functions.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "backend/codegen/integers.h"

namespace yolk::codegen {
namespace {

using ir::Function;

#ifdef __x86_64__
constexpr bool kHasLibmvec = true;
#else
constexpr bool kHasLibmvec = false;
#endif

Value CallLibm(Builder& b, Function function, const Values& arguments,
               int count) {
  // These are exact, and single instructions from SSE 4.1 on.
  for (const char* exact : {"ceil", "copysign", "fabs", "floor", "nearbyint",
                            "rint", "roundeven", "trunc"}) {
    if (ir::Info(function).name == exact)
      return b.Intrinsic(absl::StrCat("llvm.", exact).c_str(), arguments);
  }
  const bool f32 = Builder::DTypeOf(arguments[0]) == ir::DType::kF32;
  const std::string name =
      absl::StrCat(ir::Info(function).name, f32 ? "f" : "");
  // Of the rest, users expect exact results such as log2(8) and pow(2, 3).
  const bool vectorised = !ir::IsExtern(function) || name == "erf";
  if (!kHasLibmvec || !vectorised || b.cpu().splits_vectors) {
    return b.CallEach(name, arguments, count);
  }

  const int bytes = b.cpu().vector_bytes;
  const int lanes = bytes / (f32 ? 4 : 8);
  const char* isa = bytes == 64 ? "e" : bytes == 32 ? "d" : "b";
  Value result = b.Call(absl::StrCat("_ZGV", isa, "N", lanes, "v_", name),
                        {b.Resize(arguments[0], count, lanes)});
  const int wanted = Builder::LanesOf(arguments[0]);
  return b.Resize(result, wanted, wanted);
}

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
      return CallLibm(b, function, arguments, count);
  }
}

}  // namespace yolk::codegen
