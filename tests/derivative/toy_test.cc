// Toy's `grad`, and what finite differences cannot tell: ties, zeros and NaN.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "tests/frontend/results.h"

namespace yolk {
namespace {

using ::testing::HasSubstr;

TEST(GradTest, TiesZerosAndUntakenBranches) {
  const struct {
    std::string name;
    std::string of_x;
    std::string x;
    std::string want;
  } kCases[] = {
      {"tied maxima", "max(x)", "[2, 1, 2, 2, 2]", "<5> 0.25 0 0.25 0.25 0.25"},
      {"tied operands", "sum(maximum(x, 1))", "[0, 1, 2]", "<3> 0 0.5 1"},
      {"tied running maxima", "sum(cummax(x))", "[1, 1, 0, 2]", "<4> 2 1 0 1"},
      {"tie in a scatter", "x[:1].at[i64([0])].maximum(x[1:])[0]", "[1, 1]",
       "<2> 0.5 0.5"},
      {"abs at zero", "sum(abs(x))", "[-2, 0, 2]", "<3> -1 0 1"},
      {"product with a zero", "prod(x)", "[2, 0, 3]", "<3> 0 6 0"},
      {"product with two", "prod(x)", "[0, 0, 3]", "<3> 0 0 0"},
      {"running product", "sum(cumprod(x))", "[2, 0, 3]", "<3> 1 8 0"},
      {"power of zero", "sum(x[:3] ** [0, 1, 2]) + 0 ** x[3]", "[0, 0, 0, 2]",
       "<4> 0 1 0 0"},
      {"untaken branch", "sum(where(x > 0, sqrt(x), 2 * x))", "[-1, 0, 4]",
       "<3> 2 2 0.25"},
      {"nested branches",
       "sum(where(x == 0, 0, where(x > 0, log(x), sqrt(-x))))", "[-4, 0, 4]",
       "<3> -0.25 0 0.25"},
      {"untaken through a sum",
       "sum(where(x[:, None] > 0, sqrt(x)[:, None] * [1, 3], 0))", "[-1, 4]",
       "<2> 0 1"},
      {"untaken through a mask of its own",
       "sum(where(bool([[0, 0], [1, 0]]), sqrt(x)[:, None] * [4, 0 / 0], 0))",
       "[-1, 4]", "<2> 0 1"},
      {"untaken row of a product",
       "sum(where(bool([1, 0]), [[1, 2], [0 / 0, 1]] @ x, 0))", "[1, 1]",
       "<2> 1 2"},
      {"untaken through a reshape",
       "sum(where(reshape(x, [4]) > 0, reshape(log(x), [4]), 0))",
       "[[0, 1], [2, 4]]", "<2,2> 0 1 0.5 0.25"},
      {"untaken through a lookup",
       "sum(where(bool([1, 0, 1]), log(x)[i64([1, 0, 1])], 0))", "[0, 4]",
       "<2> 0 0.5"},
      {"untaken through slices",
       "sum(where(bool([0, 1]), log(x)[1:] - log(x)[:-1], 0))", "[0, 2, 4]",
       "<3> 0 -0.5 0.25"},
      {"sliced away", "sum(log(x)[1:])", "[0, 2]", "<2> 0 0.5"},
      {"overwritten", "sum(sqrt(x).at[1].set(7) * [2, 3, 4])", "[1, 0, 4]",
       "<3> 1 0 1"},
      {"overwritten twice", "sum(log(x).at[0].set(1).at[2].set(1) * x)",
       "[0, 1, 0]", "<3> 1 1 1"},
      {"overwritten at indices", "sum(log(x).at[i64([0])].set(1))", "[0, 2]",
       "<2> 0 0.5"},
      {"never looked up", "sum(log(x)[i64([1, 1])])", "[0, 4]", "<2> 0 0.5"},
      {"a root that is beaten", "sum(maximum(sqrt(x), 1)) + max(log(x))",
       "[0, 4]", "<2> 0 0.5"},
      {"unused", "3", "[1, 2]", "<2> 0 0"},
      {"only through integers", "f64(argmax(x))", "[1, 2]", "<2> 0 0"},
      {"a literal exponent", "4 ** x / log(4)", "2", "<> 16"},
      {"single precision", "sum(f64(x) ** 3)", "f32([1, 2])", "<f32: 2> 3 12"},
      {"empty", "sum(x * x)", "[]", "<0>"},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(
        Outcome(absl::StrCat("def f(x) { return ", c.of_x,
                             "; } def main() { return grad(f, ", c.x, "); }")),
        c.want)
        << c.name;
  }
}

TEST(GradTest, Calls) {
  const struct {
    std::string name;
    std::string source;
    std::string want;
  } kCases[] = {
      {"one value as two arguments",
       "def f(a, b) { return a @ (b * b); } "
       "def main(w<2>) { return grad(f, w, w); }",
       "<2> 1 4"},
      {"nested",
       "def f(x) { return x ** 4; } def g(x) { return grad(f, x); } "
       "def h(x) { return grad(g, x); } def main() { return grad(h, 2); }",
       "<> 48"},
      {"inner and outer variables differ",
       "def add(y, x) { return x + y; } "
       "def f(x) { return x * grad(add, x, x); } "
       "def main() { return grad(f, 1); }",
       "<> 1"},
      {"second derivative of an untaken branch",
       "def f(x) { return sum(where(x > 0, log(x), x * x)); } "
       "def g(x) { return sum(grad(f, x)); } "
       "def main() { return grad(g, [0, 2]); }",
       "<2> 2 -0.25"},
      {"second derivative at a minimum",
       "def f(x) { return where(x < 9, (x - 1) ** 2, 0); } "
       "def g(x) { return grad(f, x); } def main() { return grad(g, 1); }",
       "<> 2"},
      {"a struct",
       "struct P { var w; var b; } def f(P p) { return p.w @ p.w * p.b; } "
       "def main() { P g = grad(f, {[1, 2], 3}); return g.b, g.w; }",
       "<> 5; <2> 6 12"},
      {"a variable of the function's name",
       "def f(x) { return x * x; } "
       "def main() { var f = 3; return grad(f, f); }",
       "<> 6"},
      {"a user's own grad",
       "def grad(a, b) { return a - b; } "
       "def main() { var f = 3; return grad(f, 1); }",
       "<> 2"},
  };
  for (const auto& c : kCases) EXPECT_EQ(Outcome(c.source), c.want) << c.name;
}

TEST(GradTest, Errors) {
  const struct {
    std::string call;
    std::string want;
  } kCases[] = {
      {"grad(same, v)",
       ":2:1: error: a gradient is that of a scalar, but the function gives "
       "<3>"},
      {"grad(pair, v)", "but 'pair' gives a struct"},
      {"grad(nothing, v)", "but 'nothing' gives nothing"},
      {"grad(same, i64(3))", "with respect to floats, not <i64"},
      {"grad(count, v)", "of floats, but the function gives <i64"},
      {"grad(same, v, v)", "'same' takes 1 argument, not 2"},
      {"grad(same)", "'grad' takes"},
      {"grad(sum, v)", "the name of a function that 'def' defines"},
      {"grad(v + 1, v)", "the name of a function that 'def' defines"},
      {"grad(sane, v)", "'same'"},
      {"grad(main, v)", "'main' calls itself"},
      {"grad(raised, v)", "no derivative of applying 'pow' at indices"},
  };
  for (const auto& c : kCases) {
    EXPECT_THAT(Outcome(absl::StrCat(
                    "extern pow(x, y); def same(x) { return x; } "
                    "def pair(x) { return x, x; } def nothing(x) { } "
                    "def count(x) { return argmax(x); } "
                    "def raised(x) { return x.at[i64([0, 0])].pow(2)[0]; } "
                    "def main(v<3>) { return\n",
                    c.call, "; }")),
                HasSubstr(c.want));
  }
}

TEST(GradTest, LeavesNoTraceOfItsVariables) {
  const auto lower = [](absl::string_view result) {
    return *frontend::LowerText(absl::StrCat(
        "def f(x) { return sum(exp(x)); } def main(x<3>) { return ", result,
        "; }"));
  };
  EXPECT_EQ(ir::ToToy(lower("f(x), grad(f, x)")),
            ir::ToToy(lower("f(x), exp(x)")));
}

}  // namespace
}  // namespace yolk
