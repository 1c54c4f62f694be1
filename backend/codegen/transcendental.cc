#include "backend/codegen/transcendental.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "absl/types/span.h"
#include "backend/codegen/special_coefficients.h"

namespace yolk::codegen::lockstep {
namespace {

// What the functions need to know of a floating-point type. Polynomials match
// at the Chebyshev nodes.
struct Format {
  int mantissa_bits;
  int exponent_bias;
  // (exp(r) - 1 - r) / r^2, for |r| <= ln(2) / 2.
  absl::Span<const double> exp_polynomial;
  // (2 atanh(s) - 2 s) / s^3, in powers of s^2, for |s| <= 3 - sqrt(8).
  absl::Span<const double> log_polynomial;
  // (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, likewise.
  absl::Span<const double> wide_log_polynomial;

  double Round(double x) const {
    return mantissa_bits == 23 ? static_cast<float>(x) : x;
  }
  // Adding this rounds to an integer, which lands in the low bits.
  double shifter() const { return std::ldexp(1.5, mantissa_bits); }
  double biased_shifter() const { return shifter() + exponent_bias; }
  // Below the first, exp rounds to zero. From the second on, it is infinite.
  double exp_underflow() const {
    return -(exponent_bias + mantissa_bits) * std::numbers::ln2;
  }
  double exp_overflow() const {
    return (exponent_bias + 1.25) * std::numbers::ln2;
  }
};

Format FormatOf(const Lockstep& x) {
  static constexpr double kExpF32[] = {
      0.5, 0.16666576989698775, 0.04166655461720448, 0.008363179052722585,
      0.0013926183587723445};
  static constexpr double kExpF64[] = {
      0.5000000000000001,     0.16666666666666669,    0.04166666666662413,
      0.008333333333330062,   0.0013888888917213717,  0.00019841269863053618,
      2.4801521295954376e-05, 2.7557268459997013e-06, 2.7620088445409757e-07,
      2.5100385495531238e-08};
  static constexpr double kLogF32[] = {0.6666668504515603, 0.39988778282162807,
                                       0.2958005304318844};
  static constexpr double kLogF64[] = {0.666666666666667,   0.39999999999899444,
                                       0.2857142862600327,  0.22222211130259878,
                                       0.18182889455674947, 0.15331710618210773,
                                       0.1461658542488862};
  static constexpr double kWideLogF32[] = {
      0.40000015096956515, 0.2856221924167662, 0.23049002804448096};
  static constexpr double kWideLogF64[] = {0.4,
                                           0.2857142857142937,
                                           0.22222222221652765,
                                           0.18181818336099848,
                                           0.1538459488700718,
                                           0.1333480879881234,
                                           0.11706126464563398,
                                           0.11724327060846744};
  if (x.is_f32()) {
    return {23, 127, kExpF32, kLogF32, kWideLogF32};
  }
  return {52, 1023, kExpF64, kLogF64, kWideLogF64};
}

constexpr Wide<double> kLn2 = {std::numbers::ln2, 2.3190468138462996e-17};
constexpr Wide<double> kLn10 = {std::numbers::ln10, -2.1707562233822494e-16};
constexpr Wide<double> kLog10Of2 = {0.3010299956639812,
                                    -2.8037281277851704e-18};
constexpr Wide<double> kTwoThirds = {2.0 / 3, 3.700743415417188e-17};

// The same number in the type of `like`.
Wide<double> Fit(Wide<double> c, const Lockstep& like) {
  const double high = FormatOf(like).Round(c.high);
  return {high, c.high - high + c.low};
}

// 2^n (1 + fraction), for a whole n.
struct Split {
  Lockstep n;
  Lockstep fraction;
};

// The power of two whose biased exponent is in the low bits of `x`.
Lockstep ToExponent(const Lockstep& x) {
  const int bits = FormatOf(x).mantissa_bits;
  return Map([=](Builder& b, Value v) { return b.ShiftBitsLeft(v, bits); }, x);
}

// Exponentials.

// The multiple of ln(2) that is nearest to `x`.
Lockstep CountLn2(const Lockstep& x) {
  const double shifter = FormatOf(x).shifter();
  return Fma(x, std::numbers::log2e, shifter) - shifter;
}

// Of exp(x).
Split SplitExponential(const Lockstep& x) {
  const Wide<double> ln2 = Fit(kLn2, x);
  const Lockstep n = CountLn2(x);
  const Lockstep r = Fma(n, -ln2.low, Fma(n, -ln2.high, x));
  return {n, Fma(Polynomial(FormatOf(x).exp_polynomial, r), r * r, r)};
}

// The same, with an error under half an ulp.
Split SplitExponential(const Wide<Lockstep>& x) {
  const Wide<double> ln2 = Fit(kLn2, x.high);
  const Lockstep n = CountLn2(x.high);
  const Lockstep high = Fma(n, -ln2.high, x.high);
  const Lockstep low = Fma(n, -ln2.low, x.low);
  const Lockstep r = high + low;
  return {n, high + Fma(Polynomial(FormatOf(r).exp_polynomial, r), r * r, low)};
}

bool HasAvx512(const Lockstep& x) { return x.builder().register_bytes() == 64; }

Lockstep Join(const Split& x) {
  if (HasAvx512(x.n))
    return Map(&Builder::ScaleByPowerOfTwo, x.fraction + 1.0, x.n);
  // 2^n may be out of range when the result is not, so it comes in halves.
  const double biased = FormatOf(x.n).biased_shifter();
  const Lockstep first = Fma(x.n, 0.5, biased);
  const Lockstep scale = ToExponent(first);
  return Fma(x.fraction, scale, scale) *
         ToExponent(x.n - (first - biased) + biased);
}

// In f64 with AVX-512, two registers hold a table of 2^(k / 16). So n goes in
// sixteenths, and what is left of `x` needs half the polynomial.
Lockstep ExpByTable(const Lockstep& x) {
  std::array<double, 16> powers;
  for (size_t k = 0; k < powers.size(); ++k)
    powers[k] = std::exp2(static_cast<double>(k) / powers.size());
  const double shifter = FormatOf(x).shifter() / powers.size();
  const Lockstep shifted = Fma(x, std::numbers::log2e, shifter);
  const Lockstep n = shifted - shifter;
  const Lockstep power =
      Map([&](Builder& b, Value k) { return b.LookUp(powers, k); }, shifted);
  const Lockstep r = Fma(n, -kLn2.low, Fma(n, -kLn2.high, x));
  const Lockstep slope = Fma(Polynomial(fitted::kShortExp, r), r, 1.0);
  return Map(&Builder::ScaleByPowerOfTwo, Fma(power * r, slope, power), n);
}

// (exp |x| - less) / 4, which is in range wherever sinh and cosh are.
Lockstep QuarterOfExp(const Lockstep& x, double less) {
  const Format format = FormatOf(x);
  const auto [n, fraction] = SplitExponential(
      AtMost(format.exp_overflow() + std::numbers::ln2, Abs(x)));
  const Lockstep scale = ToExponent(n + (format.biased_shifter() - 2));
  return Fma(fraction, scale, scale - less / 4);
}

// From here on, exp(-x) is lost beside 1.
constexpr double kSaturation = 40;

// Logarithms.

// Of a positive `x`, with 1 + fraction between sqrt(1/2) and sqrt(2).
Split SplitLogarithm(const Lockstep& x) {
  const Format format = FormatOf(x);
  const int bits = format.mantissa_bits;
  const Lockstep subnormal = x < std::ldexp(1, 1 - format.exponent_bias);
  const Lockstep normal = Where(subnormal, x * std::ldexp(1, bits), x);
  // Adding the bits of one gives the exponent its bias again.
  const Lockstep raised = Map(&Builder::AddBits, normal, 1.0);
  const Lockstep exponent =
      Map([=](Builder& b, Value v) { return b.ShiftBitsRight(v, bits); },
          Map(&Builder::SubtractBits, raised, std::numbers::sqrt2 / 2));
  const Lockstep bias = Where(subnormal, format.biased_shifter() + bits,
                              Constant(format.biased_shifter(), x));
  return {Map(&Builder::AddBits, exponent, format.shifter()) - bias,
          Map(&Builder::SubtractBits, raised, ToExponent(exponent)) - 1.0};
}

// `log` where `x` is positive and finite, or else what any logarithm gives.
Lockstep WithLimitsOfLog(const Lockstep& x, const Lockstep& log) {
  const Lockstep undefined = Where(x < 0.0, NAN, Constant(-INFINITY, x));
  return Where(x < INFINITY, Where(0.0 < x, log, undefined), x);
}

// log(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2 s = f - s f.
Lockstep LogNearOne(const Lockstep& f) {
  const Lockstep s = f / (f + 2.0);
  const Lockstep square = s * s;
  const Lockstep sum = Polynomial(FormatOf(f).log_polynomial, square);
  return Fma(s, Fma(sum, square, -f), f);
}

Lockstep PlusLn2Times(const Lockstep& n, const Lockstep& rest) {
  const Wide<double> ln2 = Fit(kLn2, n);
  return Fma(n, ln2.high, Fma(n, ln2.low, rest));
}

}  // namespace

// A result of zero is selected and not computed, since an instruction that
// underflows is slow on some processors, and half of a causal softmax does.
Lockstep Exp(const Lockstep& x) {
  const Format format = FormatOf(x);
  const Lockstep vanishes = x < format.exp_underflow();
  const Lockstep tame = Where(vanishes, 0.0, AtMost(format.exp_overflow(), x));
  const bool by_table = HasAvx512(x) && !x.is_f32();
  return Where(vanishes, 0.0,
               by_table ? ExpByTable(tame) : Join(SplitExponential(tame)));
}

Lockstep ExpOfWide(const Wide<Lockstep>& x) {
  const Format format = FormatOf(x.high);
  const Lockstep vanishes = x.high < format.exp_underflow();
  const Wide<Lockstep> tame = {
      Where(vanishes, 0.0, AtMost(format.exp_overflow(), x.high)),
      Where(Abs(x.high) < -format.exp_underflow(), x.low, 0.0)};
  return Where(vanishes, 0.0, Join(SplitExponential(tame)));
}

Lockstep Exp2(const Lockstep& x) { return ExpOfWide(Times(x, Fit(kLn2, x))); }

Lockstep Exp10(const Lockstep& x) { return ExpOfWide(Times(x, Fit(kLn10, x))); }

// It works on half of the result, since 2^n may be out of range.
Lockstep Expm1(const Lockstep& x) {
  const Format format = FormatOf(x);
  const auto [n, fraction] =
      SplitExponential(AtMost(format.exp_overflow(), AtLeast(-kSaturation, x)));
  const Lockstep scale = ToExponent(n + (format.biased_shifter() - 1));
  const Lockstep half = Fma(fraction, scale, scale - 0.5);
  return CopySign(half + half, x);
}

// sinh |x| = (e + e / (e + 1)) / 2, for e = exp |x| - 1.
Lockstep Sinh(const Lockstep& x) {
  const Lockstep quarter = QuarterOfExp(x, 1);
  const Lockstep size = Fma(quarter / (quarter + 0.25), 0.5, quarter + quarter);
  // A quarter of a subnormal would lose digits.
  return Where(Abs(x) < 0x1p-30, x, CopySign(size, x));
}

Lockstep Cosh(const Lockstep& x) {
  const Lockstep quarter = QuarterOfExp(x, 0);
  return Fma(quarter, 2.0, 0.125 / quarter);
}

// tanh |x| = e / (e + 2), for e = exp(2 |x|) - 1 found with no cancellation.
Lockstep Tanh(const Lockstep& x) {
  const Lockstep size = AtMost(kSaturation / 2, Abs(x));
  const auto [n, fraction] = SplitExponential(size + size);
  const Lockstep scale = ToExponent(n + FormatOf(x).biased_shifter());
  const Lockstep e = Fma(fraction, scale, scale - 1.0);
  return CopySign(e / (e + 2.0), x);
}

Lockstep Log(const Lockstep& x) {
  const auto [n, f] = SplitLogarithm(x);
  return WithLimitsOfLog(x, PlusLn2Times(n, LogNearOne(f)));
}

Lockstep Log2(const Lockstep& x) {
  const auto [n, f] = SplitLogarithm(x);
  return WithLimitsOfLog(x, Fma(LogNearOne(f), std::numbers::log2e, n));
}

Lockstep Log10(const Lockstep& x) {
  const auto [n, f] = SplitLogarithm(x);
  const Wide<double> of_two = Fit(kLog10Of2, x);
  const Lockstep rest =
      Fma(LogNearOne(f), std::numbers::log10e, n * of_two.low);
  return WithLimitsOfLog(x, Fma(n, of_two.high, rest));
}

// What 1 + x loses to rounding is added back to first order.
Lockstep Log1p(const Lockstep& x) {
  const Lockstep u = x + 1.0;
  const Lockstep lost = (x - (u - 1.0)) / u;
  const auto [n, f] = SplitLogarithm(u);
  const Lockstep log = PlusLn2Times(n, LogNearOne(f) + lost);
  return CopySign(WithLimitsOfLog(u, log), x);
}

Wide<Lockstep> WideLog(const Lockstep& x) {
  const auto [n, f] = SplitLogarithm(x);
  const Lockstep reciprocal = 1.0 / (f + 2.0);
  const Lockstep high = f * reciprocal;
  const Wide<Lockstep> s = {high,
                            Fma(-high, f, Fma(high, -2.0, f)) * reciprocal};
  const Wide<Lockstep> square = Times(s, s);
  const Wide<double> two_thirds = Fit(kTwoThirds, x);
  const Lockstep tail =
      square.high * Polynomial(FormatOf(x).wide_log_polynomial, square.high);
  const Lockstep sum = tail + two_thirds.high;
  const Wide<Lockstep> series = {
      sum, (two_thirds.high - sum + tail) + two_thirds.low};
  return Plus(Times(n, Fit(kLn2, x)), Plus({s.high + s.high, s.low + s.low},
                                           Times(Times(square, s), series)));
}

Lockstep Pow(const Lockstep& x, const Lockstep& y) {
  const Lockstep size = Abs(x);
  const auto [high, low] = WideLog(size);
  const Wide<Lockstep> log = {WithLimitsOfLog(size, high), low};
  const Lockstep power =
      Where(Equal(y, 0.0) | Equal(size, 1.0), 1.0, ExpOfWide(Times(y, log)));
  const Lockstep half = y * 0.5;
  const Lockstep whole = Equal(Trunc(y), y);
  const Lockstep odd = whole & Unequal(Trunc(half), half);
  const Lockstep no_root = (x < 0.0) & (size < INFINITY);
  return Where(whole, Where(odd, CopySign(power, x), power),
               Where(no_root, NAN, power));
}

Lockstep Logb(const Lockstep& x) {
  const auto [n, f] = SplitLogarithm(Abs(x));
  return WithLimitsOfLog(Abs(x), Where(f < 0.0, n - 1.0, n));
}

}  // namespace yolk::codegen::lockstep
