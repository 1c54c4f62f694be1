// Procedures as Toy: how they read, and that they run again.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/control/text/printer.h"
#include "tests/text/random_procedure.h"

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
