#include "backend/codegen/special_functions.h"

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backend/codegen/special_coefficients.h"
#include "backend/codegen/transcendental.h"

namespace yolk::codegen::lockstep {
namespace {

using Coefficients = absl::Span<const double>;

constexpr Wide<double> kPi = {std::numbers::pi, 1.2246467991473532e-16};
constexpr Wide<double> kLogRootTwoPi = {0.9189385332046728,
                                        -3.8782941580672414e-17};
constexpr Wide<double> kTwoOverPi = {2 * std::numbers::inv_pi,
                                     -3.935735335036497e-17};

Estimate Sure(const Lockstep& value) { return {value, Constant(0, value)}; }

// What `formula` gives where `applies` holds, and elsewhere `otherwise`. It is
// skipped if no lane needs it.
Estimate Piecewise(const Lockstep& applies, const Estimate& otherwise,
                   absl::FunctionRef<Estimate()> formula) {
  Builder& b = applies.builder();
  const auto pack = [](const Lockstep& value, const Lockstep& scale) {
    Values both = value.vectors();
    both.insert(both.end(), scale.vectors().begin(), scale.vectors().end());
    return both;
  };
  const Values both =
      b.If(Any(applies), pack(otherwise.value, otherwise.scale), [&] {
        const auto [value, scale] = formula();
        return pack(Where(applies, value, otherwise.value),
                    Where(applies, scale, otherwise.scale));
      });
  const auto middle = both.begin() + std::ssize(applies.vectors());
  return {{b, Values(both.begin(), middle)}, {b, Values(middle, both.end())}};
}

struct Ratio {
  Lockstep At(const Lockstep& x) const {
    return Polynomial(above, x) / Polynomial(below, x);
  }

  Coefficients above, below;
};

// first (1 + x^2 rest(x^2))
Lockstep EvenSeries(const Lockstep& first, Coefficients rest,
                    const Lockstep& x) {
  const Lockstep square = x * x;
  return Fma(first * square, Polynomial(rest, square), first);
}

// (-1)^n x, for a whole n.
Lockstep Alternate(const Lockstep& n, const Lockstep& x) {
  const Lockstep half = n * 0.5;
  return Where(Equal(Trunc(half), half), x, -x);
}

// The gamma function.

// Below -1/2, Gamma(x) comes from Gamma(-x).
Lockstep IsReflected(const Lockstep& x) { return x < -0.5; }

// x sin(pi x) / pi, which is -1 / (Gamma(x) Gamma(-x)).
Wide<Lockstep> Reflector(const Lockstep& x) {
  const Lockstep n = RoundEven(x), f = x - n;
  const Wide<Lockstep> first = {f, Constant(0, f)}, square = Times(f, first);
  const Wide<Lockstep> rest =
      Times(Polynomial(fitted::kSinePi, square.high), Times(f, square));
  return Times(Alternate(n, x), Plus(first, rest));
}

// log(Gamma(x)) = (x - 1/2) (log(x) - 1) + log(2 pi) / 2 - 1/2 + this.
Lockstep StirlingRest(const Lockstep& x) {
  const Lockstep t = 1.0 / x;
  return t * Polynomial(fitted::kStirling, t * t);
}

// From -1/2 to kStirlingFrom, by Gamma(x) = (x - 1) Gamma(x - 1).
Lockstep SmallGamma(const Lockstep& x) {
  Wide<Lockstep> product = {Constant(1, x), Constant(0, x)};
  const Lockstep n = RoundEven(x), f = x - n;
  for (int k = 1; k < fitted::kStirlingFrom; ++k)
    product = Times(Where(k < n, x - k, 1.0), product);
  const Lockstep lead = Where(Equal(n, 0.0), x, 1.0);
  const Lockstep divisor = Fma(lead * f, Polynomial(fitted::kGamma, f), lead);
  return (product.high + product.low) / divisor;
}

Lockstep LargeGamma(const Lockstep& x) {
  const auto [high, low] = WideLog(x);
  const Wide<Lockstep> power = Times(x - 0.5, Wide<Lockstep>{high - 1.0, low});
  const Wide<Lockstep> constant = {Constant(kLogRootTwoPi.high - 0.5, x),
                                   StirlingRest(x) + kLogRootTwoPi.low};
  return ExpOfWide(Plus(power, constant));
}

// From -1/2 to kStirlingFrom. The zeros at 1 and 2 are factored out, and below
// 1/2 it takes one step up.
Lockstep SmallLogGamma(const Lockstep& x, const Lockstep& log) {
  constexpr Ratio kRest = {fitted::kLogGammaAbove, fitted::kLogGammaBelow};
  const Lockstep steps = x < 0.5;
  const Lockstep t = Where(steps, x + 1.0, x);
  const Lockstep zeros = (x - 1.0) * Where(steps, x, x - 2.0);
  const Lockstep quotient = zeros / Fma(t, 0.5, kRest.At(t) + 1.25);
  // The addition also makes the zero at 1 positive.
  return quotient + Where(steps, -log, 0.0);
}

// Bessel functions.

struct BesselOrder {
  int n;
  Coefficients j, y;
  Ratio modulus, phase;
};

constexpr BesselOrder kOrder0 = {
    0,
    fitted::kJ0,
    fitted::kY0,
    {fitted::kModulus0Above, fitted::kModulus0Below},
    {fitted::kPhase0Above, fitted::kPhase0Below}};
constexpr BesselOrder kOrder1 = {
    1,
    fitted::kJ1,
    fitted::kY1,
    {fitted::kModulus1Above, fitted::kModulus1Below},
    {fitted::kPhase1Above, fitted::kPhase1Below}};

enum class Kind : uint8_t { kJ, kY };

// Below kWavesFrom.
Estimate Series(Kind kind, const BesselOrder& order, const Lockstep& x) {
  const Lockstep j =
      EvenSeries(order.n == 0 ? Constant(1, x) : x * 0.5, order.j, x);
  if (kind == Kind::kJ) return Sure(j);
  const Lockstep rest = Polynomial(order.y, x * x);
  const Lockstep log = Log(x) * kTwoOverPi.high;
  if (order.n == 0) {
    constexpr double kCancellingTerms = 0.2;  // Around the zero at 0.89.
    return {Fma(log, j, rest), Constant(kCancellingTerms, x)};
  }
  return Sure(Where(Equal(x, 0.0), -INFINITY,
                    Fma(log, j, x * rest) - kTwoOverPi.high / x));
}

// From kWavesFrom on, J and Y are a modulus times the cosine and the sine of a
// phase, x - (2 n + 1) pi / 4 + shift. Only `shift` is rounded before the
// multiples of pi are taken away, so all but the very smallest results keep
// their digits.
Estimate Wave(Kind kind, const BesselOrder& order, const Lockstep& x) {
  constexpr double kReducible = 0x1p45;  // With two words of pi.
  const Lockstep t = 1.0 / x, square = t * t;
  const Lockstep excess = Fma(square, order.modulus.At(square), kTwoOverPi.low);
  const Lockstep modulus =
      Map(&Builder::Sqrt, Fma(t, kTwoOverPi.high, t * excess));
  const Lockstep shift =
      t * Fma(square, order.phase.At(square), (4 * order.n - 1) / 8.0);

  const double offset = order.n / 2.0 + (kind == Kind::kJ ? -0.25 : 0.25);
  const Lockstep tame = AtMost(kReducible, x);
  const Lockstep n =
      RoundEven(Fma(tame + shift, std::numbers::inv_pi, -offset));
  const Lockstep turns = n + offset;
  const Lockstep angle =
      Fma(turns, -kPi.high, tame) + Fma(turns, -kPi.low, shift);
  const Lockstep sine = Alternate(n, EvenSeries(angle, fitted::kSine, angle));
  const Lockstep rounded =
      Where(x < kReducible, Fma(turns, kPi.low, Abs(shift)), INFINITY);
  const Lockstep finite = x < INFINITY;
  return {Where(finite, modulus * sine, 0.0),
          Where(finite, modulus * rounded * 2.0, 0.0)};
}

Estimate Bessel(Kind kind, const BesselOrder& order, const Lockstep& x) {
  const Estimate near = Piecewise(x < fitted::kWavesFrom, Sure(x),
                                  [&] { return Series(kind, order, x); });
  return Piecewise(fitted::kWavesFrom <= x, near,
                   [&] { return Wave(kind, order, x); });
}

}  // namespace

Estimate Gamma(const Lockstep& x) {
  constexpr double kOverflow = 172;
  // Between these, the divisor overflows before the result vanishes.
  constexpr double kVanishing = -185, kLeastReflected = -170;
  const Lockstep reflected = IsReflected(x);
  const Lockstep a = AtMost(kOverflow, Where(reflected, -x, x));
  const Estimate small = Piecewise(a < fitted::kStirlingFrom, Sure(a),
                                   [&] { return Sure(SmallGamma(a)); });
  const Estimate direct = Piecewise(fitted::kStirlingFrom <= a, small,
                                    [&] { return Sure(LargeGamma(a)); });
  return Piecewise(reflected, direct, [&]() -> Estimate {
    const auto [high, low] = Times(direct.value, Reflector(x));
    const Lockstep extreme = x < kLeastReflected;
    const Lockstep value = -1.0 / Where(extreme, high * INFINITY, high + low);
    return {Where(Equal(Trunc(x), x), NAN, value),
            Where(extreme & (kVanishing < x), INFINITY, direct.scale)};
  });
}

Estimate LogGamma(const Lockstep& x) {
  const Lockstep reflected = IsReflected(x);
  const Lockstep a = Where(reflected, -x, x), log = Log(Abs(x));
  const Estimate small = Piecewise(a < fitted::kStirlingFrom, Sure(a),
                                   [&] { return Sure(SmallLogGamma(a, log)); });
  const Estimate direct = Piecewise(fitted::kStirlingFrom <= a, small, [&] {
    const Lockstep rest = StirlingRest(a) + (kLogRootTwoPi.high - 0.5);
    return Sure(Fma(a - 0.5, log - 1.0, rest));
  });
  return Piecewise(reflected, direct, [&]() -> Estimate {
    const Lockstep factor = Log(Abs(Reflector(x).high));
    return {Where(Equal(Trunc(x), x), INFINITY, -(factor + direct.value)),
            (Abs(direct.value) + 1.0) * 0.75};
  });
}

Estimate J0(const Lockstep& x) { return Bessel(Kind::kJ, kOrder0, Abs(x)); }

Estimate J1(const Lockstep& x) {
  const auto [value, scale] = Bessel(Kind::kJ, kOrder1, Abs(x));
  return {value * CopySign(1.0, x), scale};
}

Estimate Y0(const Lockstep& x) { return Bessel(Kind::kY, kOrder0, x); }

Estimate Y1(const Lockstep& x) { return Bessel(Kind::kY, kOrder1, x); }

}  // namespace yolk::codegen::lockstep
