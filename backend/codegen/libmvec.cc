#include "backend/codegen/libmvec.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "ir/function.h"

namespace yolk::codegen::lockstep {
namespace {

#ifdef __x86_64__
constexpr bool kHasLibmvec = true;
#else
constexpr bool kHasLibmvec = false;
#endif

// Beyond either end, a function has the value that it has at that infinity.
struct Interval {
  double lowest = -INFINITY, highest = INFINITY;
};

struct VectorFunction {
  absl::string_view name;
  Interval f64, f32 = f64;
};

constexpr VectorFunction kFunctions[] = {
    {"acos", {-1, 1}},
    {"acosh", {1, INFINITY}},
    {"asin", {-1, 1}},
    {"asinh"},
    {"atan"},
    {"atan2"},
    {"atanh", {-1, 1}},
    {"cbrt"},
    {"cos"},
    {"cosh", {-711, 711}, {-90, 90}},
    {"erf"},
    {"erfc", {-6, 27.5}, {-6, 10.125}},
    {"exp", {-746, 710}, {-104, 89}},
    {"hypot"},
    {"log", {0, INFINITY}},
    {"sin"},
    {"sinh", {-711, 711}, {-90, 90}},
    {"tan"},
    {"tanh"},
};

const VectorFunction* Find(absl::string_view name) {
  return std::ranges::find(kFunctions, name, &VectorFunction::name);
}

Lockstep Call(absl::string_view name, absl::Span<const Lockstep> arguments) {
  const bool f32 = arguments[0].is_f32();
  const int bytes = arguments[0].builder().register_bytes();
  const int lanes = bytes / (f32 ? 4 : 8);
  const char* isa = bytes == 64 ? "e" : bytes == 32 ? "d" : "b";
  const std::string symbol =
      absl::StrCat("_ZGV", isa, "N", lanes, std::string(arguments.size(), 'v'),
                   "_", name, f32 ? "f" : "");
  return ForEachChain(arguments, [&](Builder& b, Values x) {
    return b.InWholeRegister(std::move(x), [&](const Values& padded) {
      return b.Call(symbol, padded);
    });
  });
}

// The lanes that are not `ordinary` pass a `harmless` number, and take their
// results from `special`. A vector with none has a call of its own, across
// which nothing need be saved.
Lockstep CallOnOrdinary(absl::string_view name,
                        const std::vector<Lockstep>& arguments,
                        const Lockstep& ordinary, double harmless,
                        absl::FunctionRef<Lockstep()> special) {
  Builder& b = ordinary.builder();
  const auto plain = [&] { return Call(name, arguments).vectors(); };
  const auto mixed = [&] {
    std::vector<Lockstep> tame = arguments;
    for (Lockstep& x : tame) x = Where(ordinary, x, harmless);
    return Where(ordinary, Call(name, tame), special()).vectors();
  };
  return {b, b.IfElse(Any(Not(ordinary)), mixed, plain)};
}

Lockstep CallUnary(const VectorFunction& function, const Lockstep& x) {
  const auto [lowest, highest] = x.is_f32() ? function.f32 : function.f64;
  const auto at = [&](double argument) {
    return ir::Info(*ir::FindFunction(function.name)).evaluate(&argument);
  };
  const double harmless = std::max(lowest, 0.0) + 0.5;
  return CallOnOrdinary(function.name, {x}, (lowest < x) & (x < highest),
                        harmless, [&] {
                          Lockstep result = Where(x < lowest, at(-INFINITY), x);
                          result = Where(highest < x, at(INFINITY), result);
                          result = Where(Equal(x, lowest), at(lowest), result);
                          return Where(Equal(x, highest), at(highest), result);
                        });
}

Lockstep Hypot(const Lockstep& x, const Lockstep& y) {
  const Lockstep p = Abs(x), q = Abs(y), sum = p + q;
  const Lockstep ordinary = (p < INFINITY) & (q < INFINITY) & (0.0 < sum);
  return CallOnOrdinary("hypot", {x, y}, ordinary, 1, [&] {
    return Where(Equal(p, INFINITY) | Equal(q, INFINITY), INFINITY, sum);
  });
}

Lockstep Atan2(const Lockstep& y, const Lockstep& x) {
  using std::numbers::pi;
  const Lockstep finite_x = Abs(x) < INFINITY, finite_y = Abs(y) < INFINITY;
  return CallOnOrdinary("atan2", {y, x}, finite_x & finite_y, 1, [&] {
    const Lockstep axis = Where(x < 0.0, pi, Constant(0, x));
    const Lockstep diagonal = Where(x < 0.0, 3 * pi / 4, Constant(pi / 4, x));
    const Lockstep angle =
        Where(finite_x, pi / 2, Where(finite_y, axis, diagonal));
    return Where(Compare(LLVMRealORD, x, y), CopySign(angle, y), NAN);
  });
}

}  // namespace

bool HasLibmvec(absl::string_view name) {
  return kHasLibmvec && Find(name) != std::end(kFunctions);
}

Lockstep CallLibmvec(absl::string_view name,
                     absl::Span<const Lockstep> arguments) {
  if (name == "hypot") return Hypot(arguments[0], arguments[1]);
  if (name == "atan2") return Atan2(arguments[0], arguments[1]);
  return CallUnary(*Find(name), arguments[0]);
}

}  // namespace yolk::codegen::lockstep
