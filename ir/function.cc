#include "ir/function.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace yolk::ir {
namespace {

using Floats = const double*;
using Integers = const int64_t*;
using enum FunctionInfo::Domain;

double Maximum(Floats x) {
  return std::isunordered(x[0], x[1]) ? NAN : std::max(x[0], x[1]);
}

double Minimum(Floats x) {
  return std::isunordered(x[0], x[1]) ? NAN : std::min(x[0], x[1]);
}

// Unsigned arithmetic wraps around, where signed arithmetic is undefined.
uint64_t Bits(int64_t x) { return x; }

bool Less(int64_t a, int64_t b, DType dtype) {
  return IsSigned(dtype) ? a < b : Bits(a) < Bits(b);
}

int64_t FloorDivide(Integers x, DType dtype) {
  if (x[1] == 0) return 0;
  if (!IsSigned(dtype)) return Bits(x[0]) / Bits(x[1]);
  if (x[1] == -1) return -Bits(x[0]);
  return x[0] / x[1] - (x[0] % x[1] != 0 && (x[0] < 0) != (x[1] < 0));
}

int64_t Modulo(Integers x, DType dtype) {
  return x[1] == 0 ? 0 : Bits(x[0]) - Bits(FloorDivide(x, dtype)) * Bits(x[1]);
}

int64_t ShiftLeft(Integers x, DType /*dtype*/) {
  return Bits(x[1]) < 64 ? Bits(x[0]) << x[1] : 0;
}

int64_t ShiftRight(Integers x, DType dtype) {
  if (IsSigned(dtype)) return x[0] >> std::min<uint64_t>(x[1], 63);
  return Bits(x[1]) < 64 ? Bits(x[0]) >> x[1] : 0;
}

int64_t Power(Integers x, DType dtype) {
  if (Less(x[1], 0, dtype)) return 0;
  uint64_t power = 1;
  for (uint64_t base = x[0], rest = x[1]; rest != 0; rest /= 2, base *= base) {
    if (rest % 2 == 1) power *= base;
  }
  return power;
}

#define YOLK_FLOATS(...) [](Floats x) -> double { return __VA_ARGS__; }
#define YOLK_INTEGERS(...)                                  \
  [](Integers x, [[maybe_unused]] DType dtype) -> int64_t { \
    return __VA_ARGS__;                                     \
  }
#define YOLK_BOTH(...) YOLK_FLOATS(__VA_ARGS__), YOLK_INTEGERS(__VA_ARGS__)
#define YOLK_LIBM_1(f) Libm(#f, 1, YOLK_FLOATS(::f(x[0])))
#define YOLK_LIBM_2(f) Libm(#f, 2, YOLK_FLOATS(::f(x[0], x[1])))

constexpr FunctionInfo Libm(absl::string_view name, int arity,
                            double (*evaluate)(Floats),
                            FunctionInfo::Domain domain = kFloats) {
  return {name, arity, evaluate, nullptr, domain, std::nullopt, true};
}

// The conversion itself is that of Tensor::SetFrom.
constexpr FunctionInfo Cast(DType to) {
  return {kDTypeTable[static_cast<int>(to)].name, 1, YOLK_BOTH(x[0]), kAnything,
          to};
}

constexpr FunctionInfo kTable[] = {
    {"+", 2, YOLK_FLOATS(x[0] + x[1]), YOLK_INTEGERS(Bits(x[0]) + x[1]),
     kNumbers},
    {"-", 2, YOLK_FLOATS(x[0] - x[1]), YOLK_INTEGERS(Bits(x[0]) - x[1]),
     kNumbers},
    {"*", 2, YOLK_FLOATS(x[0] * x[1]), YOLK_INTEGERS(Bits(x[0]) * x[1]),
     kNumbers},
    {"/", 2, YOLK_FLOATS(x[0] / x[1])},
    {"maximum", 2, Maximum, YOLK_INTEGERS(x[Less(x[0], x[1], dtype)]),
     kAnything},
    {"minimum", 2, Minimum, YOLK_INTEGERS(x[Less(x[1], x[0], dtype)]),
     kAnything},
    {"neg", 1, YOLK_FLOATS(-x[0]), YOLK_INTEGERS(-Bits(x[0])), kNumbers},
    {"abs", 1, YOLK_FLOATS(std::abs(x[0])),
     YOLK_INTEGERS(Less(x[0], 0, dtype) ? -Bits(x[0]) : Bits(x[0])), kNumbers},
    {"sqrt", 1, YOLK_FLOATS(std::sqrt(x[0]))},
    {"exp", 1, YOLK_FLOATS(std::exp(x[0]))},
    {"log", 1, YOLK_FLOATS(std::log(x[0]))},
    {"tanh", 1, YOLK_FLOATS(std::tanh(x[0]))},
    {"sin", 1, YOLK_FLOATS(std::sin(x[0]))},
    {"cos", 1, YOLK_FLOATS(std::cos(x[0]))},
    Cast(DType::kF32),
    Cast(DType::kF64),
    Cast(DType::kBool),
    Cast(DType::kI8),
    Cast(DType::kI16),
    Cast(DType::kI32),
    Cast(DType::kI64),
    Cast(DType::kU8),
    Cast(DType::kU16),
    Cast(DType::kU32),
    Cast(DType::kU64),
    {"less", 2, YOLK_FLOATS(x[0] < x[1]),
     YOLK_INTEGERS(Less(x[0], x[1], dtype)), kAnything, DType::kBool},
    {"less_equal", 2, YOLK_FLOATS(x[0] <= x[1]),
     YOLK_INTEGERS(!Less(x[1], x[0], dtype)), kAnything, DType::kBool},
    {"equal", 2, YOLK_BOTH(x[0] == x[1]), kAnything, DType::kBool},
    {"not_equal", 2, YOLK_BOTH(x[0] != x[1]), kAnything, DType::kBool},
    {"where", 3, YOLK_BOTH(x[0] != 0 ? x[1] : x[2]), kAnything},
    {"second", 2, YOLK_BOTH(x[1]), kAnything},
    {"bitwise_and", 2, nullptr, YOLK_INTEGERS(x[0] & x[1]), kBits},
    {"bitwise_or", 2, nullptr, YOLK_INTEGERS(x[0] | x[1]), kBits},
    {"bitwise_xor", 2, nullptr, YOLK_INTEGERS(x[0] ^ x[1]), kBits},
    {"invert", 1, nullptr,
     YOLK_INTEGERS(dtype == DType::kBool ? x[0] ^ 1 : ~x[0]), kBits},
    {"floor_divide", 2, nullptr, FloorDivide, kIntegers},
    {"mod", 2, nullptr, Modulo, kIntegers},
    {"left_shift", 2, nullptr, ShiftLeft, kIntegers},
    {"right_shift", 2, nullptr, ShiftRight, kIntegers},
    {"integer_power", 2, nullptr, Power, kIntegers},
    YOLK_LIBM_1(acos),
    YOLK_LIBM_1(acosh),
    YOLK_LIBM_1(asin),
    YOLK_LIBM_1(asinh),
    YOLK_LIBM_1(atan),
    YOLK_LIBM_1(atanh),
    YOLK_LIBM_1(cbrt),
    YOLK_LIBM_1(ceil),
    YOLK_LIBM_1(cosh),
    YOLK_LIBM_1(erf),
    YOLK_LIBM_1(erfc),
    YOLK_LIBM_1(exp10),
    YOLK_LIBM_1(exp2),
    YOLK_LIBM_1(expm1),
    YOLK_LIBM_1(fabs),
    YOLK_LIBM_1(floor),
    YOLK_LIBM_1(j0),
    YOLK_LIBM_1(j1),
    YOLK_LIBM_1(lgamma),
    YOLK_LIBM_1(log10),
    YOLK_LIBM_1(log1p),
    YOLK_LIBM_1(log2),
    YOLK_LIBM_1(logb),
    YOLK_LIBM_1(nearbyint),
    YOLK_LIBM_1(rint),
    YOLK_LIBM_1(round),
    YOLK_LIBM_1(roundeven),
    YOLK_LIBM_1(sinh),
    YOLK_LIBM_1(tan),
    YOLK_LIBM_1(tgamma),
    YOLK_LIBM_1(trunc),
    YOLK_LIBM_1(y0),
    YOLK_LIBM_1(y1),
    YOLK_LIBM_2(atan2),
    YOLK_LIBM_2(copysign),
    YOLK_LIBM_2(fdim),
    YOLK_LIBM_2(fmax),
    YOLK_LIBM_2(fmin),
    YOLK_LIBM_2(fmod),
    YOLK_LIBM_2(hypot),
    // Rounded to f32, this and fma would not be their f32 versions.
    Libm("nextafter", 2, YOLK_FLOATS(std::nextafter(x[0], x[1])), kF64),
    YOLK_LIBM_2(pow),
    YOLK_LIBM_2(remainder),
    Libm("fma", 3, YOLK_FLOATS(std::fma(x[0], x[1], x[2])), kF64),
};

static_assert(!kTable[static_cast<int>(Function::kFirstExtern) - 1].is_extern &&
              kTable[static_cast<int>(Function::kFirstExtern)].is_extern);

#undef YOLK_FLOATS
#undef YOLK_INTEGERS
#undef YOLK_BOTH
#undef YOLK_LIBM_1
#undef YOLK_LIBM_2

}  // namespace

bool FunctionInfo::Takes(DType dtype) const {
  const Domain own = dtype == DType::kF32   ? kF32
                     : dtype == DType::kF64 ? kF64
                     : IsInteger(dtype)     ? kIntegers
                                            : kBooleans;
  return (domain & own) != 0;
}

absl::Span<const FunctionInfo> FunctionTable() { return kTable; }

std::optional<Function> FindFunction(absl::string_view name) {
  for (const FunctionInfo& info : kTable) {
    if (info.name == name) return static_cast<Function>(&info - kTable);
  }
  return std::nullopt;
}

Function CastTo(DType dtype) { return *FindFunction(Name(dtype)); }

bool CanFold(Function function, DType dtype) {
  if (function == Function::kAnd || function == Function::kOr) {
    return dtype == DType::kBool;
  }
  return Info(function).Takes(dtype) &&
         (function == Function::kAdd || function == Function::kMultiply ||
          function == Function::kMaximum || function == Function::kMinimum);
}

Tensor Identity(Function function, DType dtype) {
  if (function != Function::kMaximum && function != Function::kMinimum) {
    return Tensor::Scalar(
        dtype, function == Function::kMultiply || function == Function::kAnd);
  }
  const bool least = function == Function::kMaximum;
  if (IsFloat(dtype))
    return Tensor::Scalar(dtype, least ? -INFINITY : INFINITY);
  const int64_t lowest =
      IsSigned(dtype) ? int64_t{-1} << (8 * SizeOf(dtype) - 1) : 0;
  return Tensor::OfIntegers({dtype, {}}, {least ? lowest : ~lowest});
}

}  // namespace yolk::ir
