// What programs mean, and what is said of those that mean nothing.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "frontend/frontend.h"
#include "frontend/limits.h"
#include "tests/frontend/results.h"

namespace yolk::frontend {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Case {
  std::string name;
  std::string source;
  std::string want;
};

// A program that returns `expression`. A is [[1,2,3],[4,5,6]].
std::string Returning(absl::string_view expression) {
  return absl::StrCat("def main(A<2,3>, v<3>, s<f32: 2>) { return\n",
                      expression, "; }");
}

// f0 is `body`, and each later function applies `step` to the one before.
std::string Tower(absl::string_view body, absl::string_view step, int height) {
  std::string source = absl::StrCat("def f0(x) { return ", body, "; }\n");
  for (int i = 1; i <= height; ++i) {
    absl::StrAppend(&source, "def f", i, "(x) { return ",
                    absl::Substitute(step, absl::StrCat("f", i - 1)), "; }\n");
  }
  return absl::StrCat(source, "def main(x<1>) { return f", height, "(x); }");
}

TEST(LanguageTest, Expressions) {
  const Case kCases[] = {
      {"numbers", "[2, 1.5, .5, 3., 1e-6, 1E+2, -1, +1]",
       "<8> 2 1.5 0.5 3 1e-06 100 -1 1"},
      {"signed zero", "1 / [0, -0]", "<2> inf -inf"},
      {"precedence", "1 + 2 * 3 - 8 / 2 / 2 - -1", "<> 6"},
      {"product groups left", "A * v @ v", "<2> 36 78"},
      {"negation", "-v - - -v", "<3> -2 -4 -6"},
      {"row broadcast", "A + v", "<2,3> 2 4 6 5 7 9"},
      {"both broadcast", "[[10],[20]] + v", "<2,3> 11 12 13 21 22 23"},
      {"unit against empty", "[1] + []", "<0>"},
      {"maximum", "maximum(v, 2), minimum(2, v)", "<3> 2 2 3; <3> 1 2 2"},
      {"dot", "v @ v", "<> 14"},
      {"vector on the left", "[1,1] @ A", "<3> 5 7 9"},
      {"matrices", "matmul(A, transpose(A))", "<2,2> 14 32 32 77"},
      {"batch", "reshape(A,[2,1,3]) @ reshape(A,[2,3,1])", "<2,1,1> 14 77"},
      {"broadcast batches", "reshape(A,[2,1,1,3]) @ reshape(A,[1,2,3,1])",
       "<2,2,1,1> 14 32 32 77"},
      {"vector by batch", "v @ reshape(A,[2,3,1])", "<2,1> 14 32"},
      {"transpose reverses", "transpose(reshape(A,[1,2,3]))",
       "<3,2,1> 1 4 2 5 3 6"},
      {"permutation", "transpose(reshape(A,[1,2,3]), [1,-1,0])",
       "<2,3,1> 1 2 3 4 5 6"},
      {"open extent", "reshape(A,[-1,2])", "<3,2> 1 2 3 4 5 6"},
      {"to rank 0", "reshape([7],[])", "<> 7"},
      {"broadcast", "broadcast([[1],[2]],[1,2,2])", "<1,2,2> 1 1 2 2"},
      {"sums", "sum(A), sum(A,[0]), sum(A,-1), sum(A,[-1,0]), sum(v,[])",
       "<> 21; <3> 5 7 9; <2> 6 15; <> 21; <3> 1 2 3"},
      {"keepdims", "mean(A,[1],keepdims), max(A,keepdims), min(A,[0])",
       "<2,1> 2 5; <1,1> 6; <3> 1 2 3"},
      {"literals adapt", "s * (1 / 4) + sqrt([4,9]), [1,1] @ s",
       "<f32: 2> 2.25 3.5; <f32:> 3"},
      {"casts", "f64(s) + [1,1], f32(v)", "<2> 2 3; <f32: 3> 1 2 3"},
      {"keep", "s + keep(1)", "<f32: 2> 2 3"},
  };
  for (const Case& c : kCases) {
    EXPECT_EQ(Outcome(Returning(c.source)), c.want) << c.name;
  }
}

TEST(LanguageTest, Programs) {
  const Case kCases[] = {
      {"declared shapes",
       "def main() { var a<2 1,> = [1,2]; var b<> = a; var c<2> = b * b;"
       " var d<2,1> = [7]; var e<f32:> = 1; return c, d, e; }",
       "<2> 1 4; <2,1> 7 7; <f32:> 1"},
      {"a shape alone keeps the type",
       "def main(x<f32: 2>) { var y<2,1> = x; return y; }", "<f32: 2,1> 1 2"},
      {"scalar parameters", "def main(a<>, b<f64:>) { return a + b; }", "<> 2"},
      {"prints come in order, before results",
       "def main() { var unused = f(1) + f(2); g(); g(); return 4; }"
       "def f(x) { print(x); return x; } def g() { print(3); }",
       "<> 1; <> 2; <> 3; <> 3; <> 4"},
      {"nothing runs after return",
       "def main() { ;; print(1); return; print(unknown); };", "<> 1"},
      {"few words are reserved",
       "def main() { var print = 1; var main = 2; var extern = 3;"
       " var keepdims = 4; print(print + main + extern + keepdims); }",
       "<> 10"},
      {"functions hide builtins",
       "def sum(a, keepdims) { return a - keepdims; } def transpose(a) {}"
       "def main() { var keepdims = 1; return sum(transpose(5), keepdims); }",
       "<> 4"},
      {"axes as an argument",
       "def f(x, axes) { return sum(x, axes); }"
       "def main(A<2,2>) { return f(A, [0]); }",
       "<2> 4 6"},
      {"externs keep the type",
       "extern pow(x, y); extern cos(x); extern cos(x);"
       "def main(s<f32: 2>) { return pow(s, 3), cos(0); }",
       "<f32: 2> 1 8; <> 1"},
      {"structs are typed by structure",
       "struct P { var x; var y; } struct Q { var a; var b; }"
       "struct N { P p; var n; } def flip(Q q) { Q r = {q.b, q.a}; return r; }"
       "def main() { N n = {{1, [2]}, 3}; return flip(n.p).a, n.p.x, n.n; }",
       "<1> 2; <> 1; <> 3"},
      {"several results pass through a call",
       "struct P { var x; var y; } def two(x) { return x, -x; }"
       "def main() { P p = two(1); return two(p.y); }",
       "<> -1; <> 1"},
      {"an unused argument may be faulty",
       "def first(a, b) { return a; }"
       "def main() { return first(1, [1,2] + [1,2,3]); }",
       "<> 1"},
  };
  for (const Case& c : kCases) EXPECT_EQ(Outcome(c.source), c.want) << c.name;
}

TEST(LanguageTest, ErrorsInExpressions) {
  const Case kCases[] = {
      {"two points", "1.2.3", "1: error: invalid number '1.2.3'"},
      {"hexadecimal", "0x10", "1: error: invalid number '0x10'"},
      {"typographic minus", "1 − 2",
       "3: error: unexpected character '−' (U+2212)"},
      {"ragged", "[[1,2],[3]]", "8: error: this literal is not rectangular"},
      {"uneven depth", "[[], 1]", "6: error: this literal is not rectangular"},
      {"gap in a literal", "[1,,2]", "4: error: expected a number"},
      {"no semicolon", "1\n2", "2: error: expected ';', found '2'"},
      {"near name", "tanhh(v)",
       "1: error: unknown function 'tanhh'; did you mean 'tanh'?"},
      {"undeclared extern", "pow(v, 2)",
       "1: error: unknown function 'pow'; declare libm's with 'extern pow(x, "
       "y);'"},
      {"arity", "sum(v, [0], 1)",
       "1: error: 'sum' takes 1 or 2 arguments, not 3"},
      {"no value", "1 + print(1)", "5: error: 'print' returns nothing"},
      {"field of a tensor", "v.x",
       "3: error: there is no field 'x' in a tensor"},
      {"shapes", "A + [1,2]", "3: error: '+' cannot broadcast <2,3> and <2>"},
      {"inner extents", "A @ A",
       "3: error: cannot multiply <2,3> by <2,3>: the inner extents 3 and 2"},
      {"scalar product", "2 @ v", "3: error: cannot multiply <> by <3>"},
      {"batches", "reshape(A,[2,3,1]) @ reshape(A,[3,1,2])",
       "20: error: cannot multiply <2,3,1> by <3,1,2>: their batch"},
      {"widths", "s * f64(2)",
       "3: error: '*' cannot mix f32 and f64; convert an operand with "
       "f32(...)"},
      {"axis", "sum(A,[2])", "1: error: axis 2 is out of range for <2,3>"},
      {"repeated axis", "transpose(A,[0,-2])",
       "1: error: [0,-2] repeats axis 0"},
      {"short permutation", "transpose(A,[0])",
       "1: error: [0] is not a permutation"},
      {"computed axes", "max(A, v)",
       "1: error: the second argument of 'max' must be a literal list such as "
       "[1,0]; to compare two tensors, use 'maximum'"},
      {"fractional extent", "reshape(A,[1.5,4])",
       "1: error: the second argument of 'reshape' must hold whole"},
      {"two open extents", "reshape(A,[-1,-1])", "1: error: only one extent"},
      {"no such extent", "reshape(A,[-1,4])",
       "1: error: cannot reshape <2,3> (6 elements) to [-1,4]"},
      {"shrinking broadcast", "broadcast(A,[1,3])",
       "1: error: cannot broadcast <2,3> to [1,3]"},
      {"empty maximum", "max([])",
       "1: error: 'max' has no value over an empty axis"},
  };
  for (const Case& c : kCases) {
    EXPECT_THAT(Outcome(Returning(c.source)), StartsWith("<text>:2:" + c.want))
        << c.name;
  }
}

TEST(LanguageTest, ErrorsInPrograms) {
  const Case kCases[] = {
      {"empty", "", "1:1: error: there is no function 'main'"},
      {"misspelt main", "def mian() {}",
       "1:5: error: there is no function 'main' to run; is 'mian'"},
      {"cut short", "def main() { return 1 +\n\n",
       "1:24: error: expected an expression, found the end"},
      {"unclosed", "def f() {\ndef main() {}",
       "2:1: error: expected '}' to end 'f'"},
      {"C comment", "// x",
       "1:1: error: expected 'def', 'struct' or 'extern', found '//'; a "
       "comment "
       "starts with '#'"},
      {"misspelt return", "def f(x) { retrun x; }",
       "1:12: error: unknown word 'retrun'; did you mean 'return'?"},
      {"redeclared", "def f(x) { var x = 1; }",
       "1:16: error: 'x' is already declared"},
      {"own initializer", "def f() { var x = x; }",
       "1:19: error: unknown variable 'x'"},
      {"defined twice", "def f() {}\ndef f() {}",
       "2:5: error: 'f' is defined twice"},
      {"mutual recursion", "def f() { g(); }\ndef g() { f(); }",
       "2:11: error: 'f' calls itself through 'g'"},
      {"not libm", "extern abs(x);",
       "1:8: error: 'abs' is not one of libm's functions of doubles; did you "
       "mean 'fabs'?"},
      {"extern arity", "extern pow(x);",
       "1:8: error: 'pow' takes 2 arguments in libm"},
      {"element type", "def f(x<f16: 2>) {}",
       "1:9: error: expected 'f32' or 'f64'"},
      {"count", "def main() { var a<2,2> = [1,2,3]; print(a); }",
       "1:18: error: 'a' is declared <2,2> (4 elements), but its value is <3>"},
      {"silent narrowing", "def main(x<2>) { var a<f32: 2> = x; print(a); }",
       "1:22: error: 'a' is declared f32, but its value is f64; convert it "
       "with f32(...)"},
      {"parameter shape",
       "def f(x<2>) { return x; }\ndef main() { return f([1]); }",
       "2:21: error: 'x' is declared <2>, but its argument is <1>"},
      {"input with no shape", "def main(x) {}",
       "1:10: error: 'x' needs a shape"},
      {"recursive struct", "struct S { S s; }",
       "1:12: error: no struct 'S' is defined before 'S'"},
      {"field twice", "struct S { var a; var a; }",
       "1:23: error: 'S' already has a field 'a'"},
      {"field", "struct S { var size; }\ndef f(S s) { s.sise; }",
       "2:16: error: struct 'S' has no field 'sise'; did you mean 'size'?"},
      {"field count", "struct S { var a; }\ndef f() { S s = {1, 2}; }",
       "2:17: error: 's' needs a struct 'S' of 1 field, but this is a struct "
       "of 2 fields"},
      {"printed struct", "def f() { print({1}); }",
       "1:17: error: 'print' needs a tensor"},
      {"struct input", "struct S { var a; }\ndef main(S s) {}",
       "2:10: error: the inputs of 'main' are tensors"},
  };
  for (const Case& c : kCases) {
    EXPECT_THAT(Outcome(c.source), StartsWith("<text>:" + c.want)) << c.name;
  }
}

TEST(LanguageTest, ErrorInACalleeShowsTheCalls) {
  EXPECT_EQ(
      Outcome("def add(a, b) { return a + b; }\n"
              "def outer(a) { return add(a, [1,2]); }\n"
              "def main(x<3>) { return outer(x); }"),
      "<text>:1:26: error: '+' cannot broadcast <3> and <2> to one shape\n"
      "def add(a, b) { return a + b; }\n"
      "                         ^\n"
      "<text>:2:23: note: in the call of 'add'\n"
      "def outer(a) { return add(a, [1,2]); }\n"
      "                      ^\n"
      "<text>:3:25: note: in the call of 'outer'\n"
      "def main(x<3>) { return outer(x); }\n"
      "                        ^");
}

TEST(LanguageTest, ShapeErrorInDeadCodeIsOneWarning) {
  const absl::StatusOr<Module> module = Parse(*Source::Decode(
      "f.toy", "def main(x) { var dead = exp(x + [1,2]) * 2; return x; }"));
  ASSERT_TRUE(module.ok());
  const absl::StatusOr<Lowered> lowered =
      Lower(*module, {ir::Type{ir::DType::kF32, {3}}});
  ASSERT_TRUE(lowered.ok());
  EXPECT_THAT(lowered->warnings,
              ElementsAre(StartsWith("f.toy:1:32: warning")));
  EXPECT_EQ(Results(lowered->procedure), "<f32: 3> 1 2 3");
}

TEST(LimitsTest, LargeProgramsAreOrdinary) {
  const Case kCases[] = {
      {"long sum", Returning("v" + Repeat(" + v", 49'999)),
       "<3> 50000 100000 150000"},
      {"many signs", Returning(Repeat("-", 50'001) + "v"), "<3> -1 -2 -3"},
      {"deepest nesting",
       Returning(Repeat("abs(", kMaxNesting) + "v" + Repeat(")", kMaxNesting)),
       "<3> 1 2 3"},
      {"deep calls", Tower("x", "$0(x) + 1", 50'000), "<1> 50001"},
      {"2^70 paths", Tower("x", "($0(x) + $0(x)) / 2", 70), "<1> 1"},
  };
  for (const Case& c : kCases) EXPECT_EQ(Outcome(c.source), c.want) << c.name;
}

TEST(LimitsTest, AbsurdProgramsGetAShortRefusal) {
  const Case kCases[] = {
      {"parentheses", Returning(Repeat("(", 100'000)), "limit of 1000 levels"},
      {"brackets", Returning(Repeat("[", 100'000)), "limit of 32"},
      {"2^60 calls", Tower("sin(x)", "$0($0(x))", 60),
       "limit of 500000 operations"},
      {"2^60 fields", Tower("x", "$0(x), $0(x)", 60), "65536 fields"},
      {"elements", Returning("broadcast(v, [1e9, 1e9, 3])"), "limit of 2^48"},
      {"extent", "def main(x<1e30>) {}", "limit of 2^48"},
      {"error under deep calls", Tower("x @ 1", "$0(x)", 1000),
       "993 calls further out"},
  };
  for (const Case& c : kCases) {
    const std::string outcome = Outcome(c.source);
    EXPECT_THAT(outcome, HasSubstr(c.want)) << c.name;
    EXPECT_LT(outcome.size(), 2000) << c.name;
  }
}

}  // namespace
}  // namespace yolk::frontend
