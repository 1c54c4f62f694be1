#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "backend/plan/target.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "ir/interpreter.h"
#include "ir/program.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::DType;
using ir::Tensor;
using plan::Cpu;

// NOLINTNEXTLINE(google-runtime-float): it only has to be wider than double.
using Exact = long double;

// In units in the last place of `want`.
double Error(double got, Exact want, DType dtype) {
  const bool f32 = dtype == DType::kF32;
  const double rounded =
      f32 ? static_cast<float>(want) : static_cast<double>(want);
  if (std::isnan(rounded)) return std::isnan(got) ? 0 : INFINITY;
  if (std::signbit(got) != std::signbit(rounded)) return INFINITY;
  if (got == rounded) return 0;
  const int exponent = std::max(std::ilogb(rounded), f32 ? -126 : -1022);
  return std::abs(got - want) /
         std::ldexp(Exact{1}, exponent - (f32 ? 23 : 52));
}

constexpr double kSpecial[] = {
    0,      1,     2,     3,     0.5,  1.5,   INFINITY, NAN,    5e-324, 1e-310,
    1e-45,  1e-40, 709.7, 709.8, 745,  88.7,  88.8,     103,    1e300,  1e155,
    2e19,   1e103, 1e206, 1e26,  1023, 1074,  0.999999, 1.0001, 6,      10,
    10.125, 27,    27.5,  89.4,  90,   710.4, 711,      1e107,  1e160,  1e213};

// Each pair of special values, and then both signs of every magnitude that
// matters.
std::vector<Tensor> HardArguments(DType dtype) {
  std::vector<double> x, y;
  for (const double a : kSpecial) {
    for (const double b : kSpecial) {
      x.insert(x.end(), {a, a, -a, -a});
      y.insert(y.end(), {b, -b, b, -b});
    }
  }
  std::mt19937_64 random(1);
  const auto draw = [&] {
    const int exponent = 10 - static_cast<int>(random() % 24);
    const double size = std::ldexp(1 + 0x1p-52 * (random() >> 12), exponent);
    return random() % 3 == 0 ? -size : size;
  };
  while (x.size() < 8001) {
    x.push_back(draw());
    y.push_back(draw());
  }
  const ir::Type type = {dtype, {std::ssize(x)}};
  return {Tensor::Of(type, x), Tensor::Of(type, y)};
}

// A function of x and y, which is a constant if one is given.
struct Case {
  std::string name;
  Exact (*exact)(Exact, Exact);
  double max_error = 4;
  std::optional<double> constant;
  // Where libm is itself further off, its result will do.
  double (*libm)(double) = nullptr;
};

void Check(const std::vector<Case>& cases, const std::vector<Tensor>& inputs) {
  const ir::Type& type = inputs[0].type();
  ir::Builder b;
  const ir::ValueId x = b.AddParameter({"x", type}).value();
  const ir::ValueId y = b.AddParameter({"y", type}).value();
  std::vector<ir::ValueId> outputs;
  for (const Case& c : cases) {
    const ir::Function function = *ir::FindFunction(c.name);
    ir::ValueIds operands = {x, y};
    if (c.constant) {
      const ir::Constant scalar{Tensor::Scalar(type.dtype, *c.constant)};
      operands[1] = b.Emit(ir::Broadcast{type.shape, {}}, {b.Emit(scalar, {})});
    }
    operands.resize(ir::Info(function).arity);
    outputs.push_back(b.Emit(ir::Elementwise{function}, operands));
  }
  const ir::Program program = b.Finish(outputs);
  for (const Cpu& cpu : RunnableCpus()) {
    // Without fused multiply-adds, libm has the last word.
    if (cases[0].max_error == 0 && cpu.vector_bytes < 32) continue;
    const std::vector<Tensor> got = RunCompiled(program, {cpu}, inputs).value();
    for (size_t f = 0; f < cases.size(); ++f) {
      const Case& c = cases[f];
      for (int64_t i = 0; i < type.elements(); ++i) {
        const double p = inputs[0].Get(i);
        const double q = c.constant.value_or(inputs[1].Get(i));
        if (Error(got[f].Get(i), c.exact(p, q), type.dtype) <= c.max_error)
          continue;
        if (c.libm && Error(got[f].Get(i), c.libm(p), type.dtype) == 0)
          continue;
        ADD_FAILURE() << c.name << "(" << p << ", " << q << ") is "
                      << got[f].Get(i) << " in " << Name(type.dtype) << " on "
                      << cpu.name << ", off by "
                      << Error(got[f].Get(i), c.exact(p, q), type.dtype);
        break;
      }
    }
  }
}

#define YOLK_OF_X(f) #f, [](Exact x, Exact) { return f##l(x); }
#define YOLK_OF_XY(f) #f, [](Exact x, Exact y) { return f##l(x, y); }

TEST(FunctionsTest, AreWithinFourUlp) {
  std::vector<Case> cases = {
      {YOLK_OF_X(exp)},      {YOLK_OF_X(exp2)},     {YOLK_OF_X(exp10)},
      {YOLK_OF_X(expm1)},    {YOLK_OF_X(log)},      {YOLK_OF_X(log2)},
      {YOLK_OF_X(log10)},    {YOLK_OF_X(log1p)},    {YOLK_OF_X(sin)},
      {YOLK_OF_X(cos)},      {YOLK_OF_X(tan)},      {YOLK_OF_X(sinh)},
      {YOLK_OF_X(cosh)},     {YOLK_OF_X(tanh)},     {YOLK_OF_X(asin)},
      {YOLK_OF_X(acos)},     {YOLK_OF_X(atan)},     {YOLK_OF_X(asinh)},
      {YOLK_OF_X(acosh)},    {YOLK_OF_X(atanh)},    {YOLK_OF_X(cbrt)},
      {YOLK_OF_X(erf)},      {YOLK_OF_X(erfc)},     {YOLK_OF_XY(atan2)},
      {YOLK_OF_XY(hypot)},   {YOLK_OF_XY(pow)},     {YOLK_OF_XY(fdim)},
      {YOLK_OF_X(round), 0}, {YOLK_OF_XY(fmod), 0}, {YOLK_OF_XY(remainder), 0},
      {YOLK_OF_X(logb), 0}};
  for (int halves = -11; halves <= 11; ++halves) {
    cases.push_back({YOLK_OF_XY(pow), 4, halves / 2.0});
  }
  Check(cases, HardArguments(DType::kF32));
  Check(cases, HardArguments(DType::kF64));
}

#define YOLK_OR_LIBM(f) {YOLK_OF_X(f), 4, std::nullopt, ::f}

// Both sides of every pole, change of formula and zero, at every distance.
std::vector<Tensor> ArgumentsNearSeams(DType dtype) {
  constexpr double kSeams[] = {
      0, 0.5, 1, 1.5, 2, 3, 7.5, 8, 35, 170, 171.62, 172, 178, 184, 0x1p45,
      // Zeros of J0, J1, Y0 and Y1, and with a minus sign of lgamma.
      2.404825557695773, 313.3742660775278, 3.8317059702075125,
      0.8935769662791675, 3.957678419314858, 2.197141326031017,
      2.4570247382208006, 2.7476826467274127, 3.14358088834998};
  std::vector<double> x;
  for (const double seam : kSeams) {
    for (int i = 0; i < 68; ++i) {
      const double step = std::pow(1.7, -i);
      for (const double near : {seam, seam + step, seam - step})
        x.insert(x.end(), {near, -near});
    }
  }
  for (int i = 0; i < 1400; ++i) {
    const double large = i < 1300 ? std::pow(1.03, i) : std::pow(1e3, i - 1300);
    x.insert(x.end(), {large, -large, 1 / large});
  }
  const Tensor both = Tensor::Of({dtype, {std::ssize(x)}}, x);
  return {both, both};
}

TEST(FunctionsTest, GammaAndBesselAreWithinFourUlpOrLibms) {
  const std::vector<Case> cases = {YOLK_OR_LIBM(tgamma), YOLK_OR_LIBM(lgamma),
                                   YOLK_OR_LIBM(j0),     YOLK_OR_LIBM(j1),
                                   YOLK_OR_LIBM(y0),     YOLK_OR_LIBM(y1)};
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    Check(cases, HardArguments(dtype));
    Check(cases, ArgumentsNearSeams(dtype));
  }
}

TEST(FunctionsTest, NextAfterIsExact) {
  const auto next = [](Exact x, Exact y) -> Exact {
    return std::nextafter(static_cast<double>(x), static_cast<double>(y));
  };
  // A bound above zero has every CPU tried.
  Check({{"nextafter", next, 0.1}}, HardArguments(DType::kF64));
}

// Quotients that are whole or halfway, and their neighbours, of every size.
TEST(FunctionsTest, RemaindersAreExactAtTies) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const double ulp = dtype == DType::kF32 ? 0x1p-23 : 0x1p-52;
    std::vector<double> x, y;
    for (const double divisor : {1.0, 3.0, 0.1, -7e-42, 1e-310, 3e38, 1e308}) {
      for (int64_t halves = 1; halves >> 56 == 0; halves += 1 + halves / 3) {
        for (const double nudge : {1.0, 1 + ulp, 1 - ulp, -1.0}) {
          x.push_back(0.5 * halves * divisor * nudge);
          y.push_back(divisor);
        }
      }
    }
    const ir::Type type = {dtype, {std::ssize(x)}};
    Check({{YOLK_OF_XY(fmod), 0}, {YOLK_OF_XY(remainder), 0}},
          {Tensor::Of(type, x), Tensor::Of(type, y)});
  }
}

TEST(FunctionsTest, AreExactWhereUsersExpectIt) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const double limit = dtype == DType::kF32 ? 0x1p24 : 0x1p53;
    std::map<std::string, std::vector<double>> of;
    for (int base = 2; base < 100; ++base) {
      for (int n = 0; std::pow(base, n) < limit; ++n) {
        of["base"].push_back(base);
        of["n"].push_back(n);
        of["power of two"].push_back(std::ldexp(1, n - base));
        of["small"].push_back(n % 11);
        of["power of ten"].push_back(std::pow(10, n % 11));
        of["count"].push_back(1 + base % (dtype == DType::kF32 ? 14 : 23));
        of["cube"].push_back(base * base * base);
        of["short side"].push_back(2 * base + 1);
        of["long side"].push_back(2 * base * (base + 1));
      }
    }
    const auto check = [&](const Case& c, const char* x, const char* y = "n") {
      const ir::Type type = {dtype, {std::ssize(of[x])}};
      Check({c}, {Tensor::Of(type, of[x]), Tensor::Of(type, of[y])});
    };
    check({YOLK_OF_XY(pow), 0}, "base");
    check({YOLK_OF_X(exp2), 0}, "n");
    check({YOLK_OF_X(exp10), 0}, "small");
    check({YOLK_OF_X(log2), 0}, "power of two");
    check({YOLK_OF_X(log10), 0}, "power of ten");
    check({YOLK_OF_X(tgamma), 0}, "count");
    check({YOLK_OF_X(cbrt), 0}, "cube");
    check({YOLK_OF_XY(hypot), 0}, "short side", "long side");
  }
}

// Every pair of numbers that are near a power of two. Whole vectors of them are
// small enough to be divided as floats, and others are not.
std::vector<Tensor> HardIntegers(DType dtype) {
  std::vector<int64_t> numbers, x, y;
  for (const int bits : {0, 1, 3, 7, 8, 15, 16, 24, 31, 32, 50, 51, 53, 63}) {
    for (const uint64_t near : {0, 1, 2}) {
      const uint64_t number = (uint64_t{1} << bits) + near - 1;
      numbers.push_back(number);
      numbers.push_back(-number);
    }
  }
  // The small ones then lie together, whether or not the type is signed.
  std::ranges::sort(numbers);
  for (const int64_t a : numbers) {
    x.insert(x.end(), numbers.size(), a);
    y.insert(y.end(), numbers.begin(), numbers.end());
  }
  const ir::Type type = {dtype, {std::ssize(x)}};
  return {Tensor::OfIntegers(type, x), Tensor::OfIntegers(type, y)};
}

TEST(FunctionsTest, IntegerQuotientsAndPowersAreTheInterpreters) {
  using enum ir::Function;
  for (const DType dtype :
       {DType::kI8, DType::kI16, DType::kI32, DType::kI64, DType::kU8,
        DType::kU16, DType::kU32, DType::kU64}) {
    const std::vector<Tensor> inputs = HardIntegers(dtype);
    ir::Builder b;
    const ir::ValueId x = b.AddParameter({"x", inputs[0].type()}).value();
    const ir::ValueId y = b.AddParameter({"y", inputs[1].type()}).value();
    const ir::Program program =
        b.Finish({b.Emit(ir::Elementwise{kFloorDivide}, {x, y}),
                  b.Emit(ir::Elementwise{kModulo}, {x, y}),
                  b.Emit(ir::Elementwise{kIntegerPower}, {x, y})});
    const std::vector<Tensor> want = ir::Interpret(program, inputs).value();
    for (const Cpu& cpu : RunnableCpus()) {
      const std::vector<Tensor> got =
          RunCompiled(program, {cpu}, inputs).value();
      for (size_t f = 0; f < want.size(); ++f) {
        for (int64_t i = 0; i < want[f].size(); ++i) {
          ASSERT_EQ(got[f].GetInteger(i), want[f].GetInteger(i))
              << "result " << f << " of " << inputs[0].GetInteger(i) << " and "
              << inputs[1].GetInteger(i) << " in " << Name(dtype) << " on "
              << cpu.name;
        }
      }
    }
  }
}

// Mostly near 2^exponent, some with the mantissas that are hardest to round.
double HardOperand(int exponent, std::mt19937_64& random) {
  constexpr double kSpecial[] = {0.0, 0.0,    0.0,    INFINITY,
                                 NAN, 5e-324, 1e-300, 1.7e308};
  const double ulps = 0x1p-52 * (random() % 4);
  const double mantissas[] = {1 + ulps, 2 - ulps,
                              1 + 0x1p-52 * (random() >> 12)};
  const double size = random() % 64 == 0
                          ? kSpecial[random() % std::size(kSpecial)]
                          : std::ldexp(mantissas[random() % 3], exponent);
  return random() % 4 == 0 ? -size : size;
}

TEST(FunctionsTest, SharingADivisorChangesNoBit) {
  constexpr int kExponents[] = {0,   0,   0,     3,     -499, -501,
                                499, 501, -1000, -1040, 1022};
  constexpr int64_t kRows = 3000, kColumns = 70;
  std::mt19937_64 random(1);
  const auto exponent = [&] {
    return kExponents[random() % std::size(kExponents)];
  };
  std::vector<double> dividends, divisors;
  for (int row = 0; row < kRows; ++row) {
    divisors.push_back(HardOperand(exponent(), random));
    const int of_row = exponent();
    for (int i = 0; i < kColumns; ++i)
      dividends.push_back(HardOperand(of_row, random));
  }
  const ir::Program program =
      frontend::LowerText("def main(x<3000,70>, d<3000,1>) { return x / d; }")
          .value();
  for (const Cpu& cpu : RunnableCpus()) {
    const Tensor got =
        RunCompiled(program, {cpu},
                    {Tensor::Of({DType::kF64, {kRows, kColumns}}, dividends),
                     Tensor::Of({DType::kF64, {kRows, 1}}, divisors)})
            .value()[0];
    for (int64_t i = 0; i < got.size(); ++i) {
      const double divisor = divisors[i / kColumns];
      ASSERT_EQ(Error(got.Get(i), dividends[i] / divisor, DType::kF64), 0)
          << dividends[i] << " / " << divisor << " on " << cpu.name;
    }
  }
}

}  // namespace
}  // namespace yolk::backend_testing
