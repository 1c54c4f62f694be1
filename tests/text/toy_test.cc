// Procedures as Toy: how they read, and that they run again.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/control/text/printer.h"
#include "tests/text/random_procedure.h"
#include "tests/text/sized_programs.h"

namespace yolk::ir {
namespace {

TEST(ToyTest, ControlFlowReadsAsItWasWritten) {
  const std::string kHead = "def main(A<4,5>, v<9>, n<i64:>) {\n";
  const struct {
    absl::string_view name, body, part;
  } kCases[] = {
      {"an index is no temporary",
       "for i in range(n) { A[i, 1:] = A[i + 1, :-1]; } return A;",
       "[i, 1:] = A_2[i + 1, :4];"},
      {"a slice that is sure to fit has no check",
       "var s = 0; for i in range(7) { s = s + sum(v[i : i + 3]); } return s;",
       "for i in range(7) {\n    s = s + sum(v[i : i + 3]);"},
      {"a test at the top is a while",
       "while sum(v) > 1 { v = v / 2; } return v;", "while sum(v_2) > 1 {"},
      {"an exit is a break",
       "for i in range(9) { if v[i] < 0 { break; } v[i] = 1; } return v;",
       "if v_2[i] < 0 {\n      break;"},
  };
  for (const auto& c : kCases) {
    const auto procedure = frontend::LowerTextToProcedure(
        absl::StrCat(kHead, c.body, "}"), {.unroll = 0});
    ASSERT_TRUE(procedure.ok()) << procedure.status();
    EXPECT_THAT(ToToy(*procedure), testing::HasSubstr(std::string(c.part)))
        << c.name;
  }
}

TEST(ToyTest, SizesReadAsTheyWereWritten) {
  const std::string kHead = "def main(A<n,n>, v<n>) {\n";
  const struct {
    absl::string_view name, body, part;
  } kCases[] = {
      {"a size is no parameter", "return v @ A;", kHead},
      {"a size is a value", "return arange(2 * n), n;", "arange(2 * n)"},
      {"a clamped slice stays in its row",
       "for i in range(n) { A[i, :i64(v[i])] = 0; } return A;", "A_2[i, :t"},
      {"a join", "while sum(v) < 9 { v = concat({v, v}); } return v;",
       "v_2 = concat({v_2, v_2}, 0);"},
  };
  for (const auto& c : kCases) {
    const auto procedure =
        frontend::LowerTextToProcedure(absl::StrCat(kHead, c.body, "}"));
    ASSERT_TRUE(procedure.ok()) << procedure.status();
    EXPECT_THAT(ToToy(*procedure), testing::HasSubstr(std::string(c.part)))
        << c.name;
  }
}

TEST(ToyTest, SizesReadBack) {
  for (const auto& [procedure, inputs] : SizedCalls()) {
    const std::string text = ToToy(procedure);
    SCOPED_TRACE(absl::StrCat(ToString(inputs[0].type()), "\n", text));
    const auto want = Interpret(procedure, inputs);
    ASSERT_TRUE(want.ok()) << want.status();
    const auto read = frontend::LowerTextToProcedure(text);
    ASSERT_TRUE(read.ok()) << read.status();
    const auto got = Interpret(*read, inputs);
    EXPECT_TRUE(got.ok() && *got == *want) << got.status();
  }
}

TEST(ToyTest, RandomProceduresReadBack) {
  constexpr int kCalls = 300;
  int finished = 0;
  for (int seed = 0; seed < kCalls; ++seed) {
    const auto [procedure, inputs] = DrawCall(seed);
    const std::string text = ToToy(procedure);
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", text));
    const auto read = frontend::LowerTextToProcedure(text, {.unroll = 0});
    const auto want = Interpret(procedure, inputs);
    // Toy drops a lookup that no result needs, and so its failure.
    if (!want.ok()) continue;
    ASSERT_TRUE(read.ok()) << read.status();
    const auto got = Interpret(*read, inputs);
    ASSERT_TRUE(got.ok()) << got.status();
    ASSERT_TRUE(*got == *want);
    ++finished;
  }
  EXPECT_GT(finished, kCalls / 2);
}

}  // namespace
}  // namespace yolk::ir
