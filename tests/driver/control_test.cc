// Loops and branches, from source text to a call.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/flow/printer.h"
#include "capi/yolk.h"
#include "driver/compile.h"
#include "driver/planning.h"
#include "driver/timing.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "optimizer/procedure.h"
#include "support/interruptible_scope.h"

namespace yolk::driver {
namespace {

using ir::Tensor;
using testing::HasSubstr;
using testing::Not;

// For one processor, so that every host sees the same plans.
Options Rolled(Engine engine = Engine::kJit) {
  return {.optimizer = {.target = {.cpu = plan::Cpu::Named("x86-64").value()}},
          .engine = engine,
          .cache = false,
          .unroll = 0};
}

absl::StatusOr<Compiled> CompileText(absl::string_view text,
                                     const Options& options = Rolled()) {
  return Compile(Source::Decode("p.toy", text).value(), options);
}

optimizer::OptimizedProcedure Optimized(absl::string_view text) {
  return optimizer::Optimize(
             frontend::LowerTextToProcedure(text, {.unroll = 0}).value(),
             Rolled().optimizer)
      .value();
}

plan::flow::Procedure PlanOf(absl::string_view text) {
  return MakePlan(Optimized(text), Rolled().optimizer.target);
}

Tensor Integer(int64_t value) {
  return Tensor::OfIntegers({ir::DType::kI64, {}}, {value});
}

TEST(ControlTest, TakesEveryTurnOfARangeAndNoMore) {
  const Executable count = CompileText(R"(
      def main(a<i64:>, b<i64:>, c<i64:>) {
        var turns = i64(0);
        var last = i64(0);
        for i in range(a, b, c) { turns = turns + 1; last = last * 0 + i; }
        return turns, last;
      })")
                               .value()
                               .executable;
  constexpr int64_t kMax = INT64_MAX, kMin = INT64_MIN;
  const struct {
    absl::string_view name;
    int64_t start, stop, step, turns, last;
  } kCases[] = {
      {"none", 3, 3, 1, 0, 0},
      {"none, the wrong way", 0, 5, -1, 0, 0},
      {"down", 5, -2, -3, 3, -1},
      {"several stretches", 0, 3'000'001, 3, 1'000'001, 3'000'000},
      {"several stretches down", 1'000'000, 0, -1, 1'000'000, 1},
      {"up to the greatest integer", kMax - 5, kMax, 4, 2, kMax - 1},
      {"across all integers", kMin, kMax, kMax, 3, kMax - 1},
      {"by the least integer", kMax, kMin, kMin, 2, -1},
  };
  for (const auto& c : kCases) {
    const std::vector<Tensor> got =
        count.Run({Integer(c.start), Integer(c.stop), Integer(c.step)}).value();
    EXPECT_EQ(got[0].GetInteger(0), c.turns) << c.name;
    EXPECT_EQ(got[1].GetInteger(0), c.last) << c.name;
  }
}

TEST(ControlTest, AnyLongLoopCanBeInterrupted) {
  for (const absl::string_view loop : {
           "while s >= 0 { s = s + x[0]; }",
           "for i in range(1000000000000000) { s = s + x[i % 999]; }",
           "for i in range(n) { s = s + x[i % 999]; }",
           "for i in range(n) { if s < 0 { break; } s = s + x[i % 999]; }",
           "for i in range(n) { for j in range(999) { s = s + x[j]; } }",
           "for i in range(n) { for j in range(i % 2) { s = s + x[j]; } }",
           "for i in range(n) { x = sqrt(x); s = s + sum(x); }",
       }) {
    for (const Engine engine : {Engine::kJit, Engine::kInterpreter}) {
      const Executable executable =
          CompileText(absl::StrCat("def main(x<999>, n<i64:>) { var s = 0;",
                                   loop, "return s; }"),
                      Rolled(engine))
              .value()
              .executable;
      int asked = 0;
      const auto third_time = [&] { return ++asked == 3; };
      const InterruptibleScope scope(third_time);
      const Tensor x = RandomTensor({ir::DType::kF64, {999}}, 1).value();
      EXPECT_EQ(executable.Run({x, Integer(INT64_MAX)}).status().code(),
                absl::StatusCode::kCancelled)
          << loop;
      EXPECT_EQ(asked, 3) << loop;
    }
  }
}

TEST(ControlTest, CallersInCCanStopALoop) {
  const std::string text =
      "def main(x<>) { while x > 0 { x = x + 1; } return x; }";
  const char* options[] = {"cache=false", nullptr};
  yolk_program* program = nullptr;
  yolk_executable* executable = nullptr;
  ASSERT_EQ(yolk_parse(nullptr, text.data(), text.size(), options, &program),
            nullptr);
  ASSERT_EQ(yolk_compile(program, nullptr, 0, &executable), nullptr);
  double x = 1, y = 0;
  const void* inputs[] = {&x};
  void* outputs[] = {&y};
  int patience = 3;
  yolk_error* error = yolk_call_until(
      executable, inputs, 1, outputs, 1,
      [](void* left) -> int { return --*static_cast<int*>(left) == 0; },
      &patience);
  ASSERT_NE(error, nullptr);
  EXPECT_STREQ(yolk_error_message(error), "the call was interrupted");
  yolk_error_free(error);
  yolk_executable_free(executable);
  yolk_program_free(program);
}

TEST(ControlTest, AnIndexOutOfRangeHasItsPosition) {
  const Executable executable = CompileText(R"(def main(x<5>, n<i64:>) {
      var s = 0;
      for i in range(-n, n) { s = s + x[i]; }
      return s;
    })")
                                    .value()
                                    .executable;
  const Tensor x = Tensor::Of({ir::DType::kF64, {5}}, {1, 2, 3, 4, 5});
  EXPECT_EQ(executable.Run({x, Integer(5)}).value()[0].Get(0), 30);
  EXPECT_THAT(std::string(executable.Run({x, Integer(6)}).status().message()),
              testing::AllOf(HasSubstr("p.toy:3:"), HasSubstr("index -6 ")));
}

// Regrouping takes each turn from a product of matrices to two with vectors.
constexpr absl::string_view kGuarded = R"(
    def main(A<3,90,80>, B<3,80,70>, v<70>) {
      var y<3,90> = 0;
      for i in range(3) { y[i] = A[i] @ B[i] @ v; }
      return y;
    })";

TEST(ControlTest, ABlockFallsBackInTheTurnsThatFailItsGuards) {
  ASSERT_THAT(ToString(PlanOf(kGuarded)), HasSubstr("if a guard fails"));
  const Executable checked = CompileText(kGuarded).value().executable;
  std::vector<Tensor> inputs;
  for (const ir::Parameter& parameter : checked.signature().parameters)
    inputs.push_back(RandomTensor(parameter.type, inputs.size()).value());
  ASSERT_TRUE(checked.Run(inputs).ok());
  EXPECT_EQ(checked.fallbacks(), 0);

  // In the second turn, B @ v overflows, where A @ B does not.
  for (int64_t i = 0; i < 90 * 80; ++i) inputs[0].Set(90 * 80 + i, 1e-300);
  for (int64_t i = 0; i < 80 * 70; ++i) inputs[1].Set(80 * 70 + i, 1e307);
  const Tensor got = checked.Run(inputs).value()[0];
  EXPECT_EQ(checked.fallbacks(), 1);
  const Tensor want = CompileText(kGuarded, Rolled(Engine::kInterpreter))
                          .value()
                          .executable.Run(inputs)
                          .value()[0];
  for (int64_t i = 0; i < want.size(); ++i)
    ASSERT_NEAR(got.Get(i), want.Get(i), 1e-12 * want.Get(i)) << i;
}

TEST(ControlTest, ATurnCopiesNothingThatItNeedNot) {
  const struct {
    absl::string_view name;
    absl::string_view turn;
    int arrays_in_arena;
  } kCases[] = {
      {"in place", "x = x * 2;", 0},
      {"one element", "x[i, i] = x[i, 0] + 1;", 0},
      {"a column from itself", "x[:, i] = x[:, i] * 2;", 0},
      {"a part from itself", "x[1:] = x[1:] - a[:-1];", 0},
      {"a part from the rest", "x[1:, 1:] = x[1:, 1:] - x[1:, :1] * x[:1, 1:];",
       0},
      {"a second buffer", "x = transpose(x) + x;", 1},
      {"a swap", "y[1:-1] = x[2:] + x[:-2]; x, y = y, x;", 1},
      {"two generations", "x, y = x * y, x;", 2},
  };
  for (const auto& c : kCases) {
    const plan::flow::Procedure plan = PlanOf(
        absl::StrCat("def main(a<99,99>, n<i64:>) { var x = a; var y = -a;",
                     "for i in range(n) {", c.turn, "} return x; }"));
    const std::string text = ToString(plan);
    EXPECT_LE(plan.arena_bytes / (8 * 99 * 99), c.arrays_in_arena)
        << c.name << "\n"
        << text;
    EXPECT_THAT(text, Not(HasSubstr("a copy of"))) << c.name;
    EXPECT_THAT(text.substr(text.find(": for ")),
                Not(HasSubstr("copy over i0 < 9801")))
        << c.name;
  }
}

TEST(ControlTest, AScalarLoopHasNeitherVectorsOfOneLaneNorNeedlessChecks) {
  const std::string code = codegen::EmitLlvm(PlanOf(R"(
      def main(x<i64: 999>) {
        var s = i64(0);
        for i in range(1, 999) { if x[i] > x[i - 1] { s = (s * 3 + x[i]) % 8; } }
        return s;
      })"))
                               .value();
  for (const char* absent : {"<1 x", "alloca", "srem", "sdiv", "ret i64 2"})
    EXPECT_THAT(code, Not(HasSubstr(absent)));
}

TEST(ControlTest, OnlyLargeBlocksAreSearched) {
  const auto nodes = [](absl::string_view shape) {
    return Optimized(absl::StrCat("def main(x<", shape, ">, n<i64:>) {",
                                  "for i in range(n) { x = x @ x @ x; }",
                                  "return x; }"))
        .stats.nodes;
  };
  EXPECT_EQ(nodes("6,6"), 0);
  EXPECT_GT(nodes("60,60"), 0);
}

TEST(ControlTest, RefusesVariablesThatDoNotFitInMemory) {
  EXPECT_EQ(CompileText(R"(
      def main(n<i64:>) {
        var x<1000000,1000000> = 0;
        for i in range(n) { x[i, i] = 1; }
        return x[n, n];
      })")
                .status()
                .code(),
            absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace yolk::driver
