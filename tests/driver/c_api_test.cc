#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "capi/yolk.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Frees `error`. Success is "".
std::string Message(yolk_error* error) {
  std::string message = yolk_error_message(error);
  yolk_error_free(error);
  return message;
}

class CApiTest : public testing::Test {
 protected:
  ~CApiTest() override {
    yolk_executable_free(executable);
    yolk_program_free(program);
  }

  std::string Parse(const char* source, const char* option = "cache=false") {
    const char* options[] = {option, nullptr};
    return Message(
        yolk_parse("f.toy", source, std::strlen(source), options, &program));
  }
  std::string Compile(const std::vector<yolk_type>& types = {}) {
    return Message(
        yolk_compile(program, types.data(), types.size(), &executable));
  }
  std::string Call(const std::vector<const void*>& inputs,
                   const std::vector<void*>& outputs) {
    return Message(yolk_call(executable, inputs.data(), inputs.size(),
                             outputs.data(), outputs.size()));
  }

  yolk_program* program = nullptr;
  yolk_executable* executable = nullptr;
};

TEST_F(CApiTest, HasAVersion) {
  EXPECT_THAT(yolk_version(), testing::MatchesRegex("[0-9]+(\\.[0-9]+){2}"));
}

TEST_F(CApiTest, DescribesAndRunsAProgram) {
  ASSERT_EQ(Parse("def main(a<f32: 2>, b) { print(sum(a)); return a * b; }"),
            "");
  EXPECT_EQ(yolk_num_parameters(program), 2U);
  EXPECT_STREQ(yolk_parameter_name(program, 1), "b");
  EXPECT_EQ(yolk_parameter_name(program, 2), nullptr);
  EXPECT_EQ(yolk_parameter_type(program, 1), nullptr);
  const yolk_type pair = *yolk_parameter_type(program, 0);
  ASSERT_EQ(Compile({pair, {YOLK_F32, 0, nullptr}}), "");
  yolk_program_free(std::exchange(program, nullptr));

  EXPECT_EQ(yolk_num_results(executable), 1U);
  EXPECT_EQ(yolk_num_outputs(executable), 2U);
  EXPECT_EQ(yolk_output_type(executable, 0)->shape[0], 2);
  EXPECT_EQ(yolk_output_type(executable, 1)->rank, 0);
  EXPECT_EQ(yolk_warning(executable, 0), nullptr);
  const float a[] = {1, 2};
  const float b = 10;
  float result[2];
  float printed;
  ASSERT_EQ(Call({a, &b}, {result, &printed}), "");
  EXPECT_THAT(result, ElementsAre(10, 20));
  EXPECT_EQ(printed, 3);
}

TEST_F(CApiTest, RefusesBadSourcesAndOptions) {
  const char* good = "def main() {}";
  const struct {
    const char* source;
    const char* option;
    const char* want;
  } kCases[] = {
      {"def main() { print(x); }", nullptr, "f.toy:1:20: error: "},
      {good, "thraeds=1", "did you mean 'threads'?"},
      {good, "threads=0", "takes 1 to"},
      {good, "strict", "takes false|true"},
      {good, "optimizer=best", "takes egraph|greedy|none, not 'best'"},
      {good, "rules=missing", "missing: cannot open"},
  };
  for (const auto& c : kCases) {
    EXPECT_THAT(Parse(c.source, c.option), HasSubstr(c.want));
    EXPECT_EQ(program, nullptr);
  }
}

TEST_F(CApiTest, RefusesBadTypes) {
  ASSERT_EQ(Parse("def main(a<2>, b) { return a + b; }"), "");
  const int64_t extents[] = {2, 3, -1, int64_t{1} << 44, 2};
  const yolk_type two = {YOLK_F64, 1, &extents[0]};
  const yolk_type three = {YOLK_F64, 1, &extents[1]};
  const struct {
    std::vector<yolk_type> types;
    const char* want;
  } kCases[] = {
      {{}, "'b'"},
      {{two}, "expected 2 input types, not 1"},
      {{three, three}, "'a'"},
      {{two, three}, "f.toy:1:"},
      {{two, {7, 0, nullptr}}, "dtype 7"},
      {{two, {YOLK_F64, -1, nullptr}}, "rank -1"},
      {{two, {YOLK_F64, 1, nullptr}}, "NULL"},
      {{two, {YOLK_F64, 1, &extents[2]}}, "negative"},
      {{two, {YOLK_F64, 2, &extents[3]}}, "of memory"},
  };
  for (const auto& c : kCases) {
    EXPECT_THAT(Compile(c.types), HasSubstr(c.want));
    EXPECT_EQ(executable, nullptr);
  }
}

TEST_F(CApiTest, ChecksBuffers) {
  ASSERT_EQ(Parse("def main(a<2>, b<2>, c<0>) { return a + b, a - b; }"), "");
  ASSERT_EQ(Compile(), "");
  double m[6] = {1, 2};
  void* odd = reinterpret_cast<char*>(m) + 1;
  EXPECT_EQ(Call({m, m, nullptr}, {m + 2, m + 4}), "");
  EXPECT_THAT(Call({m, m}, {m + 2, m + 4}), HasSubstr("expected 3 inputs"));
  EXPECT_THAT(Call({m, m, m}, {m + 2}), HasSubstr("expected 2 outputs"));
  EXPECT_THAT(Call({m, nullptr, m}, {m + 2, m + 4}), HasSubstr("NULL"));
  EXPECT_THAT(Call({m, odd, m}, {m + 2, m + 4}), HasSubstr("aligned"));
  EXPECT_THAT(Call({m, m, m}, {m + 1, m + 4}), HasSubstr("overlaps"));
  EXPECT_THAT(Call({m, m + 3, m}, {m + 2, m + 4}), HasSubstr("overlaps"));
  EXPECT_THAT(Call({m, m, m}, {m + 3, m + 4}), HasSubstr("overlaps"));
  EXPECT_THAT(m, ElementsAre(1, 2, 2, 4, 0, 0));
}

TEST_F(CApiTest, SurvivesNullEverywhere) {
  EXPECT_NE(Message(yolk_parse(nullptr, nullptr, 0, nullptr, &program)), "");
  EXPECT_NE(Message(yolk_parse(nullptr, "", 0, nullptr, nullptr)), "");
  EXPECT_NE(Compile(), "");
  EXPECT_NE(Call({}, {}), "");
  EXPECT_NE(Message(yolk_explain(nullptr, nullptr, 0, nullptr)), "");
  EXPECT_EQ(yolk_parameter_type(nullptr, 0), nullptr);
  EXPECT_EQ(yolk_output_type(nullptr, 0), nullptr);
  EXPECT_EQ(yolk_num_results(nullptr), 0U);
}

TEST_F(CApiTest, ThreadsShareAnExecutable) {
  ASSERT_EQ(Parse("def main(a<96,96>) { return a @ a @ a; }"), "");
  ASSERT_EQ(Compile(), "");
  std::atomic<int> right = 0;
  const auto call = [&](double value) {
    const std::vector<double> a(96 * 96, value);
    const std::vector<double> want(a.size(), a.size() * value * value * value);
    std::vector<double> got(a.size());
    for (int i = 0; i < 20; ++i) {
      if (Call({a.data()}, {got.data()}).empty() && got == want) ++right;
    }
  };
  {
    std::array<std::jthread, 4> threads;
    for (int i = 0; i < 4; ++i) threads[i] = std::jthread(call, i + 1);
  }
  EXPECT_EQ(right, 80);
}

}  // namespace
