// Loops, branches and assignment. Inputs count up from 1.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "tests/frontend/results.h"

namespace yolk::frontend {
namespace {

using ::testing::HasSubstr;

struct Case {
  absl::string_view name;
  absl::string_view body;
  absl::string_view want;
};

// The body starts on line 2, at column 1.
std::string InMain(absl::string_view body) {
  return absl::StrCat("def main(x<6>, A<2,3>, s<f32: 3>, one<i64:>) {\n", body,
                      R"(
}
struct Pair { var a; var b; }
def find(x, level) {
  for i in range(shape(x)[0]) { if x[i] > level { return i; } x[i] = 0; }
  return -1;
}
def cube(x) { var y = 1; for i in range(3) { y = y * x; } return sum(y); }
def nth(x, n) { return x[n] * x[n]; }
def power(x, n) { for i in range(n) { x = x * x; } return sum(x); }
def ramp(x) { if x[0] > 0 { return x[0]; } return x[1]; })");
}

// Unrolling changes no result.
void ExpectResults(absl::Span<const Case> cases) {
  for (const auto& [name, body, want] : cases) {
    EXPECT_EQ(Outcome(InMain(body)), want) << name;
    EXPECT_EQ(Outcome(InMain(body), {.unroll = 0}), want) << name << ", rolled";
  }
}

void ExpectErrors(absl::Span<const Case> cases) {
  for (const auto& [name, body, want] : cases) {
    EXPECT_THAT(Outcome(InMain(body)), HasSubstr(want)) << name;
    EXPECT_THAT(Outcome(InMain(body), {.unroll = 0}), HasSubstr(want))
        << name << ", rolled";
  }
}

TEST(ControlTest, Assignment) {
  ExpectResults({
      {"rebinds", "x = A[0]; return x;", "<3> 1 2 3"},
      {"leaves a copy alone", "var y = A; y[0, 1:] = 9; return y, A;",
       "<2,3> 1 9 9 4 5 6; <2,3> 1 2 3 4 5 6"},
      {"goes through subscripts", "A[one][-1] = 0; return A;",
       "<2,3> 1 2 3 4 5 0"},
      {"swaps", "s[0], s[2] = s[2], s[0]; return s;", "<f32: 3> 3 2 1"},
      {"takes its targets in order", "one, s[one] = 2, 0; return s;",
       "<f32: 3> 1 2 0"},
      {"shares out rows", "x, s = A; return s;", "<3> 4 5 6"},
      {"sets a field",
       "Pair p = {s, 1}; var q = p; p.a[0] = 7; p.b = 2; return p, q.b;",
       "<f32: 3> 7 2 3; <> 2; <> 1"},
      {"takes index arrays", "x[[0, 5]] = [8, 9]; return x;",
       "<6> 8 2 3 4 5 9"},
  });
}

TEST(ControlTest, LoopsAndBranches) {
  ExpectResults({
      {"a range counts in i64",
       "var n = 0; for i in range(5) { n = n + i; } return n;", "<i64:> 10"},
      {"a range goes backward",
       "var n = 0; for i in range(5, 0, -2) { n = 10 * n + i; } return n;",
       "<i64:> 531"},
      {"a step from an input",
       "var n = 0; for i in range(3, 0, -one) { n = 10 * n + i; } return n;",
       "<i64:> 321"},
      {"bounds are read once",
       "for i in range(one + 1) { one = one + 5; i = 9; } return one;",
       "<i64:> 11"},
      {"a range at the end of i64",
       "for i in range(9223372036854775805, 9223372036854775807, 3) { one = i "
       "% 10; } return one;",
       "<i64:> 5"},
      {"a counter that is declared already",
       "var i = 0; for i in range(3) {} return i;", "<i64:> 2"},
      {"no turns", "for i in range(one - 1) { x[7] = x[i + 9]; } return x[0];",
       "<> 1"},
      {"while", "while sum(s) < 40 { s = 2 * s; } return s;",
       "<f32: 3> 8 16 24"},
      {"break leaves one loop",
       "var n = 0; for i in range(3) { for j in range(9) { if x[j] > i { "
       "break; } n = n + 1; } } return n;",
       "<> 3"},
      {"continue",
       "var t = 0; for i in range(6) { if i % 2 { continue; } t = t + x[i]; } "
       "return t;",
       "<> 9"},
      {"a chain of arms",
       "for i in range(3) { if s[i] < 2 { s[i] = 7; } else if s[i] < 3 { s[i] "
       "= 8; } else { s[i] = 9; } } return s;",
       "<f32: 3> 7 8 9"},
      {"NaN is true", "if x[0] * (0 / 0) { return 1; } return 0;", "<> 1"},
      {"a known condition picks its arm",
       "if shape(x)[0] == 3 { x = x @ A; } else { x = A; } return shape(x);",
       "<2> 2 3"},
      {"a callee returns early, and writes its own copy",
       "return find(x, 2.5), find(x, 9), x[0];", "<i64:> 2; <i64:> -1; <> 1"},
      {"main returns from a loop",
       "while 1 { one = one * 3; if one > 20 { return one; } }", "<i64:> 27"},
      {"arrays swap",
       "var y = -s; for i in range(one + 2) { s, y = y, s + 1; } return s;",
       "<f32: 3> 0 -1 -2"},
      {"a field that is not assigned stays known",
       "Pair p = {2, 0}; while p.b < 9 { p.b = p.b + sum(x[:p.a]); } return "
       "p.b;",
       "<> 9"},
      {"blocks reuse a name",
       "if one { var t = 2; x = t; } else { var t = 3; x = t; } return x;",
       "<> 2"},
      {"what follows a jump never runs",
       "for i in range(9) { break; x = nonsense; } return x[0];", "<> 1"},
      {"a slice that follows the counter of a loop around an endless one",
       R"(var n = 0;
          for i in range(1, 6) {
            while 1 { n = n + sum((x * 0 + 1)[:i]); if n > 3 * i * one { break; } }
          }
          return n;)",
       "<> 20"},
      {"a failure that is not reached",
       R"(if one < 0 { fail("no"); } return 1;)", "<> 1"},
      {"a failure", R"(if one > 0 { fail("too many"); } return 1;)",
       "too many"},
  });
}

TEST(ControlTest, TypesRoundALoop) {
  ExpectResults({
      {"a literal adapts to f32",
       "var t = 0; for i in range(3) { t = t + s[i]; } return t;", "<f32:> 6"},
      {"a literal adapts to bool",
       "var done = 0; while done == 0 { s = s + 1; done = s[0] > 3; } return "
       "done;",
       "<bool:> 1"},
      {"a count stays a literal",
       "var k = 0; while x[k] < 4 { k = k + 1; } return k, k + one, s[0] * k, "
       "x[k // 2];",
       "<> 3; <i64:> 4; <f32:> 3; <> 2"},
      {"a count does not wrap around",
       "var p = 1; for i in range(70) { p = p * 2; } return p / 2 ** 70;",
       "<> 1"},
      {"a count turns into a fraction",
       "var h = 1; while h > x[0] / 5 { h = h / 2; } return h + one, h * s[0];",
       "<> 1.125; <f32:> 0.125"},
      {"a type passes from variable to variable",
       "var a, b, c = 0, 0, 0; for i in range(one + 2) { a, b, c = b, c, s[i]; "
       "} return a;",
       "<f32:> 1"},
      {"a long literal keeps its digits",
       "var h = 9007199254740993; if one < 0 { h = 1; } return h % 10;",
       "<i64:> 3"},
      {"the first turn changes a shape",
       "var t = 0; for i in range(2000000) { t = t + s; if t[0] > 2 { break; } "
       "} return t;",
       "<f32: 3> 3 6 9"},
      {"each turn changes a shape",
       "for i in range(3) { x = x[1:]; } return x;", "<3> 4 5 6"},
      {"a temporary changes its shape",
       "var t = 0; while x[0] < 4 { t = x; x = t + 1; } return x[0];", "<> 4"},
  });
}

TEST(ControlTest, SlicesThatMove) {
  ExpectResults({
      {"a read",
       "var t<3> = 0; for i in range(one + 3) { t = t + x[i : i + 3]; } return "
       "t;",
       "<3> 10 14 18"},
      {"a write",
       "for i in range(one + 1) { x[3 * i + 1 : 3 * (i + 1)] = i; } return x;",
       "<6> 1 0 0 4 1 1"},
      {"a step", "return x[one : one + 6 : 2], x[one + 3 : one : -2];",
       "<3> 2 4 6; <2> 5 3"},
      {"from the end", "return x[-one - 2 : -one];", "<2> 4 5"},
      {"beside other subscripts",
       "return A[None, ..., one : one + 2], A[[1, 0], one : one + 1];",
       "<1,2,2> 2 3 5 6; <2,1> 5 2"},
      {"a write beside an index array", "A[[1], one : one + 2] = 0; return A;",
       "<2,3> 1 2 3 4 0 0"},
      {"an addition", "return x.at[one : one + 2].add(10);",
       "<6> 1 12 13 4 5 6"},
      {"at a count",
       "var k = 0; while sum(x[k : k + 2]) < 6 { k = k + 1; } return k;",
       "<> 2"},
      {"clamped at the end",
       "var t = 0; for i in range(0, 6, 4) { t = t + sum(x[i : i + 4]); } "
       "return t;",
       "<> 21"},
  });
}

TEST(ControlTest, WhatMustBeUnrolledIs) {
  ExpectResults({
      {"a length that follows the counter",
       "for i in range(6) { x[i] = sum(x[:i]) + 1; } return x;",
       "<6> 1 2 4 8 16 32"},
      {"an outer counter",
       "var t = 0; for i in range(3) { for j in range(one + 1) { t = t + "
       "sum(x[:i]); } } return t;",
       "<> 8"},
      {"a mask",
       "var t = 0; for i in range(3) { t = t + sum(s[arange(3) < i]); } return "
       "t;",
       "<f32:> 4"},
      {"prints",
       "for i in range(2) { for j in range(i + 1) { print(10 * i + j); } }",
       "<i64:> 0; <i64:> 10; <i64:> 11"},
      {"a while that prints", "var k = 0; while k < 2 { k = k + 1; print(k); }",
       "<> 1; <> 2"},
      {"an extent from an earlier loop",
       "var n = 0; for i in range(6) { n = n + i % 2; } return x[:n];",
       "<3> 1 2 3"},
      {"a derivative", "return grad(cube, s);", "<f32: 3> 3 12 27"},
      {"a derivative inside a loop",
       "for i in range(one + 1) { s = s + grad(nth, s, i); } return s;",
       "<f32: 3> 3 6 3"},
      {"a derivative whose count follows the counter",
       "var t = 0; for i in range(2) { t = t + grad(power, s, i)[2]; } return "
       "t;",
       "<f32:> 7"},
      {"an index that a break keeps from being reached",
       "for i in range(9) { if sum(x[:i]) > 5 { break; } x[i] = x[i] + 1; } "
       "return x;",
       "<6> 2 3 4 4 5 6"},
  });
}

TEST(ControlTest, OnlyWhatPaysIsUnrolled) {
  const struct {
    absl::string_view name;
    absl::string_view loop;
    int unroll;
    bool unrolls;
  } kCases[] = {
      {"a few turns", "for i in range(3) { v[i] = 0; }", 1024, true},
      {"more than the option allows", "for i in range(3) { v[i] = 0; }", 2,
       false},
      {"one turn, with 0", "for i in range(1) { v = -v; }", 0, false},
      {"scalars", "for i in range(30) { v[i] = M[i, i] + 1; }", 1024, false},
      {"whole arrays", "for i in range(30) { v = M @ v; }", 1024, true},
      {"too many operations", "for i in range(9999) { v = M @ v + 1; }", 9999,
       false},
      {"a branch", "for i in range(30) { if v[0] > 0 { v = M @ v; } }", 1024,
       false},
  };
  for (const auto& [name, loop, unroll, unrolls] : kCases) {
    const absl::StatusOr<ir::Procedure> procedure = LowerTextToProcedure(
        absl::StrCat("def main(M<30,30>, v<30>) { ", loop, " return v; }"),
        {.unroll = unroll});
    ASSERT_TRUE(procedure.ok()) << procedure.status();
    EXPECT_EQ(procedure->AsProgram() != nullptr, unrolls) << name;
  }
}

TEST(ControlTest, NoWordIsReserved) {
  EXPECT_EQ(Outcome(R"(
      struct for { var in; }
      def if(x) { return x + 1; }
      def range(x) { return 9; }
      def fail(x) { return x; }
      def main() {
        var while, else, break, continue = [1, 2, 3, 4];
        for in = {5};
        if(while); while - 1; break; fail(1);
        while = if(while);
        while (while < 4) { while = while + 1; }
        if else { else = 7; } else { else = 8; }
        else = else + 1;
        for for in range(range(0) - 7) { continue = continue + 1; continue; }
        return while, else, continue, in.in;
      })"),
            "<> 4; <> 8; <> 6; <> 5");
}

TEST(ControlTest, MistakesInSyntaxAndNames) {
  ExpectErrors({
      {"a failure with a placeholder", R"(fail("over $0"); return 1;)",
       "cannot contain '$0'"},
      {"no braces", "if (one > 0) return 1;",
       "2:14: error: expected '{', found 'return'"},
      {"an assignment as a condition", "if one = 1 { }",
       "2:8: error: expected '{', found '='"},
      {"no range", "for v in x { }", "2:10: error: expected 'range'"},
      {"too many bounds", "for i in range(1, 2, 3, 4) { }",
       "2:10: error: 'range' takes 1 to 3 arguments, not 4"},
      {"a lone else", "for i in range(2) { } else { }",
       "2:23: error: 'else' must follow the '}' of an 'if'"},
      {"elif", "if one { } elif one { }",
       "2:12: error: unknown word 'elif'; write 'else if'"},
      {"+=", "x += 1;", "2:3: error: there is no '+='"},
      {"a lone break", "if one { break; }",
       "2:10: error: 'break' is a statement of its own, inside a loop"},
      {"no such target", "sum(x) = 1;", "2:1: error: only a variable"},
      {"an undeclared target", "total = 1;",
       "2:1: error: unknown variable 'total'; declare it with 'var'"},
      {"a variable past its block", "if one { var t = 1; } return t;",
       "2:30: error: unknown variable 't'; the one of line 2 ends"},
      {"shadowing", "if one { var x = 1; }",
       "2:14: error: 'x' is already declared"},
      {"a struct for a tensor", "x = {1, 2};",
       "2:5: error: 'x' needs a tensor"},
      {"too few values", "x, A, s = 1, 2;",
       "there are 3 variables for 2 values"},
      {"returns that differ", "if one { return 1; } return;",
       "2:22: error: this returns nothing, but line 2 returns a tensor"},
      {"a missing return", "if one { return 1; }",
       "3:1: error: 'main' returns a value at line 2, but can reach its end"},
  });
}

TEST(ControlTest, MistakesInTypesAndValues) {
  ExpectErrors({
      {"a mask as a condition", "if x > 0 { }",
       "2:6: error: a condition must have one element, but this is <bool: 6>"},
      {"a fault in a condition",
       "for i in range(9999999) { if sum(x + s) { } }",
       "2:36: error: '+' cannot mix"},
      {"a fault that is carried",
       "for i in range(9999999) { x = x + A; } return x;",
       "2:33: error: '+' cannot broadcast"},
      {"a float as a bound", "for i in range(x[0]) { }",
       "error: 'range' takes integer scalars, but this is a float"},
      {"a known step of 0", "for i in range(0, 1, 0) { }",
       "2:1: error: the step of a range cannot be 0"},
      {"a step of 0", "for i in range(0, 1, one - 1) { }",
       "the step of a range cannot be 0"},
      {"arms of two shapes", "if one { x = A; } return x;",
       "2:1: error: 'x' is <6> on one path to here and <2,3> on another"},
      {"a type that changes", "while one < 3 { one = one + 0.5; } return one;",
       "2:1: error: 'one' is <> on one path to here and <i64:> on another"},
      {"a literal that does not fit",
       "var t = 300; if one { t = u8(one); } return t;",
       "2:14: error: 't' is <> on one path"},
      {"results of two types", "if one { return s; } return A[0];",
       "1:5: error: the result is <3> on one path"},
      {"an index out of range",
       "for i in range(one + 6) { x[i] = 0; } return x;",
       "index 6 is out of range"},
      {"one that no result needs", "for i in range(4) { s[i] = 0; }",
       "index 3 is out of range"},
      {"a constant one that is reached", "if one { x[6] = 0; } return x;",
       "index 6 is out of range"},
      {"a slice past the end", "return x[one + 3 : one + 6];",
       "index 4 is out of range"},
      {"a slice across the start", "return x[-one : 2 - one];",
       "index -1 is out of range"},
      {"a print in a branch", "if one { print(x); }",
       "2:10: error: how often this prints must be known"},
      {"a print after a break",
       "for i in range(3) { if one { break; } print(i); }",
       "2:39: error: how often this prints"},
      {"a print in a while", "while x[0] < 3 { x = x + 1; print(x); }",
       "2:29: error: how often this prints"},
  });
}

TEST(ControlTest, DerivativesGoThroughLoopsAndBranches) {
  EXPECT_EQ(Outcome(InMain("return grad(power, x, one);")),
            "<6> 2 4 6 8 10 12");
  EXPECT_EQ(Outcome(InMain("return grad(ramp, x);")), "<6> 1 0 0 0 0 0");
}

TEST(ControlTest, Limits) {
  const auto nest = [](absl::string_view head, int depth) {
    return Outcome(InMain(Repeat(head, depth) + "x = -x;" + Repeat("}", depth) +
                          "return x[0];"));
  };
  EXPECT_EQ(nest("if 1 {", 1000), "<> -1");
  EXPECT_THAT(nest("if 1 {", 1001),
              HasSubstr("above the limit of 1000 blocks"));
  EXPECT_EQ(nest("for i in range(one) {", 64), "<> -1");
  EXPECT_THAT(nest("if one {", 65),
              HasSubstr("limit of 64 loops and branches"));

  std::string chain = "if one == 0 { x = x + 0; }";
  for (int i = 400; i > 0; --i) {
    absl::StrAppend(&chain, " else if one == ", i, " { x = x + ", i, "; }");
  }
  EXPECT_EQ(Outcome(InMain(chain + "return x[0];")), "<> 2");
  EXPECT_THAT(Outcome(InMain("while 1 { print(x); }")),
              HasSubstr("note: with the loop unrolled instead, the program is "
                        "above the limit"));
}

}  // namespace
}  // namespace yolk::frontend
