// Checked arithmetic, from source text to a call.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "driver/compile.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "optimizer/optimizer.h"

namespace yolk::driver {
namespace {

using optimizer::Math;
using optimizer::Strategy;

// Gives element `index` of input number `input`, from a normal number.
using Fill = std::function<double(int input, int64_t index, double normal)>;

double Normal(int, int64_t, double normal) { return normal; }

double OneInfinite(int, int64_t index, double normal) {
  return index == 5 ? INFINITY : normal;
}

// Normal data, but for the inputs that are given a scale or an offset.
Fill Scaled(const std::vector<double>& scales) {
  return [=](int input, int64_t, double x) { return x * scales[input]; };
}
Fill Shifted(const std::vector<double>& offsets) {
  return [=](int input, int64_t, double x) { return x + offsets[input]; };
}

std::vector<ir::Tensor> Inputs(const ir::Program& program, const Fill& fill) {
  std::mt19937 random(program.nodes.size());
  std::normal_distribution normal;
  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : program.parameters) {
    std::vector<double> values(parameter.type.elements());
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = fill(inputs.size(), i, normal(random));
    }
    inputs.push_back(ir::Tensor::Of(parameter.type, values));
  }
  return inputs;
}

// For one processor, so that every host sees the same plans.
Options With(Math math, Strategy strategy = Strategy::kEGraph,
             Engine engine = Engine::kJit) {
  return {.optimizer = {.strategy = strategy,
                        .target = {.cpu = plan::Cpu::Named("x86-64").value(),
                                   .threads = 1},
                        .math = math},
          .engine = engine,
          .cache = false};
}

ir::Program Main(absl::string_view parameters, absl::string_view result) {
  return frontend::LowerText(absl::StrCat("def main(", parameters,
                                          ") { return ", result, "; }"))
      .value();
}

constexpr absl::string_view kChain = "A<90,80>, B<80,70>, v<70>";
constexpr absl::string_view kGaps = "a<300,1>, b<4000>";

// For kGaps: `3 * a` and `b` have one offset.
Fill Close() { return Shifted({1e9, 3e9}); }

TEST(CheckedTest, FallsBackOnAwkwardDataAlone) {
  const struct {
    absl::string_view name;
    absl::string_view parameters;
    absl::string_view result;
    Fill awkward;
  } kCases[] = {
      {"a new product overflows", kChain, "A @ B @ v",
       Scaled({1e-200, 1e200, 1e200})},
      {"a new product underflows", kChain, "A @ B @ v",
       Scaled({1e200, 1e-200, 1e-200})},
      {"a function would hide the overflow", kChain, "tanh(A @ B @ v)",
       Scaled({1e-200, 1e200, 1e200})},
      {"a comparison would hide it", kChain, "A @ B @ v < 0",
       Scaled({1e-200, 1e200, 1e200})},
      {"a difference is opened", kGaps, "mean(a * 3 - b, [1])", Close()},
      {"it is opened under a join", kGaps,
       "concat({mean(a * 3 - b, [1]), b[:3] - 3e9}, 0)", Close()},
      {"it is opened under a scan", kGaps, "cumsum(mean(a * 3 - b, [1]), 0)",
       Close()},
      {"it is opened under a lookup", kGaps,
       "mean(a * 3 - b, [1])[arange(300) * -1]", Close()},
      {"an outlier sets the norm", kGaps, "mean(a * 3 - b, [1])",
       [](int input, int64_t index, double x) {
         return input == 0 && index == 7 ? 0 : Close()(input, index, x);
       }},
      {"one small element underflows", kChain, "A @ B @ v",
       [](int input, int64_t index, double x) {
         if (input == 0) return index > 0 && index < 80 ? 0 : x * 1e100;
         return x * (input == 2 ? 1e-150 : index < 70 ? 1e-170 : 1e100);
       }},
      {"whole numbers pass 2^53", kChain, "A @ B @ v",
       [](int, int64_t, double x) { return std::round(x * 5e4); }},
      {"a row cancels in the middle of a chain", "X<300,8>, W<8,400>",
       "X @ W @ transpose(X @ W)",
       [](int input, int64_t index, double x) {
         if (input == 1) return x + 1e6;
         return index < 8 ? 1.0 - index % 2 * 2 : x;
       }},
      {"a dropped zero meets infinity", "d<90>, X<90,80>", "diag(d) @ X",
       OneInfinite},
      {"no arithmetic is left", "X<90,80>", "eye(90) @ X", OneInfinite},
      {"only zeros meet it", "X<300,300>", "sum(eye(300) * X)", OneInfinite},
  };
  for (const auto& c : kCases) {
    const ir::Program program = Main(c.parameters, c.result);
    for (const auto& [strategy, engine] :
         {std::pair(Strategy::kEGraph, Engine::kJit),
          {Strategy::kGreedy, Engine::kInterpreter}}) {
      SCOPED_TRACE(absl::StrCat(c.name, " under ", Name(strategy)));
      const Executable checked =
          Compile(program, With(Math::kChecked, strategy, engine))->executable;
      const Executable strict =
          Compile(program, With(Math::kStrict, strategy, engine))->executable;
      const std::vector<ir::Tensor> ordinary = Inputs(program, Normal);
      const std::vector<ir::Tensor> awkward = Inputs(program, c.awkward);
      const std::vector<ir::Tensor> first = checked.Run(ordinary).value();
      EXPECT_EQ(checked.fallbacks(), 0);
      EXPECT_TRUE(checked.Run(awkward).value() == strict.Run(awkward).value());
      EXPECT_TRUE(checked.Run(ordinary).value() == first);
      EXPECT_EQ(checked.fallbacks(), 1);
    }
  }
}

TEST(CheckedTest, FallsBackToTheBitsOfStrictInLargeProductsToo) {
  const ir::Program program =
      Main("A<300,300>, B<300,300>, v<300>", "A @ B @ v");
  const auto for_host = [&](Math math) {
    Options options = With(math);
    options.optimizer.target.cpu = plan::Cpu::Host();
    return Compile(program, options)->executable;
  };
  const Executable checked = for_host(Math::kChecked);
  const std::vector<ir::Tensor> awkward =
      Inputs(program, Scaled({1e-100, 1e100, 1e250}));
  EXPECT_TRUE(checked.Run(awkward).value() ==
              for_host(Math::kStrict).Run(awkward).value());
  EXPECT_EQ(checked.fallbacks(), 1);
}

TEST(CheckedTest, PassesHarmlessData) {
  const struct {
    absl::string_view name;
    absl::string_view result;
    Fill fill;
  } kCases[] = {
      {"a factor of zeros", "A @ B @ v", Scaled({1, 0, 1})},
      {"scales far from one", "A @ B @ v", Scaled({1e30, 1e-50, 1e10})},
      {"offsets that do not cancel", "A @ B @ v", Shifted({1e6, 1e6, 1e6})},
      {"weights that underflow", "exp(-abs(A)) @ B @ v", Scaled({1000, 1, 1})},
      {"a NaN that spoils everything", "A @ B @ v", Scaled({1, 1, NAN})},
  };
  for (const auto& c : kCases) {
    const ir::Program program = Main(kChain, c.result);
    const Compiled compiled = Compile(program, With(Math::kChecked)).value();
    ASSERT_TRUE(compiled.executable.Run(Inputs(program, c.fill)).ok());
    EXPECT_GT(compiled.report.stats->guards, 0) << c.name;
    EXPECT_EQ(compiled.executable.fallbacks(), 0) << c.name;
  }
}

TEST(CheckedTest, GuardsOnlyWhatItMustAndWhatPays) {
  const struct {
    absl::string_view name;
    absl::string_view parameters;
    absl::string_view result;
    bool regrouped;
  } kCases[] = {
      {"a chain", kChain, "A @ B @ v", true},
      {"a tiny chain", "A<4,4>, B<4,4>, v<4>", "A @ B @ v", false},
      {"exact rewrites", kChain,
       "transpose(transpose(B) @ transpose(A))[:5] / 4", false},
      {"a difference of inputs", kGaps, "mean(a - b, [1])", false},
      {"ones less the identity", "p<400>", "p @ (1 - eye(400))", false},
      {"a shift", "A<400,400>, d<400>, v<400>", "(A - diag(d)) @ v", false},
      {"a scale that skips zeros", "A<400,400>, s<>, v<400>",
       "(A - s * eye(400)) @ v", true},
      {"constants that do not cancel", "p<400>", "p @ (eye(400) - 0.1)", true},
      {"bands that do not meet", "d<400>, e<399>, v<400>",
       "(diag(d) + diag(e, 1) - diag(e, -1)) @ v", true},
      {"integers", "A<i64: 90,80>, B<i64: 80,70>, v<i64: 70>", "A @ B @ v",
       false},
  };
  for (const auto& c : kCases) {
    const optimizer::Optimized optimized =
        Optimize(Main(c.parameters, c.result), With(Math::kChecked).optimizer)
            .value();
    EXPECT_EQ(optimized.regrouped, c.regrouped) << c.name;
    EXPECT_EQ(optimized.guarded != nullptr, c.regrouped) << c.name;
  }
  const optimizer::Optimized fast =
      Optimize(Main(kChain, "A @ B @ v"), With(Math::kFast).optimizer).value();
  EXPECT_TRUE(fast.regrouped);
  EXPECT_EQ(fast.guarded, nullptr);
}

TEST(CheckedTest, PassesF32WhoseSquaresAreOutOfRange) {
  const ir::Program program =
      Main("A<f32: 190,180>, B<f32: 180,170>, v<f32: 170>", "A @ B @ v");
  const Compiled compiled = Compile(program, With(Math::kChecked)).value();
  ASSERT_TRUE(
      compiled.executable.Run(Inputs(program, Scaled({1e25, 1e-25, 1}))).ok());
  EXPECT_GT(compiled.report.stats->guards, 0);
  EXPECT_EQ(compiled.executable.fallbacks(), 0);
}

TEST(CheckedTest, ThreadsFallBackAtOnce) {
  const ir::Program program = Main(kChain, "A @ B @ v");
  const Executable checked = Compile(program, With(Math::kChecked))->executable;
  const std::vector<ir::Tensor> inputs =
      Inputs(program, Scaled({1e-200, 1e200, 1e200}));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread(
        [&] { EXPECT_TRUE(std::isfinite(checked.Run(inputs)->at(0).Get(0))); });
  }
  threads.clear();
  EXPECT_EQ(checked.fallbacks(), 4);
}

TEST(CheckedTest, FailsWhereTheWrittenFormIsNeededAndWouldNotFit) {
  const ir::Program program = Main("U<4000000,2>, V<2,4000000>, W<4000000,2>",
                                   "transpose(W) @ ((U @ V) @ (U @ V))");
  const Executable checked = Compile(program, With(Math::kChecked))->executable;
  const absl::Status status =
      checked.Run(Inputs(program, Scaled({1e-200, 1e200, 1e200}))).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.message(), testing::HasSubstr("must run as written"));
}

}  // namespace
}  // namespace yolk::driver
