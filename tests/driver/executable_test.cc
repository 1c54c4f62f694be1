// What a caller may pass to compiled code.

#include "driver/executable.h"

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "driver/compile.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace yolk::driver {
namespace {

Executable Code(absl::string_view text, Options options = {}) {
  options.cache = false;
  return Compile(Source::Decode("f.toy", text).value(), options)
      .value()
      .executable;
}

TEST(ExecutableTest, OverwritesOnlyAnInputOfTheSameTypeAndSize) {
  for (const Engine engine : {Engine::kJit, Engine::kInterpreter}) {
    const Executable code =
        Code("def main(x<4>, narrow<f32: 4>, short<3>) { return x * 2 + 1; }",
             {.engine = engine});
    EXPECT_TRUE(code.MayOverwrite(0, 0));
    for (const int input : {-1, 1, 2, 3})
      EXPECT_FALSE(code.MayOverwrite(0, input));
    EXPECT_FALSE(code.MayOverwrite(1, 0));

    std::vector<double> x = {1, 2, 3, 4};
    const float narrow[4] = {};
    const double unused[3] = {};
    const void* inputs[] = {x.data(), narrow, unused};
    void* outputs[] = {x.data()};
    ASSERT_TRUE(code.Call(inputs, outputs).ok());
    EXPECT_THAT(x, testing::ElementsAre(3, 5, 7, 9));
  }
}

TEST(ExecutableTest, KeepsItsInputsForAFallback) {
  constexpr absl::string_view kChain =
      "def main(A<90,90>, B<90,90>, v<90>) { return A @ B @ v; }";
  EXPECT_FALSE(Code(kChain).MayOverwrite(0, 2));
  EXPECT_TRUE(Code(kChain, {.optimizer = {.math = optimizer::Math::kFast}})
                  .MayOverwrite(0, 2));
}

TEST(ExecutableTest, TakesAnyByteButZeroAsTrue) {
  for (const Engine engine : {Engine::kJit, Engine::kInterpreter}) {
    const Executable code =
        Code("def main(a<bool: 4>, b<bool: 4>) { return a == b, a & b, ~a; }",
             {.engine = engine});
    const uint8_t a[] = {255, 2, 0, 128}, b[] = {1, 4, 0, 0};
    uint8_t results[3][4];
    const void* inputs[] = {a, b};
    void* outputs[] = {results[0], results[1], results[2]};
    ASSERT_TRUE(code.Call(inputs, outputs).ok());
    EXPECT_THAT(results[0], testing::ElementsAre(1, 1, 1, 0));
    EXPECT_THAT(results[1], testing::ElementsAre(1, 1, 0, 0));
    EXPECT_THAT(results[2], testing::ElementsAre(0, 0, 1, 0));
  }
}

ir::Tensor Vector(const std::vector<double>& values) {
  return ir::Tensor::Of({ir::DType::kF64, {values.size()}}, values);
}

TEST(ExecutableTest, RunReadsTheSizesFromTheShapes) {
  for (const Engine engine : {Engine::kJit, Engine::kInterpreter}) {
    const Executable code = Code(
        "def main(x<n>, y<n>) { return x + y, x[x > y]; }", {.engine = engine});
    EXPECT_TRUE(code.signature().IsHidden(2));
    EXPECT_FALSE(code.signature().IsLate(0));
    EXPECT_TRUE(code.signature().IsLate(1));
    EXPECT_FALSE(code.MayOverwrite(1, 0));
    EXPECT_THAT(code.Run({Vector({1, 5, 7}), Vector({2, 2, 2})}).value(),
                testing::ElementsAre(Vector({3, 7, 9}), Vector({5, 7})));
    EXPECT_THAT(code.Run({Vector({}), Vector({})}).value(),
                testing::ElementsAre(Vector({}), Vector({})));
    EXPECT_EQ(code.Run({Vector({1, 2}), Vector({1})}).status().message(),
              "input 'y' has type <1>, not <n>, where n is 2");
    EXPECT_EQ(code.Run({Vector({1})}).status().message(),
              "main takes 2 inputs, not 1");
  }
}

TEST(ExecutableTest, MemoryIsCheckedForTheSizesOfACall) {
  // At the typical size, its result would take 32 TiB.
  const Executable code =
      Code("def main(x<n>) { return broadcast(sum(x), [n, n, n, n, n, 4]); }");
  EXPECT_EQ(code.Run({Vector({1, 2})}).value()[0].size(), 128);
  EXPECT_THAT(code.Run({Vector(std::vector<double>(300))}).status().message(),
              testing::HasSubstr("of memory"));
}

}  // namespace
}  // namespace yolk::driver
