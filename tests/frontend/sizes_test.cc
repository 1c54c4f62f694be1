// Sizes that only a call knows. Inputs count up from 1.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/failure.h"
#include "tests/frontend/results.h"

namespace yolk::frontend {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Case {
  absl::string_view name;
  absl::string_view body;
  absl::string_view want;
};

// The body starts on line 2, at column 1.
Module InMain(absl::string_view body) {
  const std::string text =
      absl::StrCat("def main(x<n>, A<n,2>, one<i64:>) {\n", body, R"(
}
struct Pair { var a; var b; }
def dot(a<k>, b<k>) { return a @ b, k; }
def above(x, level) { if level > 9 { return [level]; } return x[x > level]; }
def energy(x) { return sum(x[1:] * x[:-1]); })");
  return Parse(Source::Decode("<text>", text).value()).value();
}

std::vector<ir::Type> TypesFor(int64_t n) {
  return {
      {ir::DType::kF64, {n}}, {ir::DType::kF64, {n, 2}}, {ir::DType::kI64, {}}};
}

// The outputs for a length of `n`, or the error with its position.
std::string OutcomeAt(int64_t n, absl::string_view body,
                      const LowerOptions& options) {
  const absl::StatusOr<Lowered> lowered =
      Lower(InMain(body), TypesFor(n), options);
  if (!lowered.ok()) return std::string(lowered.status().message());
  std::vector<ir::Tensor> inputs;
  for (const ir::Type& type : TypesFor(n)) inputs.push_back(CountingUp(type));
  if (options.keep_sizes) {
    inputs.push_back(ir::Tensor::Scalar(ir::DType::kI64, n));
  }
  const absl::Status status =
      ir::Interpret(lowered->procedure, inputs).status();
  if (const auto position = ir::PositionOfFailure(status)) {
    return absl::StrCat(position->line, ":", position->column,
                        ": error: ", status.message());
  }
  return Results(lowered->procedure, inputs);
}

constexpr int64_t kLength = 4;

// Neither unrolling nor knowing `n` changes a result.
void ExpectResults(absl::Span<const Case> cases) {
  for (const auto& [name, body, want] : cases) {
    EXPECT_EQ(OutcomeAt(kLength, body, {}), want) << name;
    EXPECT_EQ(OutcomeAt(kLength, body, {.unroll = 0}), want) << name;
    for (const int64_t n : {0, 1, 2, 4, 7}) {
      EXPECT_EQ(OutcomeAt(n, body, {.keep_sizes = true}),
                OutcomeAt(n, body, {}))
          << name << ", for any n, at " << n;
    }
  }
}

void ExpectErrors(absl::Span<const Case> cases) {
  for (const auto& [name, body, want] : cases) {
    EXPECT_THAT(OutcomeAt(kLength, body, {.keep_sizes = true}), HasSubstr(want))
        << name;
  }
}

TEST(SizesTest, NamesBecomeParametersUnlessTheyAreGivenNumbers) {
  const Module module =
      Parse(Source::Decode("<text>", "def main(X<n,m>, y<n>) { return y @ X; }")
                .value())
          .value();
  EXPECT_THAT(module.size_names(), ElementsAre("n", "m"));
  const auto parameters = [&](absl::Span<const ir::Type> types,
                              const LowerOptions& options) -> std::string {
    const absl::StatusOr<Lowered> lowered = Lower(module, types, options);
    if (!lowered.ok()) return std::string(lowered.status().message());
    const ir::Procedure& procedure = lowered->procedure;
    std::string text;
    for (int i = 0; i < procedure.num_parameters; ++i) {
      const auto& [name, type] = procedure.variables[i];
      absl::StrAppend(&text, name, ToString(type), " ");
    }
    return absl::StrCat(text, procedure.variables[0].type.elements());
  };
  const ir::Type matrix = {ir::DType::kF64, {5, 3}};
  const ir::Type vector = {ir::DType::kF64, {5}};
  EXPECT_EQ(parameters({}, {}), "X<n,m> y<n> n<i64:> m<i64:> 65536");
  EXPECT_EQ(parameters({matrix, vector}, {}), "X<5,3> y<5> 15");
  EXPECT_EQ(parameters({matrix, vector}, {.keep_sizes = true}),
            "X<n,m> y<n> n<i64:> m<i64:> 15");
  EXPECT_THAT(parameters({matrix, {ir::DType::kF64, {4}}}, {}),
              HasSubstr("1:18: error: 'y' is declared <n> with n = 5, but its "
                        "input is <4>"));
}

TEST(SizesTest, Lengths) {
  ExpectResults({
      {"a name is an integer", "return n, 2 * n + 1;", "<i64:> 4; <i64:> 9"},
      {"len", "return len(A), len(x[x > 1]);", "<i64:> 4; <i64:> 3"},
      {"shape", "return shape(A);", "<2> 4 2"},
      {"shape knows what it can",
       "var r, c = shape(A); return sum(A, c / 2), arange(r - 1);",
       "<4> 3 7 11 15; <i64: 3> 0 1 2"},
      {"a function's own name", "return dot(x, A[:, 0]);", "<> 50; <i64:> 4"},
      {"a declared shape", "var z<n,2> = 1; var y<2,n> = A; return y @ z;",
       "<2,2> 10 10 26 26"},
      {"a filled array stays whole",
       "var z<n> = 0; return x[z], (z + 1) * arange(n);",
       "<4> 1 1 1 1; <i64: 4> 0 1 2 3"},
      {"a print", "print(x[x > 2]); return n;", "<2> 3 4; <i64:> 4"},
  });
}

TEST(SizesTest, Builtins) {
  ExpectResults({
      {"zeros", "return zeros([one + 1, n // 2]);", "<2,2> 0 0 0 0"},
      {"arange", "return arange(one, n), arange(n, -one, -3), arange(-one);",
       "<i64: 3> 1 2 3; <i64: 2> 4 1; <i64: 0>"},
      {"eye", "return eye(one + 1, n, 1);", "<2,4> 0 1 0 0 0 0 1 0"},
      {"reshape", "return reshape(A, [one + 1, -1]), reshape(x, shape(x));",
       "<2,4> 1 2 3 4 5 6 7 8; <4> 1 2 3 4"},
      {"broadcast", "return broadcast([1, 2], [n // 2, 2]);", "<2,2> 1 2 1 2"},
      {"pad", "return pad(x, [one, 2 * one]);", "<7> 0 1 2 3 4 0 0"},
      {"restride", "return restride(A, [n, 2], [1, n]);",
       "<4,2> 1 5 2 6 3 7 4 8"},
      {"nonzero",
       "var r, c = nonzero(A % 3 == 0); return nonzero(x - 2), r, c;",
       "<i64: 3> 0 2 3; <i64: 2> 1 2; <i64: 2> 0 1"},
      {"a solve", "return solve(2 * eye(n), x), diag(cholesky(4 * eye(n)));",
       "<4> 0.5 1 1.5 2; <4> 2 2 2 2"},
      {"a gradient", "return grad(energy, x);", "<4> 2 4 6 3"},
  });
}

TEST(SizesTest, Subscripts) {
  ExpectResults({
      {"bounds from an input", "return x[one:], x[:-one], x[n : one : -2];",
       "<3> 2 3 4; <3> 1 2 3; <1> 4"},
      {"a stencil", "return x[2:] - 2 * x[1:-1] + x[:-2] * 3;", "<2> 2 4"},
      {"a slice of one element broadcasts",
       "A[:, 1] = x[-1:]; return A - A[:1], x * x[one - 1 : one];",
       "<4,2> 0 0 2 0 4 0 6 0; <4> 1 2 3 4"},
      {"a triangle",
       "for i in range(n) { x[i] = x[i] - A[:i, 0] @ x[:i]; } return x;",
       "<4> 1 1 -1 5"},
      {"a write",
       "for i in range(n) { A[i:, 1] = A[i:, 1] + x[: n - i]; } return A;",
       "<4,2> 1 3 3 7 5 12 7 18"},
      {"ragged rows",
       "var ends = [0, 1, 1, 9] * one; var sums<3> = 0;"
       "for i in range(3) { sums[i] = sum(x[ends[i] : ends[i + 1]]); }"
       "return sums;",
       "<3> 1 0 9"},
      {"a short last batch",
       "var t = i64(0); for i in range(0, n, 3) { t = 10 * t + len(A[i : i + "
       "3]); }"
       "return t;",
       "<i64:> 31"},
      {"a mask", "return x[x > 2], A[x != 2], A[A > 6];",
       "<2> 3 4; <3,2> 1 2 5 6 7 8; <2> 7 8"},
      {"a write under a mask",
       "x[x > 2] = -x[x > 2]; A[A < 3] = 0; return x, A;",
       "<4> 1 2 -3 -4; <4,2> 0 0 3 4 5 6 7 8"},
      {"a part of a literal is still indices",
       "var t = 0; for i in range(3) { t = t + sum(arange(9)[[8, 4][:i]]); } "
       "return t;",
       "<i64:> 20"},
  });
}

TEST(SizesTest, VariablesChangeTheirLength) {
  ExpectResults({
      {"a join that grows",
       "var y = []; for i in range(n) { y = concat({y, x[:i]}); } return y;",
       "<6> 1 1 2 1 2 3"},
      {"one that reads itself",
       "var y = []; for i in range(n + one) { var next = 1;"
       "if i > 0 { next = 2 * max(y); } y = concat({y, [next]}); } return y;",
       "<5> 1 2 4 8 16"},
      {"a selection that shrinks",
       "var rest = arange(2, 3 * n); var primes = i64([]);"
       "while len(rest) > 0 { primes = concat({primes, rest[:1]});"
       "rest = rest[rest % rest[0] != 0]; } return primes;",
       "<i64: 5> 2 3 5 7 11"},
      {"a branch", "var y = [7, 8]; if one > 0 { y = x; } return y;",
       "<4> 1 2 3 4"},
      {"a break",
       "var y = x; for i in range(9) { y = y[1:]; if sum(y) < 8 { break; } }"
       "return y;",
       "<2> 3 4"},
      {"a return", "return above(x, 2 * f64(one)), above(x, 10 * f64(one));",
       "<2> 3 4; <1> 10"},
      {"both axes",
       "var M = eye(1); for i in range(2 * one) { M = pad(M, [0, 1], i + 2); "
       "M[0, i] = 9; } return M;",
       "<3,3> 9 9 3 2 2 3 3 3 3"},
      {"fields",
       "Pair p = {x, x}; while len(p.a) > 2 * one { p.a = p.a[1:]; p.b = "
       "p.b[:-1]; }"
       "return p.a * p.b;",
       "<2> 3 8"},
  });
}

TEST(SizesTest, Errors) {
  ExpectErrors({
      {"lengths that differ", "return x + x[x > 1];",
       "2:10: error: cannot broadcast"},
      {"a length of 1 is not stretched", "return x + x[:one];",
       "2:10: error: cannot broadcast"},
      {"a product", "return x[one:] @ A;", "2:16: error: cannot multiply"},
      {"an argument", "return dot(x, x[one:]);",
       "2:8: error: 'b' is declared <n>"},
      {"a negative size", "return zeros(one - n);",
       "2:8: error: a length cannot be negative"},
      {"the greatest of nothing", "return max(x[x > 9]);", "2:8: error: "},
      {"an index of nothing", "return x[x > 9][0];",
       "2:16: error: index 0 is out of"},
      {"a reshape", "return reshape(x, [3, -1]);",
       "2:8: error: cannot reshape"},
      {"too few rows", "var a, b = x; return a;",
       "there are 2 variables for the rows of <n>"},
      {"a view past the end", "return restride(x, [n], [2]);", "is out of"},
      {"a fraction", "return zeros(n / 2);",
       "2:8: error: the first argument of 'zeros' must be a list of whole "
       "numbers"},
      {"a step", "return x[::one];",
       "the step of a slice of <n> must be a literal"},
      {"a rank that changes", "if one > 0 { x = A; } return x;",
       "on one path to here"},
  });
  EXPECT_THAT(Outcome("def main() { var x<m> = 0; }"),
              HasSubstr("1:20: error: unknown variable 'm'"));
  EXPECT_THAT(Outcome("def main(n, x<n>) {}"),
              HasSubstr("1:15: error: 'n' is already declared"));
}

TEST(SizesTest, AnEinsumOfNoTermsIsZero) {
  ExpectResults({
      {"with a factor outside the sum",
       R"(var y = x[x > 9]; return einsum("i,j,j->i", x / 0, y, y);)",
       "<4> 0 0 0 0"},
  });
}

TEST(SizesTest, TheGreatestOfNothingFailsOnlyWhereItRuns) {
  ExpectResults({
      {"in a branch that is not taken",
       "var y = 7; if one > 1 { y = max(x[:0]) + argmin(x[:0]); } return y;",
       "<> 7"},
  });
  ExpectErrors({
      {"in one that is", "var y = 7; if one > 0 { y = max(x[:0]); } return y;",
       "error: "},
  });
}

TEST(SizesTest, OnlyShortLoopsAreUnrolledForTheirShapes) {
  const struct {
    absl::string_view name, loop;
    int64_t unroll;
    bool is_unrolled;
  } kCases[] = {
      {"a short one", "range(30) { x[i] = sum(x[:i]); }", kDefaultUnroll, true},
      {"unless that is off", "range(30) { x[i] = sum(x[:i]); }", 0, false},
      {"a long one", "range(5000) { x[0] = sum(x[:i]); }", kDefaultUnroll,
       false},
      {"a short join", "range(30) { x = concat({x, [1]}); }", kDefaultUnroll,
       true},
      {"a long join", "range(5000) { x = concat({x, [1]}); }", kDefaultUnroll,
       false},
      {"where it would not help", "range(30) { x[i] = sum(x[x > i]); }",
       kDefaultUnroll, false},
  };
  for (const auto& [name, loop, unroll, is_unrolled] : kCases) {
    const auto procedure = LowerTextToProcedure(
        absl::StrCat("def main(x<30>) { for i in ", loop, " return x; }"),
        {.unroll = unroll});
    ASSERT_TRUE(procedure.ok()) << name << ": " << procedure.status();
    EXPECT_EQ(procedure->AsProgram() != nullptr, is_unrolled) << name;
  }
}

}  // namespace
}  // namespace yolk::frontend
