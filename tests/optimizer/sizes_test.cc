// Programs with symbols get the same algebra, and are right at every size.

#include "ir/sizes.h"

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "optimizer/explain/explain.h"
#include "optimizer/guard/guards.h"
#include "optimizer/passes/passes.h"
#include "optimizer/procedure.h"
#include "rules/check/sizes.h"
#include "rules/rule.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

using ::testing::HasSubstr;

// In the programs below, 90, 70 and 6 stand for these.
ir::Symbol N() { return {.id = 0, .typical = 90, .name = "n"}; }
ir::Symbol M() { return {.id = 1, .typical = 70, .name = "m"}; }
ir::Symbol K() { return {.id = 2, .typical = 6, .name = "k"}; }

ir::Sizes At(int64_t n, int64_t m, int64_t k) {
  return {{N(), n}, {M(), m}, {K(), k}};
}

ir::Program Open(absl::string_view parameters, absl::string_view body) {
  const ir::Extent n(N());
  const ir::Extent m(M());
  const ir::Extent k(K());
  return rules::Generalized(Main(parameters, body),
                            {n, m, k, n + m, n * k, m * k, 4 * n, n + 1})
      .value();
}

testing::AssertionResult AgreeAtAllSizes(const ir::Program& a,
                                         const ir::Program& b) {
  for (const ir::Sizes& sizes : {At(0, 0, 0), At(1, 1, 1), At(0, 3, 2),
                                 At(3, 0, 1), At(5, 1, 0), At(2, 3, 7)}) {
    testing::AssertionResult agree =
        Agree(ir::WithSizes(a, sizes).value(), ir::WithSizes(b, sizes).value());
    if (!agree) return agree << "with " << rules::Describe(sizes);
  }
  return testing::AssertionSuccess();
}

double PredictedAtTypicalSizes(const ir::Program& program) {
  const ir::Program typical = ir::WithSizes(program, At(90, 70, 6)).value();
  return plan::Predict(plan::MakePlan(typical, FixedOptions().target)).seconds;
}

TEST(SizesTest, FindsWhatItFindsForConstants) {
  const struct {
    const char* name;
    const char* parameters;
    const char* body;
  } kCases[] = {
      {"a chain", "A<90,70>, B<70,90>, v<90>", "return A @ B @ A @ B @ v;"},
      {"a low-rank update", "x<90>, W<90,70>, A<90,6>, B<6,70>",
       "return x @ (W + 2 * A @ B);"},
      {"a sum of repeats", "X<90,70>, W<70,70>, b<70>",
       "return sum(X @ W + b, [0]);"},
      {"parts of products", "A<90,90>, B<90,90>",
       "return diag(A @ B), trace(B @ B);"},
      {"a Kronecker product", "A<90,70>, B<6,6>, x<420>",
       "return reshape(A[:, None, :, None] * B[:, None], [540,420]) @ x;"},
      {"split heads", "q<4,1,90>, c<70,48>, U<48,360>",
       "return q @ transpose(reshape(c @ U, [70,4,90]), [1,2,0]);"},
      {"a block diagonal", "A<90,90>, B<70,70>, X<160,64>",
       "var Z = broadcast(0, [90,70]); return concat({concat({A, Z}, 1), "
       "concat({transpose(Z), B}, 1)}, 0) @ X;"},
      {"one piece of a product", "A<90,64>, B<70,64>, W<64,64>",
       "return tanh(concat({A, B}, 0) @ W)[90:];"},
      {"a column at a time", "A<90,360>, B<360,4>",
       "return stack({A @ B[:, 0], A @ B[:, 1], A @ B[:, 2], A @ B[:, 3]}, "
       "1);"},
      {"an inverse", "A<90,90>, b<90>", "return inv(A + 9 * eye(90)) @ b;"},
      {"Woodbury's identity", "W<90,6>, d<90>, x<90>",
       "var C = W @ transpose(W) + diag(d); return solve(C, x), slogdet(C);"},
      {"a Kronecker determinant", "A<90,90>, B<6,6>",
       "var K = (A - 2 * eye(90))[:, None, :, None] * (B - eye(6))[:, None]; "
       "return slogdet(reshape(K, [540,540]));"},
  };
  for (const auto& [name, parameters, body] : kCases) {
    const ir::Program written = Open(parameters, body);
    const ir::Program best = Best(written);
    SCOPED_TRACE(absl::StrCat(name, "\n", ir::ToToy(best)));
    EXPECT_TRUE(AgreeAtAllSizes(written, best));
    EXPECT_TRUE(AgreeAtAllSizes(
        written, Best(written, FixedOptions(Strategy::kGreedy))));
    EXPECT_LE(PredictedAtTypicalSizes(best),
              1.25 * PredictedAtTypicalSizes(Best(Main(parameters, body))));
  }
}

// With no rows, each mean is NaN and each sum around one is zero.
TEST(SizesTest, ASumOfNoTermsStaysZero) {
  for (const char* body :
       {"return sum(X - mean(X, [0]), [0]);",
        "return sum(broadcast(mean(X, [0]), [90,70]), [0]) @ W;",
        "return transpose(X / sum(X * X, [0])) @ X @ sum(W, [0]);",
        "return broadcast(mean(X, [0])[:, None], [70,90]) @ X;",
        "return sum(X / sum(X * X, [0]), [0]);"}) {
    const ir::Program written = Open("X<90,70>, W<70,70>", body);
    EXPECT_TRUE(AgreeAtAllSizes(written, Best(written))) << body;
  }
}

TEST(SizesTest, FoldsNothingThatDependsOnASize) {
  for (const char* body :
       {"return sum(arange(6));", "return sum(broadcast(2, [6]));",
        "return broadcast([1, 2], [6,2]) * 3;"}) {
    const ir::Program written = Open("", body);
    EXPECT_TRUE(AgreeAtAllSizes(written, FoldConstants(written))) << body;
  }
}

TEST(SizesTest, NarrowsOnlyWhereThatHoldsInEveryCall) {
  const auto joins_left = [](absl::string_view window) {
    return CountOf<ir::Join>(NarrowToWindows(
        Open("x<91>, y<70>",
             absl::StrCat("return concat({x, y}, 0)[", window, "];"))));
  };
  EXPECT_EQ(joins_left(":90"), 0);
  EXPECT_EQ(joins_left("91:"), 0);
  EXPECT_EQ(joins_left(":70"), 1);
}

TEST(SizesTest, ABlockIsSearchedUnlessItsTypicalSizesAreTiny) {
  EXPECT_FALSE(IsWorthSearching(Open("A<6,6>", "return A @ A;"), {}));
  EXPECT_TRUE(IsWorthSearching(Open("A<90,6>", "return A * A;"), {}));
}

TEST(SizesTest, ExplainsAtTypicalSizes) {
  const std::string text =
      Explain(Open("A<90,70>, B<70,90>, v<90>", "return A @ B @ v;"),
              FixedOptions())
          .value();
  EXPECT_THAT(text, HasSubstr("A @ (B @ v)"));
  EXPECT_THAT(text, HasSubstr("at n = 90, m = 70"));
}

TEST(SizesTest, AUsersConditionHoldsOnlyIfItIsSure) {
  const struct {
    const char* condition;
    bool applies;
  } kCases[] = {
      {"(< 0 (size ?x))", true},
      {"(< 1 (size ?x))", false},
      {"(not (= (size ?x) 0))", true},
      {"(not (= (size ?x) 1))", false},
      {"(not (same (shape ?x) [5]))", false},
      {"(not (same (shape ?x) [5 5]))", true},
      {"(is-sorted (shape ?x))", false},
      {"(< 50 (typical (size ?x)))", true},
  };
  const ir::Program written = Open("x<91>", "return log(exp(x));");
  for (const auto& [condition, applies] : kCases) {
    Options options = FixedOptions();
    const std::string rule = absl::StrCat(
        "(rule r :class regrouping (log (exp ?x)) ?x :when ", condition, ")");
    options.rules =
        options.rules.WithFile(*Source::Decode("my.rules", rule)).value();
    EXPECT_EQ(Best(written, options) != written, applies) << condition;
  }
}

TEST(SizesTest, AFunctionOfConstantsIsNotGivenSymbols) {
  const auto applies = [](rules::Callable rewrite, const ir::Program& written) {
    Options options = FixedOptions();
    options.rules = options.rules
                        .WithRule({.name = "r",
                                   .pattern = "(log (reshape (exp ?x) ?shape))",
                                   .rewrite = std::move(rewrite)})
                        .value();
    return CountOf<ir::Elementwise>(Best(written, options)) == 0;
  };
  const auto of_dims = [](const rules::Term& x, const ir::Dims& shape) {
    return Reshape(x, shape);
  };
  constexpr char kBody[] = "return log(reshape(exp(x), [90,4]));";
  EXPECT_TRUE(applies(of_dims, Main("x<360>", kBody)));
  EXPECT_FALSE(applies(of_dims, Open("x<360>", kBody)));
  EXPECT_TRUE(applies(rules::Reshape, Open("x<360>", kBody)));
}

// Gives an element of an input, from a normal number.
using Fill = std::function<double(int input, double normal)>;

double Normal(int, double normal) { return normal; }

// With so many `seconds` to a call, nothing is sampled.
guard::Guarded Guard(const ir::Program& written, const ir::Program& regrouped,
                     double seconds = 1) {
  return guard::AddGuards(regrouped, guard::Baseline(regrouped, {&written}),
                          seconds)
      .value();
}

bool Holds(const guard::Guarded& guarded, const ir::Sizes& sizes,
           const Fill& fill) {
  const ir::Program program = ir::WithSizes(guarded.program, sizes).value();
  std::mt19937 random(1);
  std::normal_distribution normal;
  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : program.parameters) {
    std::vector<double> values(parameter.type.elements());
    for (double& value : values) value = fill(inputs.size(), normal(random));
    inputs.push_back(ir::Tensor::Of(parameter.type, values));
  }
  const auto outputs = ir::Interpret(program, inputs);
  if (!outputs.ok()) return false;
  std::vector<YolkReading> readings;
  for (const ir::Tensor& reading :
       absl::MakeSpan(*outputs).last(guarded.verdict.num_readings)) {
    readings.push_back({.f64 = reading.Get(0)});
  }
  return guarded.verdict.Holds(readings);
}

// The rows of A sum to zero, so an offset in B adds only to the error.
TEST(SizesTest, GuardsCountTheTermsOfTheCall) {
  constexpr char kParameters[] = "X<90,70>, B<70,6>, v<6>";

  const auto open = [&](absl::string_view result) {
    return Open(kParameters, absl::StrCat("var A = X - sum(X, [1], keepdims) / "
                                          "sum(X * 0 + 1, [1], keepdims); ",
                                          result));
  };
  const ir::Program written = open("return A @ B @ v;");
  const ir::Program regrouped = open("return A @ (B @ v);");
  const guard::Guarded general = Guard(written, regrouped);
  for (const ir::Sizes& sizes : {At(9, 4, 300), At(5, 900, 4), At(900, 5, 4)}) {
    const guard::Guarded exact =
        Guard(*ir::WithSizes(written, sizes), *ir::WithSizes(regrouped, sizes));
    int passes = 0;
    constexpr int kOffsets = 24;
    for (int i = 0; i < kOffsets; ++i) {
      const Fill fill = [&](int input, double x) {
        return input == 1 ? x + std::pow(1.3, i) : x;
      };
      const bool holds = Holds(exact, sizes, fill);
      EXPECT_EQ(Holds(general, sizes, fill), holds)
          << rules::Describe(sizes) << ", offset " << i;
      passes += holds;
    }
    EXPECT_GT(passes, 0);
    EXPECT_LT(passes, kOffsets);
  }
}

TEST(SizesTest, GuardsSampleAnAxisOfAnyLength) {
  constexpr char kParameters[] = "A<90,64>, B<64,70>, v<70>";
  const guard::Guarded guarded =
      Guard(Open(kParameters, "return A @ B @ v;"),
            Open(kParameters, "return A @ (B @ v);"), /*seconds=*/0);
  EXPECT_GT(CountOf<ir::Take>(guarded.program), 0);
  for (const int64_t n : {2, 5, 90, 701}) {
    EXPECT_TRUE(Holds(guarded, At(n, 9, 0), Normal)) << n;
    EXPECT_FALSE(Holds(guarded, At(n, 9, 0), [](int input, double x) {
      return x * (input == 0 ? 1e200 : 1e-200);
    })) << n;
  }
}

// As written, no NaN reaches an empty sum.
TEST(SizesTest, ACallWithAnEmptyAxisFallsBack) {
  const guard::Guarded guarded =
      Guard(Open("x<90>, s<>", "return sum(x * s), sum(x);"),
            Open("x<90>, s<>", "return sum(x) * s, sum(x);"));
  const Fill no_scale = [](int input, double x) {
    return input == 1 ? NAN : x;
  };
  EXPECT_TRUE(Holds(guarded, At(1, 0, 0), Normal));
  EXPECT_FALSE(Holds(guarded, At(0, 0, 0), no_scale));
}

TEST(SizesTest, TheSmallSideMustBeTheSmallerInTheCall) {
  constexpr char kParameters[] = "X<6,90>, y<6>";
  const guard::Guarded guarded = Guard(
      Open(kParameters, "return solve(transpose(X) @ X + 9 * eye(90), y @ X);"),
      Open(kParameters,
           "return solve(X @ transpose(X) + diag(broadcast(9, [6])), y) @ X;"));
  EXPECT_TRUE(Holds(guarded, At(40, 0, 5), Normal));
  EXPECT_FALSE(Holds(guarded, At(4, 0, 5), Normal));
}

}  // namespace
}  // namespace yolk::optimizer
