#include "backend/codegen/libm.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backend/codegen/lockstep.h"

namespace yolk::codegen {
namespace lockstep {
namespace {

#ifdef __x86_64__
constexpr bool kHasLibmvec = true;
#else
constexpr bool kHasLibmvec = false;
#endif

constexpr double kFinite = std::numeric_limits<double>::max();

bool IsF32(Value x) { return Builder::DTypeOf(x) == ir::DType::kF32; }

// libm's f32 functions are not all within 4 ulp, so this goes through f64.
Value CallForEachLane(Builder& b, absl::string_view name, Values arguments,
                      int count) {
  const ir::DType dtype = Builder::DTypeOf(arguments[0]);
  for (Value& x : arguments) x = b.Convert(x, ir::DType::kF64);
  return b.Convert(b.CallEach(std::string(name), arguments, count), dtype);
}

// A function of libmvec, which is NaN outside its domain.
struct VectorFunction {
  absl::string_view name;
  double lowest = -INFINITY, highest = INFINITY;
};

constexpr VectorFunction kLibmvec[] = {
    {"acos", -1, 1},
    {"acosh", 1},
    {"asin", -1, 1},
    {"asinh"},
    {"atan"},
    {"atan2"},
    {"atanh", -1, 1},
    {"cbrt"},
    {"cos", -kFinite, kFinite},
    {"cosh"},
    {"erf"},
    {"erfc"},
    {"exp"},
    {"hypot"},
    {"log", 0},
    {"sin", -kFinite, kFinite},
    {"sinh"},
    {"tan", -kFinite, kFinite},
    {"tanh"},
};

Value CallLibmvec(Builder& b, absl::string_view name, Values arguments,
                  int count) {
  const bool f32 = IsF32(arguments[0]);
  const int wanted = Builder::LanesOf(arguments[0]);
  const int bytes = b.cpu().vector_bytes;
  const int lanes = bytes / (f32 ? 4 : 8);
  const char* isa = bytes == 64 ? "e" : bytes == 32 ? "d" : "b";
  for (Value& x : arguments) x = b.Resize(x, count, lanes);
  const std::string symbol =
      absl::StrCat("_ZGV", isa, "N", lanes, std::string(arguments.size(), 'v'),
                   "_", name, f32 ? "f" : "");
  return b.Resize(b.Call(symbol, std::move(arguments)), wanted, wanted);
}

// libmvec takes a NaN, or an argument outside the domain, lane by lane. Missing
// data is common, so such lanes are given a harmless number instead.
Value CallWithinDomain(Builder& b, const VectorFunction& function,
                       Value argument, int count) {
  const Lockstep x(b, {argument});
  const auto in_type = [&](double bound) {
    return IsF32(argument) && std::abs(bound) == kFinite
               ? std::copysign(std::numeric_limits<float>::max(), bound)
               : bound;
  };
  const Lockstep inside =
      (in_type(function.lowest) <= x) & (x <= in_type(function.highest));
  const double harmless = std::max(function.lowest, 0.0) + 0.5;
  const Lockstep result(
      b, {CallLibmvec(b, function.name, Where(inside, x, harmless).vectors(),
                      count)});
  return Where(inside, result, NAN).vectors()[0];
}

// x - q y is exact for the right whole q. A rounded quotient is at most one too
// large, unless it is huge; only then is libm called.
Value Fmod(Builder& b, const Values& arguments, int count) {
  const Lockstep x(
      b, {b.Resize(arguments[0], count, Builder::LanesOf(arguments[0]))});
  const Lockstep y(
      b, {b.Resize(arguments[1], count, Builder::LanesOf(arguments[1]))});
  const Lockstep dividend = Abs(x), divisor = Abs(y);
  const Lockstep quotient = Trunc(dividend / divisor);
  const Lockstep rest = Fma(-quotient, divisor, dividend);
  const Lockstep result = CopySign(Where(rest < 0.0, rest + divisor, rest), x);
  const double huge = IsF32(arguments[0]) ? 0x1p23 : 0x1p52;
  const Lockstep easy =
      Compare(LLVMRealULT, quotient, huge) & Unequal(divisor, INFINITY);
  return b.If(b.Not(b.All(easy.vectors()[0])), result.vectors(), [&] {
    return Values{CallForEachLane(b, "fmod", arguments, count)};
  })[0];
}

// One step of Newton's method makes the root of a cube exact.
Value RefineCubeRoot(const Lockstep& root, const Lockstep& x) {
  const Lockstep square = root * root;
  const Lockstep excess =
      Fma(Fma(root, root, -square), root, Fma(square, root, -x));
  const Lockstep step = excess / (3.0 * square);
  return Where(Abs(step) < INFINITY, root - step, root).vectors()[0];
}

// The intrinsic, for the exact functions that LLVM expands in line.
std::optional<std::string> FindIntrinsic(absl::string_view name) {
  for (const char* same :
       {"ceil", "copysign", "fabs", "floor", "fma", "nearbyint", "rint",
        "round", "roundeven", "trunc"}) {
    if (name == same) return absl::StrCat("llvm.", name);
  }
  if (name == "fmax") return "llvm.maxnum";
  if (name == "fmin") return "llvm.minnum";
  return std::nullopt;
}

Value Emit(Builder& b, absl::string_view name, const Values& arguments,
           int count) {
  if (const std::optional<std::string> intrinsic = FindIntrinsic(name)) {
    return b.Intrinsic(intrinsic->c_str(), arguments);
  }
  if (name == "fdim") {
    const Lockstep x(b, {arguments[0]}), y(b, {arguments[1]});
    return Where(x <= y, 0.0, x - y).vectors()[0];
  }
  const bool fuses = b.cpu().vector_bytes >= 32;
  if (name == "fmod" && fuses) return Fmod(b, arguments, count);

  const auto* function =
      std::ranges::find(kLibmvec, name, &VectorFunction::name);
  if (!kHasLibmvec || function == std::end(kLibmvec) ||
      (name == "cbrt" && !fuses) || b.cpu().splits_vectors) {
    return CallForEachLane(b, name, arguments, count);
  }
  if (arguments.size() > 1) return CallLibmvec(b, name, arguments, count);
  Value result = CallWithinDomain(b, *function, arguments[0], count);
  if (name != "cbrt") return result;
  return RefineCubeRoot({b, {result}}, {b, arguments});
}

}  // namespace
}  // namespace lockstep

Value EmitLibm(Builder& b, absl::string_view name, const Values& arguments,
               int count) {
  return lockstep::Emit(b, name, arguments, count);
}

}  // namespace yolk::codegen
