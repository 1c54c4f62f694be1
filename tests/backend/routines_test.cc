// Fourier transforms and foreign routines in compiled code.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/interpreter.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ::absl::Substitute;
using ir::Tensor;
using ::testing::HasSubstr;

// The largest difference, as a share of the largest element of `want`.
double Error(const Tensor& got, const Tensor& want) {
  double error = 0;
  double size = 0;
  for (int64_t i = 0; i < want.size(); ++i) {
    const double difference = std::abs(got.Get(i) - want.Get(i));
    error = std::isnan(difference) ? INFINITY : std::max(error, difference);
    size = std::max(size, std::abs(want.Get(i)));
  }
  return error == 0 ? 0 : error / size;
}

// The four transforms of `n` elements, between `outer` and `inner` others.
std::string EveryKind(absl::string_view type, int64_t outer, int64_t n,
                      int64_t inner) {
  return Substitute(
      "def main(z<$0: 2,$1,$2,$3>, x<$0: $1,$2,$3>, h<$0: 2,$1,$4,$3>) {"
      "return dft(z, 1), idft(z, 1), rdft(x, 1), irdft(h, 1, $2); }",
      type, outer, n, inner, n / 2 + 1);
}

void ExpectTheDefinition(const std::string& text, const plan::Cpu& cpu) {
  const ir::Program program = frontend::LowerText(text).value();
  const std::vector<Tensor> inputs = SignedInputs(program);
  const auto want = ir::Interpret(program, inputs);
  const auto got = RunCompiled(program, {.cpu = cpu, .threads = 2}, inputs);
  ASSERT_TRUE(want.ok() && got.ok()) << want.status() << got.status();
  for (size_t i = 0; i < want->size(); ++i) {
    const bool is_single = (*want)[i].type().dtype == ir::DType::kF32;
    EXPECT_LE(Error((*got)[i], (*want)[i]), is_single ? 2e-7 : 4e-15)
        << "output " << i << " of " << text;
  }
}

TEST(FourierTest, FollowsItsDefinitionAtEveryShortLength) {
  for (int64_t n = 1; n <= 70; ++n) {
    ExpectTheDefinition(EveryKind("f64", 1 + n % 11, n, 1 + n % 3),
                        RunnableCpus().front());
  }
}

TEST(FourierTest, TakesOneLongLineOfAnyFactors) {
  for (const int64_t n : {96, 121, 127, 128, 210, 243, 254, 257, 500, 625, 1001,
                          1009, 1024, 1058, 1331, 2018}) {
    ExpectTheDefinition(EveryKind("f64", 1, n, 1), RunnableCpus().front());
  }
}

TEST(FourierTest, TakesManyLinesOnEveryCpu) {
  for (const plan::Cpu& cpu : RunnableCpus()) {
    for (const char* type : {"f32", "f64"}) {
      ExpectTheDefinition(EveryKind(type, 37, 60, 1), Shrunk(cpu));
      ExpectTheDefinition(EveryKind(type, 3, 67, 19), Shrunk(cpu));
      ExpectTheDefinition(EveryKind(type, 1, 512, 1), cpu);
    }
  }
}

TEST(FourierTest, SharesStripsWithTheWorkAroundIt) {
  for (const int64_t n : {60, 67, 131}) {  // Even, odd, and by a convolution.
    const std::string text = Substitute(
        "def main(x<99,$0>, w<$0>) { var z = rdft(x * w, 1);"
        "var turned = concat({z[1:] * 2, -z[:1]}, 0);"
        "return irdft(turned, 1, $0) / 4, sum(z[0] * z[0], [1]); }",
        n);
    const plan::Cpu cpu = Shrunk(RunnableCpus().front());
    const plan::Plan plan = plan::MakePlan(frontend::LowerText(text).value(),
                                           {.cpu = cpu, .threads = 2});
    EXPECT_EQ(plan.steps.size(), 1);
    ExpectTheDefinition(text, cpu);
  }
}

TEST(FourierTest, TakesNoLines) {
  ExpectTheDefinition(EveryKind("f64", 0, 8, 3), RunnableCpus().front());
  ExpectTheDefinition(EveryKind("f64", 3, 8, 0), RunnableCpus().front());
}

TEST(FourierTest, RefusesLengthsThatDoNotAgree) {
  EXPECT_THAT(
      frontend::LowerText("def main(h<2,5>) { return irdft(h, 0, 11); }")
          .status()
          .message(),
      HasSubstr("'irdft' cannot make 11 elements of 5"));
  EXPECT_THAT(frontend::LowerText("def main(z<3,5>) { return dft(z); }")
                  .status()
                  .message(),
              HasSubstr("real and imaginary parts"));
}

// `routine(2 * x) * x`, for a vector of three.
ir::Program Calling(int64_t routine) {
  ir::Builder b;
  const ir::ValueId x = *b.AddParameter({"x", {ir::DType::kF64, {3}}});
  const ir::ValueId twice = b.Emit(ir::Elementwise{ir::Function::kAdd}, {x, x});
  const ir::ValueId y =
      b.Emit(ir::Foreign{routine, 1, ir::DType::kF64, 3, 10}, {twice});
  return b.Finish({b.Emit(ir::Elementwise{ir::Function::kMultiply}, {y, x})});
}

TEST(ForeignTest, CompiledCodeCallsWhatTheInterpreterDoes) {
  const ir::Program program =
      Calling(ir::RegisterForeign("reverse", [](void* const* buffers) {
        const auto* x = static_cast<const double*>(buffers[1]);
        std::reverse_copy(x, x + 3, static_cast<double*>(buffers[0]));
        return true;
      }));
  const Tensor x = Tensor::Of({ir::DType::kF64, {3}}, {1, 2, 5});
  const Tensor want = Tensor::Of({ir::DType::kF64, {3}}, {10, 8, 10});
  const plan::Target target{.cpu = RunnableCpus().front()};
  EXPECT_EQ(Error(ir::Interpret(program, {x}).value()[0], want), 0);
  EXPECT_EQ(Error(RunCompiled(program, target, {x}).value()[0], want), 0);
  EXPECT_EQ(Error(RunCompiled(InLoop(program), target, {x}).value()[0], want),
            0);
}

TEST(ForeignTest, ARoutineThatFailsFailsTheCall) {
  const ir::Program program =
      Calling(ir::RegisterForeign("fail", [](void* const*) { return false; }));
  const std::vector<Tensor> inputs = RandomInputs(program);
  EXPECT_FALSE(ir::Interpret(program, inputs).ok());
  EXPECT_FALSE(RunCompiled(program, {}, inputs).ok());
  EXPECT_FALSE(RunCompiled(InLoop(program), {}, inputs).ok());
}

}  // namespace
}  // namespace yolk::backend_testing
