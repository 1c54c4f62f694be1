#include "backend/codegen/codegen.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::DType;
using ir::Tensor;
using plan::Cpu;
using plan::Library;

ir::Program Lower(const std::string& text) {
  return frontend::LowerText(text).value();
}

TEST(CodegenTest, AgreesWithTheInterpreterOnRandomPrograms) {
  const std::vector<Cpu> cpus = RunnableCpus();
  for (int seed = 0; seed < 150; ++seed) {
    const Cpu& cpu = cpus[seed % 4 == 0 ? seed / 4 % cpus.size() : 0];
    const plan::Target target{.cpu = seed % 3 == 0 ? cpu : Shrunk(cpu),
                              .threads = 1 + seed / 3 % 3};
    EXPECT_EQ(CompareWithInterpreter(RandomProgram(seed), target),
              absl::OkStatus())
        << "seed " << seed;
  }
}

TEST(CodegenTest, AgreesWithTheInterpreterOnEachKindOfKernel) {
  const struct {
    const char* name;
    const char* text;
  } kCases[] = {
      {"blocked product with an epilogue",
       "def main(a<131,70>, b<70,45>, c<45>) { return maximum(a @ b + c, 1); "
       "}"},
      {"packed and computed factors",
       "def main(a<70,131>, b<67,70>) { return transpose(2 * a) @ "
       "transpose(b + 1); }"},
      {"few rows",
       "def main(a<f32: 5,150>, b<f32: 150,203>) { return a @ b; }"},
      {"symmetric", "def main(a<70,101>) { return transpose(a) @ a; }"},
      {"long and symmetric",
       "def main(a<333,50>) { return transpose(a) @ a; }"},
      {"two products over one matrix",
       "def main(a<123,37>, x<37>) { return (a @ x) @ a; }"},
      {"softmax",
       "def main(x<101,48>) { var e = exp(x - max(x, [1], keepdims));"
       "return e / sum(e, [1], keepdims); }"},
      {"distances",
       "def main(x<37,1,9>, c<21,9>) { var d = x - c; return sum(d * d, [2]); "
       "}"},
      {"streamed transposition",
       "def main(x<80,112>) { return transpose(x); }"},
      {"interleaved",
       "def main(x<3,3,1024>) { return transpose(x, [0,2,1]); }"},
      {"pooling", "def main(x<9,2,50,2>) { return max(x, [1,3]); }"},
      {"rank 8",
       "def main(x<2,3,1,5,2,4,3,7>) { return transpose(x, [7,2,5,0,3,6,1,4]); "
       "}"},
      {"empty sum", "def main(a<3,0>, b<0,5>) { return a @ b; }"},
      {"libm", "extern pow(x, y); def main(x<7>) { return pow(x, x); }"},
  };
  for (const auto& c : kCases) {
    for (const Cpu& cpu : RunnableCpus()) {
      for (const int threads : {1, 3}) {
        EXPECT_EQ(CompareWithInterpreter(
                      Lower(c.text), {Shrunk(cpu), threads, Library::kNone}),
                  absl::OkStatus())
            << c.name << " in vectors of " << cpu.vector_bytes << " bytes";
      }
    }
  }
}

TEST(CodegenTest, FoldsDownLongRowsToTheirEnds) {
  for (const char* text :
       {"def main(a<21,547>, x<21>) { return x @ a, max(a, [0]); }",
        "def main(a<f32: 141,1093>, x<f32: 141>) { return x @ a; }",
        "def main(a<133,547>, x<547>) { return (a @ x) @ a; }"}) {
    for (const Cpu& cpu : RunnableCpus()) {
      for (const plan::Target& target :
           {plan::Target{cpu}, plan::Target{Shrunk(cpu), 3}}) {
        EXPECT_EQ(CompareWithInterpreter(Lower(text), target),
                  absl::OkStatus());
      }
    }
  }
}

TEST(CodegenTest, OnePackHoldsBothFactorsOfAGramMatrix) {
  for (const char* text :
       {"def main(x<700,67>) { var c = x - x[0]; return transpose(c) @ c; }",
        "def main(x<f32: 150,173>) { var c = x + 1; return transpose(c) @ c; }",
        "def main(x<2,149,200>) { var c = 2 * x; return c @ transpose(c, "
        "[0,2,1]); }"}) {
    const ir::Program program = Lower(text);
    for (Cpu cpu : RunnableCpus()) {
      cpu.l1_bytes = 8 << 10;
      cpu.dispatch_cycles = 10;
      for (const int threads : {1, 2}) {
        EXPECT_EQ(CompareWithInterpreter(program, {cpu, threads}),
                  absl::OkStatus());
      }
    }
    for (const char* cpu : {"znver3", "znver5"}) {
      EXPECT_THAT(ToString(plan::MakePlan(program, {Cpu::Named(cpu).value()})),
                  testing::HasSubstr("for both factors"));
    }
  }
}

TEST(CodegenTest, SplitsASumAmongThreadsOnlyOnce) {
  Cpu cpu = Cpu::Host();
  cpu.dispatch_cycles = 1;
  const ir::Program program = Lower(
      "extern pow(x, y); def main(a<27>, b<27>, c<>) { return pow(c, c) + a @ "
      "b; }");
  EXPECT_EQ(CompareWithInterpreter(program, {cpu, 2}), absl::OkStatus());
}

TEST(CodegenTest, LibrariesAgreeWithTheInterpreter) {
  const struct {
    Library library;
    const char* text;
  } kCases[] = {
      {Library::kBlas,
       "def main(a<70,65>, b<70,81>) { return transpose(a) @ b; }"},
      {Library::kBlas,
       "def main(a<f32: 2,70,65>, b<f32: 2,81,65>) {"
       "return a @ transpose(b, [0,2,1]); }"},
      {Library::kBlas, "def main(a<70,101>) { return transpose(a) @ a; }"},
      {Library::kDnnl,
       "def main(a<f32: 1,10>, b<f32: 1>, c<f32: 10,7>) {"
       "return (a + b) * a @ c; }"},
  };
  // Narrow vectors, since wide ones are never given up for OpenBLAS's.
  const Cpu cpu = Shrunk(RunnableCpus().back());
  for (const auto& c : kCases) {
    for (const int threads : {1, 2}) {
      EXPECT_EQ(
          CompareWithInterpreter(Lower(c.text), {cpu, threads, c.library}),
          absl::OkStatus())
          << c.text;
    }
  }
}

TEST(CodegenTest, ExtremesPropagateNanFromAnyPosition) {
  constexpr int kOrder = 37;
  std::vector<double> values(int64_t{kOrder} * kOrder, 1);
  for (int i = 0; i < kOrder; ++i) values[i * kOrder + i] = NAN;
  const auto got = RunCompiled(
      Lower("def main(x<37,37>) { return max(x, [0]), min(x, [1]); }"), {},
      {Tensor::Of({DType::kF64, {kOrder, kOrder}}, values)});
  for (const Tensor& result : got.value()) {
    for (int i = 0; i < kOrder; ++i)
      EXPECT_TRUE(std::isnan(result.Get(i))) << i;
  }
}

TEST(CodegenTest, LongF32SumsKeepTheirDigits) {
  constexpr int64_t kTerms = 1 << 19;
  const std::vector<double> tenths(2 * kTerms, 0.1);
  const auto got =
      RunCompiled(Lower("def main(x<f32: 524288,2>) {"
                        "return sum(x, [0]), sum(reshape(x, [2,-1]), [1]); }"),
                  {}, {Tensor::Of({DType::kF32, {kTerms, 2}}, tenths)});
  for (const Tensor& result : got.value()) {
    EXPECT_NEAR(result.Get(0) / kTerms, 0.1, 1e-7);
  }
}

// A program with an arena and several tasks, and what it first gave.
class RuntimeTest : public testing::Test {
 protected:
  std::vector<double> Call() const {
    std::vector<double> result(int64_t{200} * 40);
    const void* inputs[] = {inputs_[0].data(), inputs_[1].data()};
    void* outputs[] = {result.data()};
    if (!code_->Call(inputs, outputs).ok()) result.clear();
    return result;
  }

  const ir::Program program_ =
      Lower("def main(a<200,40>, b<40,40>) { return exp(a @ b / 99) @ b; }");
  const std::vector<Tensor> inputs_ = RandomInputs(program_);
  const std::unique_ptr<codegen::LoadedObject> code_ =
      codegen::LoadedObject::Load(
          codegen::EmitObject(
              MakePlan(program_, plan::Target{Shrunk(Cpu::Host()), 3}))
              .value())
          .value();
  const std::vector<double> first_ = Call();
};

TEST_F(RuntimeTest, ConcurrentCallsGiveTheSameBits) {
  ASSERT_FALSE(first_.empty());
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 20; ++i) EXPECT_EQ(Call(), first_);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(RuntimeTest, WorksInTheChildOfAFork) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer forbids new threads after a fork";
#endif
  const pid_t child = fork();
  if (child == 0) _exit(Call() == first_ ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace yolk::backend_testing
