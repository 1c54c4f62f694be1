// How far an elementwise function can stray on its operands' balls.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "absl/strings/string_view.h"
#include "ir/function.h"
#include "tests/differential/ball.h"

namespace yolk::differential {
namespace {

using ir::Function;

// The contract's four, one for libm's own error and one for a change of binade.
constexpr double kTranscendentalUlps = 6;

// What the contract and the calculus say of an elementwise function.
struct Traits {
  explicit Traits(Function function) {
    const auto is = [&](std::initializer_list<absl::string_view> names) {
      return std::count(names.begin(), names.end(), Info(function).name) > 0;
    };
    regroups = is({"+", "-", "*", "/", "neg"});
    picks_a_zero = is({"maximum", "minimum", "fmax", "fmin"});
    reads_a_sign = is({"copysign"});
    exact = regroups || picks_a_zero ||
            is({"abs", "sqrt", "f32", "f64", "ceil", "floor", "fabs", "logb",
                "nearbyint", "rint", "round", "roundeven", "trunc", "copysign",
                "fdim", "fmod", "nextafter", "remainder", "fma"});
    if (is({"sin", "cos"})) widest = 0.1;
    if (is({"tan", "tgamma", "lgamma", "j0", "j1", "y0", "y1", "fmod", "acos",
            "asin", "atanh", "remainder", "pow", "atan2", "logb",
            "nextafter"})) {
      widest = 0;
    }
  }

  bool regroups;
  bool picks_a_zero;
  bool reads_a_sign;
  bool exact;
  // On a ball of up to this radius, it strays furthest at a corner.
  double widest = std::numeric_limits<double>::max();
};

double Magnitude(Function function, const Operands& operands, int64_t i) {
  const double a = operands[0]->magnitude.Get(i);
  switch (function) {
    case Function::kNegate:
      return a;
    case Function::kMultiply:
      return a * operands[1]->magnitude.Get(i);
    case Function::kDivide:
      return a / Size(operands[1]->value.Get(i));
    default:
      return a + operands[1]->magnitude.Get(i);
  }
}

double Radius(Function function, const Traits& traits, const Operands& operands,
              int64_t i, double value, double magnitude, const Format& format) {
  const int arity = operands.size();
  double centre[3];
  double radii[3];
  bool exact = true;
  for (int k = 0; k < arity; ++k) {
    centre[k] = operands[k]->value.Get(i);
    radii[k] = operands[k]->radius.Get(i);
    if (radii[k] > traits.widest) return kOpen;
    exact &= radii[k] == 0;
  }
  if (traits.reads_a_sign && std::isnan(centre[1])) return kOpen;
  if (function == Function::kDivide && radii[1] > 0 &&
      radii[1] >= std::abs(centre[1]) / 2) {
    return kOpen;
  }
  if (exact && (traits.exact || !std::isfinite(value))) {
    const bool tie = traits.picks_a_zero && centre[0] == 0 && centre[1] == 0;
    return tie ? format.least : 0;
  }

  double stray = 0;
  for (int corner = 0; !exact && corner < 1 << arity; ++corner) {
    double at[3];
    for (int k = 0; k < arity; ++k) {
      const double sign = (corner >> k & 1) != 0 ? 1 : -1;
      at[k] = radii[k] == 0 ? centre[k] : centre[k] + sign * radii[k];
    }
    const double there = Info(function).evaluate(at);
    if (std::isfinite(value) && std::isfinite(there)) {
      stray = std::max(stray, std::abs(there - value));
    } else if (!SameBits(value, there)) {
      return kOpen;
    }
  }
  if (!std::isfinite(value)) return 0;
  const double ulps = traits.exact ? 2 : kTranscendentalUlps;
  const double radius =
      stray + ulps * (format.epsilon * (magnitude + stray) + format.least);
  return std::abs(value) + radius < format.greatest ? radius : kOpen;
}

}  // namespace

bool Regroups(Function function) { return Traits(function).regroups; }

Ball BoundFunction(Function function, const Operands& operands,
                   const ir::Tensor& value) {
  const Traits traits(function);
  const Format format = Format::Of(value.type().dtype);
  const ir::Tensor magnitude =
      traits.regroups ? Tabulate(value,
                                 [&](int64_t i) {
                                   return Magnitude(function, operands, i);
                                 })
                      : Sizes(value);
  const ir::Tensor radius = Tabulate(value, [&](int64_t i) {
    return Radius(function, traits, operands, i, value.Get(i), magnitude.Get(i),
                  format);
  });
  Ball ball = {{value, radius}, magnitude};
  if (function == Function::kDivide) {
    ball.extreme = AnyElement(operands[1]->value, [&](double divisor) {
      return std::abs(divisor) < 1 / format.moderate;
    });
  }
  return ball;
}

}  // namespace yolk::differential
