#include "ir/ops/libm_slopes.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "absl/strings/string_view.h"

namespace yolk::ir::internal {
namespace {

using derivative::Cotangent;
using derivative::Site;
using derivative::Value;
using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

Value Sqrt(Value x) { return Map(Function::kSqrt, x); }
Value Exp(Value x) { return Map(Function::kExp, x); }
Value Log(Value x) { return Map(Function::kLog, x); }

// `x`, but 1 where `condition` holds.
Value OneWhere(Value condition, Value x) {
  return Where(condition, FillLike(x, 1), x);
}

// The slope of `lgamma`. Reflection and the recurrence ψ(z) = ψ(z + 1) - 1 / z
// bring the argument to where Stirling's series is good to the last digit.
Value Digamma(Value x) {
  constexpr int kShift = 10;
  // Bernoulli's numbers B(2k) / 2k, from k = 7 down.
  constexpr double kSeries[] = {1.0 / 12,   -691.0 / 32760, 1.0 / 132,
                                -1.0 / 240, 1.0 / 252,      -1.0 / 120,
                                1.0 / 12};
  const Value reflects = Less(x, FillLike(x, 0));
  const Value z = Where(reflects, 1 - x, x);
  const Value far = z + kShift;
  const Value ratio = 1 / (far * far);
  Value series = FillLike(x, 0);
  for (const double number : kSeries) series = (series + number) * ratio;
  Value psi = Log(far) - 0.5 / far - series - 1 / z;
  for (int k = 1; k < kShift; ++k) psi = psi - 1 / (z + k);
  const Value fraction = x - Map("rint", x);
  return Where(reflects, psi - pi / Map("tan", pi * fraction), psi);
}

Value BesselSlope(Value x, Value j1) {
  return Where(Equal(x, 0), FillLike(x, 0.5), Map("j0", x) - j1 / x);
}

// Requires a positive `n`.
Value WholePower(Value x, int n) {
  if (n == 1) return x;
  const Value half = WholePower(x, n / 2);
  return n % 2 == 0 ? half * half : half * half * x;
}

// `g` times `x` to the power `n`, with no call of `pow` if a few products and a
// root will do. Each product may add to the error, which bounds their number.
Cotangent TimesPower(const Cotangent& g, Value x, double n) {
  constexpr double kLargestByProducts = 16;
  const double size = std::abs(n);
  const int whole = size <= kLargestByProducts ? static_cast<int>(size) : 0;
  if (size == 0) return g;
  if (size == whole) {
    return n > 0 ? g * WholePower(x, whole) : g / WholePower(x, whole);
  }
  if (size == 0.5) return n > 0 ? g * Sqrt(x) : g / Sqrt(x);
  // For a positive power, the root would make the next derivative NaN at zero.
  if (-n == whole + 0.5) return g / (WholePower(x, whole) * Sqrt(x));
  return g * Map("pow", x, FillLike(x, n));
}

Cotangent OfPower(const Cotangent& g, const Site& at) {
  const Value base = at.operands[0];
  const Value exponent = at.operands[1];
  if (at.index == 1) {
    return g * at.result * Log(OneWhere(Equal(base, 0), base));
  }
  const std::optional<double> n = exponent.Uniform();
  if (!n) {
    // Zero to the power 0 has the slope 0, and not 0 times infinity.
    const Value is_flat =
        Map(Function::kAnd, Equal(base, 0), Equal(exponent, 0));
    return g * exponent * Map("pow", base, OneWhere(is_flat, exponent - 1));
  }
  return *n == 0 ? Zero(g, at) : TimesPower(g * *n, base, *n - 1);
}

// The operand that is picked gets it all, and two equal ones share it.
Cotangent OfPick(const Cotangent& g, const Site& at) {
  const Value x = at.operand();
  return g.Where(Equal(x, at.result)) *
         OneWhere(Map(Function::kNotEqual, x, at.other()), FillLike(x, 0.5));
}

// The result is the first operand less a whole multiple of the second.
Cotangent OfRemainder(const Cotangent& g, const Site& at) {
  if (at.index == 0) return g;
  return g * Map("rint", (at.result - at.operands[0]) / at.operands[1]);
}

struct Slope {
  absl::string_view name;
  Cotangent (*pull_back)(const Cotangent& g, const Site& at);
};

// In a rule, `x` is the operand that is asked about and `y` is the result.
#define YOLK_RULE(...)                                  \
  [](const Cotangent& g, const Site& at) -> Cotangent { \
    [[maybe_unused]] const Value x = at.operand();      \
    [[maybe_unused]] const Value y = at.result;         \
    return __VA_ARGS__;                                 \
  }

// clang-format off
constexpr Slope kSlopes[] = {
    {"acos", YOLK_RULE(-g / Sqrt((1 - x) * (x + 1)))},
    {"acosh", YOLK_RULE(g / (Sqrt(x - 1) * Sqrt(x + 1)))},
    {"asin", YOLK_RULE(g / Sqrt((1 - x) * (x + 1)))},
    {"asinh", YOLK_RULE(g / Map("hypot", x, FillLike(x, 1)))},
    {"atan", YOLK_RULE(g / (x * x + 1))},
    {"atanh", YOLK_RULE(g / ((1 - x) * (x + 1)))},
    {"cbrt", YOLK_RULE(g * (1.0 / 3) / (y * y))},
    {"ceil", derivative::Zero},
    {"cosh", YOLK_RULE(g * Map("sinh", x))},
    {"erf", YOLK_RULE(g * (2 * inv_sqrtpi) * Exp(-(x * x)))},
    {"erfc", YOLK_RULE(g * (-2 * inv_sqrtpi) * Exp(-(x * x)))},
    {"exp10", YOLK_RULE(g * ln10 * y)},
    {"exp2", YOLK_RULE(g * ln2 * y)},
    {"expm1", YOLK_RULE(g * Exp(x))},
    {"fabs", YOLK_RULE(g * Sign(x))},
    {"floor", derivative::Zero},
    {"j0", YOLK_RULE(-g * Map("j1", x))},
    {"j1", YOLK_RULE(g * BesselSlope(x, y))},
    {"lgamma", YOLK_RULE(g * Digamma(x))},
    {"log10", YOLK_RULE(g * (1 / ln10) / x)},
    {"log1p", YOLK_RULE(g / (x + 1))},
    {"log2", YOLK_RULE(g * (1 / ln2) / x)},
    {"logb", derivative::Zero},
    {"nearbyint", derivative::Zero},
    {"rint", derivative::Zero},
    {"round", derivative::Zero},
    {"roundeven", derivative::Zero},
    {"sinh", YOLK_RULE(g * Map("cosh", x))},
    {"tan", YOLK_RULE(g * (y * y + 1))},
    {"tgamma", YOLK_RULE(g * y * Digamma(x))},
    {"trunc", derivative::Zero},
    {"y0", YOLK_RULE(-g * Map("y1", x))},
    {"y1", YOLK_RULE(g * (Map("y0", x) - y / x))},
    {"atan2", YOLK_RULE((at.index == 0 ? g : -g) * at.other() /
                        (x * x + at.other() * at.other()))},
    {"copysign", YOLK_RULE(at.index == 0 ? g * (Sign(x) * Sign(y))
                                         : Zero(g, at))},
    {"fdim", YOLK_RULE((at.index == 0 ? g : -g).Where(Equal(y, 0), false))},
    {"fmax", OfPick},
    {"fmin", OfPick},
    {"fmod", OfRemainder},
    {"hypot", YOLK_RULE(g * (x / OneWhere(Equal(y, 0), y)))},
    {"nextafter", YOLK_RULE(at.index == 0 ? g : Zero(g, at))},
    {"pow", OfPower},
    {"remainder", OfRemainder},
    {"fma", YOLK_RULE(at.index == 2 ? g : g * at.other())},
};
// clang-format on

#undef YOLK_RULE

}  // namespace

CotangentOr PullBackLibm(Function function, const Cotangent& g,
                         const Site& at) {
  const absl::string_view name = Info(function).name;
  for (const Slope& slope : kSlopes) {
    if (slope.name == name) return slope.pull_back(g, at);
  }
  return Refuse("'", name, "' has no derivative");
}

bool MayBeSteep(Value x) {
  const auto* map = x.node().As<Elementwise>();
  return map != nullptr &&
         (map->function == Function::kSqrt || map->function == Function::kLog ||
          map->function == Function::kDivide || IsExtern(map->function));
}

Value Sign(Value x) {
  const Value zero = FillLike(x, 0);
  return Where(Less(zero, x), FillLike(x, 1),
               Where(Less(x, zero), FillLike(x, -1), zero));
}

}  // namespace yolk::ir::internal
