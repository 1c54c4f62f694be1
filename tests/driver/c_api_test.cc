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
      {good, "optimizer=best", "takes egraph|greedy|solvers|none, not 'best'"},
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

TEST_F(CApiTest, TakesSizesWithEachCall) {
  ASSERT_EQ(
      Parse("def main(X<n,2>, y<m>) { return concat({sum(X, [1]), y}); }"), "");
  EXPECT_EQ(yolk_parameter_type(program, 0)->shape[0], YOLK_ANY_EXTENT);
  ASSERT_EQ(Compile(), "");
  ASSERT_EQ(yolk_num_sizes(executable), 2U);
  EXPECT_STREQ(yolk_size_name(executable, 1), "m");
  EXPECT_EQ(yolk_size_name(executable, 2), nullptr);
  EXPECT_EQ(yolk_output_type(executable, 0)->shape[0], YOLK_ANY_EXTENT);
  EXPECT_FALSE(yolk_output_is_late(executable, 0));

  const double x[] = {1, 2, 3, 4, 5, 6};
  const struct {
    int64_t sizes[2];
    std::vector<double> want;
  } kCases[] = {{{3, 1}, {3, 7, 11, 1}}, {{0, 2}, {1, 2}}, {{0, 0}, {}}};
  for (const auto& [sizes, want] : kCases) {
    int64_t length = -1;
    ASSERT_EQ(Message(yolk_output_shape(executable, 0, sizes, 2, &length)), "");
    std::vector<double> got(length);
    EXPECT_EQ(Call({x, x, &sizes[0], &sizes[1]}, {got.data()}), "");
    EXPECT_EQ(got, want);
  }
}

TEST_F(CApiTest, AnInputTypeFixesASizeOrLeavesItOpen) {
  const int64_t extents[] = {5, YOLK_ANY_EXTENT};
  const yolk_type five = {YOLK_F64, 1, &extents[0]};
  const yolk_type any = {YOLK_F64, 1, &extents[1]};
  const struct {
    std::vector<yolk_type> types;
    const char* option;
    size_t sizes;
  } kCases[] = {{{five, five}, "symbolic=false", 0},
                {{any, five}, "symbolic=false", 1},
                {{five, five}, "symbolic=true", 2}};
  for (const auto& [types, option, sizes] : kCases) {
    ASSERT_EQ(Parse("def main(x<n>, y<m>) { return sum(x) * y; }", option), "");
    ASSERT_EQ(Compile(types), "");
    EXPECT_EQ(yolk_num_sizes(executable), sizes);
    yolk_executable_free(std::exchange(executable, nullptr));
    yolk_program_free(std::exchange(program, nullptr));
  }
}

TEST_F(CApiTest, ChecksSizes) {
  ASSERT_EQ(Parse("def main(x<n>) { return x + 1; }"), "");
  ASSERT_EQ(Compile(), "");
  double m[4] = {};
  const int64_t two = 2, three = 3, negative = -1, huge = int64_t{1} << 61;
  EXPECT_EQ(Call({m, &two}, {m + 2}), "");
  EXPECT_THAT(Call({m, &three}, {m + 2}), HasSubstr("overlaps"));
  EXPECT_THAT(Call({m}, {m + 2}), HasSubstr("expected 2 inputs"));
  EXPECT_THAT(Call({m, nullptr}, {m + 2}), HasSubstr("NULL"));
  EXPECT_THAT(Call({m, &negative}, {m + 2}), HasSubstr("size 'n' is -1"));
  EXPECT_THAT(Call({m, &huge}, {m + 2}), HasSubstr("limit"));
  int64_t length = 0;
  EXPECT_THAT(Message(yolk_output_shape(executable, 0, &negative, 1, &length)),
              HasSubstr("size 'n' is -1"));
  EXPECT_THAT(Message(yolk_output_shape(executable, 1, &two, 1, &length)),
              HasSubstr("no output 1"));
}

TEST_F(CApiTest, AllocatesAResultThatALoopGrows) {
  constexpr char kRows[] = R"(def main(x<n>, k<i64:>) {
    var rows = zeros([0, 2]);
    for i in range(k) { if x[i] > 0 { rows = concat({rows, stack({stack({x[i], f64(i)})})}); } }
    print(len(rows));
    return rows;
  })";
  for (const char* engine : {"engine=jit", "engine=interp"}) {
    ASSERT_EQ(Parse(kRows, engine), "");
    ASSERT_EQ(Compile(), "");
    EXPECT_TRUE(yolk_output_is_late(executable, 0));
    EXPECT_FALSE(yolk_output_is_late(executable, 1));
    const double x[] = {5, -1, 7};
    const int64_t n = 3, too_many = 4;
    int64_t count = 0;
    yolk_array rows;
    ASSERT_EQ(Call({x, &n, &n}, {&rows, &count}), "");
    EXPECT_EQ(count, 2);
    ASSERT_THAT(std::vector(rows.shape, rows.shape + 2), ElementsAre(2, 2));
    const auto* elements = static_cast<const double*>(rows.data);
    EXPECT_THAT(std::vector(elements, elements + 4), ElementsAre(5, 0, 7, 2));
    std::free(rows.data);

    EXPECT_THAT(Call({x, &too_many, &n}, {&rows, &count}),
                HasSubstr("index 3"));
    EXPECT_EQ(rows.data, nullptr);
    yolk_executable_free(std::exchange(executable, nullptr));
    yolk_program_free(std::exchange(program, nullptr));
  }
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
  EXPECT_EQ(yolk_size_name(nullptr, 0), nullptr);
  EXPECT_FALSE(yolk_output_is_late(nullptr, 0));
  EXPECT_NE(Message(yolk_output_shape(nullptr, 0, nullptr, 0, nullptr)), "");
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
