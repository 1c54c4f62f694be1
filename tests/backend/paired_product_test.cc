#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::Tensor;
using plan::Terms;
using testing::HasSubstr;
using testing::Not;

ir::Program Lower(const std::string& text) {
  return frontend::LowerText(text).value();
}

std::string PlanText(const std::string& text, const plan::Target& target,
                     Terms terms = Terms::kMayPair) {
  return ToString(MakePlan(Lower(text), target, terms));
}

TEST(PairingTest, IsPlannedOnlyWhereItIsAllowedAndPays) {
  const auto plan = [](const char* cpu, const char* a, const char* b,
                       Terms terms = Terms::kMayPair) {
    return PlanText(
        absl::Substitute("def main(a<$0>, b<$1>) { return a @ b; }", a, b),
        {plan::Cpu::Named(cpu).value()}, terms);
  };
  const auto pairs = HasSubstr("pairs terms");
  EXPECT_THAT(plan("znver5", "500,400", "400,300"), pairs);
  EXPECT_THAT(plan("znver5", "500,400", "400,300", Terms::kAsWritten),
              Not(pairs));
  EXPECT_THAT(plan("sapphirerapids", "500,400", "400,300"), Not(pairs));
  EXPECT_THAT(plan("znver5", "f32: 500,400", "f32: 400,300"), Not(pairs));
  EXPECT_THAT(plan("znver5", "i64: 500,400", "i64: 400,300"), Not(pairs));
  EXPECT_THAT(plan("znver5", "16,400", "400,300"), Not(pairs));
  EXPECT_THAT(plan("znver5", "500,63", "63,300"), Not(pairs));
  EXPECT_THAT(plan("znver5", "500,400", "400,16"), Not(pairs));
}

// Runs on a Zen 5 with small caches, so that small products have several
// blocks.
class PairedProductTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::vector<plan::Cpu> cpus = RunnableCpus();
    const auto wide = std::ranges::find(cpus, 64, &plan::Cpu::vector_bytes);
    if (wide == cpus.end()) GTEST_SKIP() << "no vectors of 512 bits";
    cpu_ = *wide;
    cpu_.adds_beside_multiplies = true;
    cpu_.multiply_adds_per_cycle = 2;
    cpu_.l3_bytes_per_cycle = 28;
    cpu_.l1_bytes = 12 << 10;
    cpu_.l2_bytes = 256 << 10;
    cpu_.l3_bytes = 32 << 20;
    cpu_.dispatch_cycles = 10;
  }

  Tensor Run(const std::string& text, const std::vector<Tensor>& inputs,
             Terms terms = Terms::kMayPair) const {
    EXPECT_THAT(PlanText(text, {cpu_}), HasSubstr("pairs terms"));
    return RunCompiled(Lower(text), {cpu_}, inputs, terms).value()[0];
  }

  plan::Cpu cpu_;
};

TEST_F(PairedProductTest, AgreesWithTheInterpreter) {
  const struct {
    const char* name;
    const char* text;
  } kCases[] = {
      {"edges on every axis",
       "def main(a<251,167>, b<167,339>) { return a @ b; }"},
      {"an epilogue",
       "def main(a<256,91>, b<91,160>, c<160>) { return exp(a @ b / 99) + c; "
       "}"},
      {"computed and transposed factors",
       "def main(a<170,260>, b<290,170>) { return transpose(2 * a) @ "
       "transpose(b + 1); }"},
      {"batches", "def main(a<2,260,80>, b<2,80,130>) { return a @ b; }"},
      {"rows on two axes",
       "def main(a<130,3,80>, b<80,130>) { return transpose(a, [1,0,2]) @ b; "
       "}"},
      {"reversed slices",
       "def main(a<260,90>, b<90,170>) { return a[::-1, 3:] @ b[3:, ::-1]; }"},
      {"symmetric", "def main(a<170,333>) { return transpose(a) @ a; }"},
      {"one pack for both factors",
       "def main(a<400,155>) { var c = a + 1; return transpose(c) @ c; }"},
      {"rows past the last whole panel of that pack",
       "def main(a<1573,158>) { return transpose(a) @ a; }"},
  };
  for (const auto& c : kCases) {
    EXPECT_THAT(PlanText(c.text, {cpu_}), HasSubstr("pairs terms")) << c.name;
    for (const int threads : {1, 2}) {
      EXPECT_EQ(CompareWithInterpreter(Lower(c.text), {cpu_, threads},
                                       Terms::kMayPair),
                absl::OkStatus())
          << c.name;
    }
  }
}

TEST_F(PairedProductTest, AgreesWithTheInterpreterOnRandomShapes) {
  constexpr const char* kForms[] = {
      "def main(a<$0,$1>, b<$1,$2>) { return a @ b; }",
      "def main(a<$1,$0>, b<$2,$1>) { return transpose(b @ a) + 1; }",
      "def main(a<$3,$2>) { return transpose(a) @ a; }",
      "def main(a<$2,$3>) { var c = a + 1; return c @ transpose(c); }"};
  constexpr int kTrials = 16;
  std::mt19937 random(1);
  int paired = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const int m = 300 + random() % 150;
    const int k = 64 + random() % 100;
    const int n = 140 + random() % 40;
    const std::string text =
        absl::Substitute(kForms[trial % std::size(kForms)], m, k, n, 7 * k);
    const plan::Target target{cpu_, 1 + trial % 3};
    paired += absl::StrContains(PlanText(text, target), "pairs terms");
    EXPECT_EQ(CompareWithInterpreter(Lower(text), target, Terms::kMayPair),
              absl::OkStatus());
  }
  EXPECT_GE(paired, kTrials / 2);
}

constexpr int kLines = 208;
constexpr int kTerms = 89;
constexpr char kProduct[] =
    "def main(a<208,89>, b<208,89>) { return a @ transpose(b); }";

// Gives an element from its place, and a number from the normal distribution.
using Element = std::function<double(int line, int term, double normal)>;

Tensor Factor(const Element& element, int seed, int lines = kLines) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(int64_t{lines} * kTerms);
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] = element(i / kTerms, i % kTerms, normal(random));
  }
  return Tensor::Of({ir::DType::kF64, {lines, kTerms}}, values);
}

double Normal(int, int, double x) { return x; }

using Wide = long double;  // NOLINT(google-runtime-float)

// The largest error of an element, over eps times the magnitudes of its terms.
double WorstError(const Tensor& a, const Tensor& b, const Tensor& product) {
  const auto* x = static_cast<const double*>(a.data());
  const auto* y = static_cast<const double*>(b.data());
  double worst = 0;
  for (int i = 0; i < kLines * kLines; ++i) {
    Wide sum = 0;
    Wide magnitude = std::numeric_limits<double>::min();
    for (int k = 0; k < kTerms; ++k) {
      const Wide term = static_cast<Wide>(x[i / kLines * kTerms + k]) *
                        y[i % kLines * kTerms + k];
      sum += term;
      magnitude += std::abs(term);
    }
    const double error = std::abs(product.Get(i) - sum) / magnitude;
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst / std::numeric_limits<double>::epsilon();
}

TEST_F(PairedProductTest, DenseDataIsPairedAndEveryElementKeepsItsDigits) {
  const struct {
    const char* name;
    Element element;
  } kCases[] = {
      {"normal", Normal},
      {"far from zero", [](int, int, double x) { return 1e6 + x; }},
      {"lines of any size",
       [](int line, int, double x) { return std::ldexp(x, 3 * line - 300); }},
      {"corrections that never cancel",
       [](int, int term, double x) { return (term % 6 == 4 ? -9 : 9) + x; }},
  };
  for (const auto& c : kCases) {
    const Tensor a = Factor(c.element, 1);
    for (const Tensor& b : {Factor(c.element, 2), Factor(Normal, 3)}) {
      const Tensor paired = Run(kProduct, {a, b});
      EXPECT_FALSE(paired == Run(kProduct, {a, b}, Terms::kAsWritten))
          << c.name;
      EXPECT_LT(WorstError(a, b, paired), 12) << c.name;
    }
  }
}

TEST_F(PairedProductTest, OtherDataIsTakenAsWrittenFromWhereItStarts) {
  const struct {
    const char* name;
    Element element;
  } kCases[] = {
      {"zeros", [](int, int, double) { return 0.0; }},
      {"a single one",
       [](int i, int k, double) { return 1.0 * (i % 89 == k); }},
      {"one half empty",
       [](int i, int k, double x) { return (i + k) % 2 == 0 ? x : 0; }},
      {"one large element",
       [](int i, int k, double x) { return i % 89 == k ? 1e8 : x; }},
      {"too small to square", [](int, int, double x) { return 1e-170 * x; }},
      {"huge", [](int, int, double x) { return 1e140 * x; }},
  };
  const Tensor dense = Factor(Normal, 1);
  for (const auto& c : kCases) {
    const Tensor unfit = Factor(c.element, 2);
    const Tensor late =
        Factor([&](int i, int k,
                   double x) { return i > 100 ? c.element(i, k, x) : x; },
               3);
    for (const std::vector<Tensor>& ab :
         {std::vector{unfit, dense}, {dense, unfit}}) {
      EXPECT_TRUE(Run(kProduct, ab) == Run(kProduct, ab, Terms::kAsWritten))
          << c.name;
    }
    EXPECT_LT(WorstError(late, dense, Run(kProduct, {late, dense})), 12)
        << c.name;
  }
}

TEST_F(PairedProductTest, NanAndInfinityReachOnlyTheirOwnLine) {
  for (const double special : {NAN, INFINITY}) {
    const Tensor a = Factor(
        [&](int i, int k, double x) { return i == 77 && k == 6 ? special : x; },
        1);
    const Tensor product = Run(kProduct, {a, Factor(Normal, 2)});
    for (int i = 0; i < product.size(); ++i) {
      ASSERT_EQ(std::fpclassify(product.Get(i)),
                i / kLines == 77 ? std::fpclassify(special) : FP_NORMAL);
    }
  }
}

TEST_F(PairedProductTest, WholeNumbersOfTwentyBitsStayExact) {
  const Tensor large = Factor(
      [](int, int, double x) { return std::round(0x1p20 * std::tanh(x)); }, 1);
  const Tensor signs =
      Factor([](int, int, double x) { return std::copysign(1, x); }, 2);
  for (const Tensor& b : {large, signs}) {
    EXPECT_EQ(WorstError(large, b, Run(kProduct, {large, b})), 0);
  }
}

TEST_F(PairedProductTest, AGramMatrixIsExactlySymmetric) {
  constexpr int kOrder = 640;
  // With the larger cache, both factors have the same panels.
  for (const int64_t l2_bytes : {256 << 10, 1 << 20}) {
    cpu_.l2_bytes = l2_bytes;
    for (const int empty_line : {-1, 13, 390}) {
      const Tensor a =
          Factor([&](int i, int, double x) { return i == empty_line ? 0 : x; },
                 1, kOrder);
      const Tensor gram =
          Run("def main(a<640,89>) { return a @ transpose(a); }", {a});
      for (int i = 0; i < gram.size(); ++i) {
        ASSERT_EQ(gram.Get(i), gram.Get(i % kOrder * kOrder + i / kOrder));
      }
    }
  }
}

}  // namespace
}  // namespace yolk::backend_testing
