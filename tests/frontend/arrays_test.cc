// Indexing, joins, masks, einsum and integers: their values, their printed
// form and their errors.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "tests/frontend/results.h"

namespace yolk::frontend {
namespace {

using ::testing::StartsWith;

struct Case {
  absl::string_view name;
  absl::string_view source;
  absl::string_view want;
};

// Each input counts up from 1, so A is [[1,2,3],[4,5,6]].
constexpr absl::string_view kHead =
    "def main(A<2,3>, v<3>, s<f32: 2>, ids<i64: 2>, k<i32: 3>, one<i64:>) {\n";

std::string Returning(absl::string_view expression) {
  return absl::StrCat(kHead, "return\n", expression, "; }");
}

// The printed program must give the same values and types.
void ExpectResults(absl::string_view source, const Case& c) {
  const absl::StatusOr<ir::Program> program = LowerText(source);
  ASSERT_TRUE(program.ok()) << c.name << ": " << program.status().message();
  EXPECT_EQ(Results(*program), c.want) << c.name;
  const std::string printed = ir::ToToy(*program);
  EXPECT_EQ(Outcome(printed), c.want) << c.name << ", printed as\n" << printed;
}

void ExpectValues(absl::Span<const Case> cases) {
  for (const Case& c : cases) ExpectResults(Returning(c.source), c);
}

// Each `want` starts with the error's column.
void ExpectErrors(absl::Span<const Case> cases) {
  for (const Case& c : cases) {
    EXPECT_THAT(Outcome(Returning(c.source)),
                StartsWith(absl::StrCat("<text>:3:", c.want)))
        << c.name;
  }
}

TEST(ArraysTest, Indexing) {
  ExpectValues({
      {"a row", "A[0], A[-1]", "<3> 1 2 3; <3> 4 5 6"},
      {"an element", "A[1, -2], A[1][0]", "<> 5; <> 4"},
      {"ranges", "A[1:, ::2], v[1:-1]", "<1,2> 4 6; <1> 2"},
      {"backward", "v[::-1], v[-1:0:-2]", "<3> 3 2 1; <1> 3"},
      {"clamped", "v[-9:9], v[9:-9:-2], v[:1e30]",
       "<3> 1 2 3; <2> 3 1; <3> 1 2 3"},
      {"empty", "v[2:1], A[:, 3:], A[[]]", "<0>; <2,0>; <0,3>"},
      {"new axes", "v[..., None], v[None]", "<3,1> 1 2 3; <1,3> 1 2 3"},
      {"ellipsis", "A[..., 1], A[0, ..., 1]", "<2> 2 5; <> 2"},
      {"of a literal and of a call", "[7, 8][1], (A @ v)[1:]", "<> 8; <1> 32"},
      {"tighter than operators", "-v[1] ** 2", "<> -4"},
      {"rows", "A[ids - 1], A[-k[:2]]", "<2,3> 1 2 3 4 5 6; <2,3> 4 5 6 1 2 3"},
      {"columns", "A[:, ids]", "<2,2> 2 3 5 6"},
      {"a scalar input", "A[one]", "<3> 4 5 6"},
      {"a literal list", "v[[2, 0, 0]]", "<3> 3 1 1"},
      {"pairs", "A[arange(2), ids], A[[1, 0], -ids]", "<2> 2 6; <2> 6 2"},
      {"a known mask", "v[arange(3) != 1]", "<2> 1 3"},
  });
}

TEST(ArraysTest, LookupsAndWrites) {
  ExpectValues({
      {"take", "take(A, ids, 1), take(A, one, -2)", "<2,2> 2 3 5 6; <3> 4 5 6"},
      {"take from all", "take(A, k)", "<3> 2 3 4"},
      {"a matrix of indices", "take(v, [[0, 2], [2, 1]], 0)", "<2,2> 1 3 3 2"},
      {"repeats add up", "scatter_add(v, ids * 0, [10, 20]), v",
       "<3> 31 2 3; <3> 1 2 3"},
      {"values broadcast", "scatter_add(A, [one], 1)", "<2,3> 1 2 3 5 6 7"},
      {"counts", "scatter_add(k * 0, k // 2, 1)", "<i32: 3> 1 2 0"},
      {"set", "A.at[:, 1:].set(0)", "<2,3> 1 0 0 4 0 0"},
      {"the last write stays", "v.at[ids * 0].set([8, 9])", "<3> 9 2 3"},
      {"combine", "v.at[ids].mul(2), v.at[::2].maximum(2)",
       "<3> 1 4 6; <3> 2 2 3"},
  });
}

TEST(ArraysTest, Joins) {
  ExpectValues({
      {"rows", "concat({A, v[None]}, 0)", "<3,3> 1 2 3 4 5 6 1 2 3"},
      {"from the end", "concat({A[:, :1], A[:, 2:], A[:, :0]}, -1)",
       "<2,2> 1 3 4 6"},
      {"one part", "concat({v}, 0)", "<3> 1 2 3"},
      {"types meet", "concat({s, [0.5], ids}, 0)", "<f32: 5> 1 2 0.5 1 2"},
      {"stack", "stack({v, -v}, 1)", "<3,2> 1 -1 2 -2 3 -3"},
      {"a list of values", "[v[2], 0, one]", "<3> 3 0 1"},
      {"pad", "pad(A[:1], [[1, 0], [0, 1]])", "<2,4> 0 0 0 0 1 2 3 0"},
      {"pad with a value", "pad(s, [[1, 0]], -1 / 0), pad(ids, 1, 7)",
       "<f32: 3> -inf 1 2; <i64: 4> 7 1 2 7"},
      {"pad with an input", "pad(v[:0], [1, 1], v[2])", "<2> 3 3"},
  });
}

TEST(ArraysTest, MasksAndPowers) {
  ExpectValues({
      {"order", "v < 2, v <= 2, v > 2, 2 >= v",
       "<bool: 3> 1 0 0; <bool: 3> 1 1 0; <bool: 3> 0 0 1; <bool: 3> 1 1 0"},
      {"NaN is unequal", "v * (0 / 0) == v, v * (0 / 0) != v",
       "<bool: 3> 0 0 0; <bool: 3> 1 1 1"},
      {"and before or", "(v > 2) | (v > 1) & ~(v > 0)", "<bool: 3> 0 0 1"},
      {"bits before comparisons", "k & 1 == 1", "<bool: 3> 1 0 1"},
      {"sums before bits", "k | k + 1", "<i32: 3> 3 3 7"},
      {"where broadcasts", "where(v > 1, A, 0)", "<2,3> 0 2 3 0 5 6"},
      {"where of literals adapts", "where(ids > 1, 1, 0) * s", "<f32: 2> 0 2"},
      {"any and all", "any(A > 5), all(A > 1, 1), all(v[:0] > 9)",
       "<bool:> 1; <bool: 2> 0 1; <bool:> 1"},
      {"powers group right", "2 ** 3 ** 2", "<> 512"},
      {"a minus on each side", "-2 ** 2, (-2) ** 2, 2 ** -1",
       "<> -4; <> 4; <> 0.5"},
      {"powers keep the type", "s ** 3, k ** k, 2 ** ids",
       "<f32: 2> 1 8; <i32: 3> 1 4 27; <i64: 2> 2 4"},
      {"a root of integers", "(k * k) ** 0.5", "<3> 1 2 3"},
      {"floors", "-k // 2, -k % 2, -v // 2",
       "<i32: 3> -1 -1 -2; <i32: 3> 1 0 1; <3> -1 -1 -2"},
  });
}

TEST(ArraysTest, Reductions) {
  ExpectValues({
      {"flat position", "argmax(A), argmin(-A, 1)", "<i64:> 5; <i64: 2> 2 2"},
      {"the first of equals", "argmax(minimum(v, 2)), argmin(v * 0)",
       "<i64:> 1; <i64:> 0"},
      {"a NaN wins", "argmax(sqrt(1 - v)), argmin(sqrt(1 - v))",
       "<i64:> 1; <i64:> 1"},
      {"keepdims", "argmax(A, 0, keepdims)", "<i64: 1,3> 1 1 1"},
      {"prod", "prod(A), prod(A, 0), prod(v[:0])", "<> 720; <3> 4 10 18; <> 1"},
      {"cumsum", "cumsum(A, 1), cumsum(v > 1, 0)",
       "<2,3> 1 3 6 4 9 15; <i64: 3> 0 1 2"},
      {"totals widen", "sum(v > 1), prod(k), max(k), mean(ids)",
       "<i64:> 2; <i64:> 6; <i32:> 3; <> 1.5"},
  });
}

TEST(ArraysTest, Einsum) {
  ExpectValues({
      {"three operands", R"(einsum("ij,j,ik->k", A, v, A))", "<3> 142 188 234"},
      {"an implicit result is sorted", R"(einsum("ji", A))",
       "<3,2> 1 4 2 5 3 6"},
      {"repeated labels",
       R"(einsum("ii", A[:, 1:]), einsum("ii->i", A[:, 1:]))", "<> 8; <2> 2 6"},
      {"ellipsis", R"(einsum("...j,j", A, v))", "<2> 14 32"},
      {"a unit extent broadcasts", R"(einsum("ij,j->i", A, v[1:2]))",
       "<2> 12 30"},
      {"spaces and single quotes", "einsum(' i , -> i ', v, 2)", "<3> 2 4 6"},
      {"integers", R"(einsum("i,i", k, k))", "<i32:> 14"},
  });
}

TEST(ArraysTest, MadeArraysAndShapes) {
  ExpectValues({
      {"eye adapts", "eye(2) * s, eye(0)", "<f32: 2,2> 1 0 0 2; <0,0>"},
      {"eye with an offset", "eye(2, 3, 1)", "<2,3> 0 1 0 0 0 1"},
      {"arange", "arange(3), arange(5, 0, -2), arange(-1)",
       "<i64: 3> 0 1 2; <i64: 3> 5 3 1; <i64: 0>"},
      {"diag", "diag(ids), diag(A), diag(A, 1)",
       "<i64: 2,2> 1 0 0 2; <2> 1 5; <2> 2 6"},
      {"triangles", "tril(A), triu(A, 1)",
       "<2,3> 1 0 0 4 5 0; <2,3> 0 2 3 0 0 6"},
      {"trace", "trace(A), trace(diag(k))", "<> 6; <i64:> 6"},
      {"shape", "shape(A), shape(one)", "<2> 2 3; <0>"},
      {"as a bound", "s[:shape(s)[-1] / 2]", "<f32: 1> 1"},
      {"as an extent", "reshape(A, [shape(v)[0], -1])", "<3,2> 1 2 3 4 5 6"},
      {"as an axis", "sum(A, shape(s)[0] - 1)", "<2> 6 15"},
      {"as a number", "s / shape(s)[0], k * shape(s)",
       "<f32: 2> 0.5 1; <i32: 3> 2 4 6"},
  });
}

TEST(ArraysTest, LinearAlgebra) {
  ExpectValues({
      {"a vector and a matrix", "solve(A[:, :2], [5, 14]), solve(A[:, :2], A)",
       "<2> 1 2; <2,3> 1 0 -1 0 1 2"},
      {"one matrix for a batch", "solve(diag(v[:2]), stack({A, -A}))[1, 1]",
       "<3> -2 -2.5 -3"},
      {"integers become floats", "inv(diag(ids)), inv(diag(s))",
       "<2,2> 1 0 0 0.5; <f32: 2,2> 1 0 0 0.5"},
      {"determinants", "det(A[:, :2]), slogdet(eye(2)[::-1]), det(A[:0, :0])",
       "<> -3; <2> -1 0; <> 1"},
      {"only the lower triangle counts", "cholesky([[4, 7], [2, 10]])",
       "<2,2> 2 0 1 3"},
      {"powers",
       "matrix_power(diag(ids), 5), matrix_power(diag(s), -2), "
       "matrix_power(A[:, 1:], 0)",
       "<i64: 2,2> 1 0 0 32; <f32: 2,2> 1 0 0 0.25; <2,2> 1 0 0 1"},
      {"a triangle, transposed and along an axis",
       "triu_solve(A[:, :2], [1, 7], 1), tril_solve(A[:, :2], [[1, 9]], 0, 1)",
       "<2> 1 1; <1,2> 1 1"},
      {"a symmetric matrix", "cho_solve(cho_factor(A[:, :2]), [3, 7])",
       "<2> 1 1"},
  });
}

TEST(ArraysTest, ElementTypes) {
  ExpectValues({
      {"a float's type wins", "ids * s, (ids > 1) + s",
       "<f32: 2> 1 4; <f32: 2> 1 3"},
      {"a quotient is f64", "k / 2, k / k", "<3> 0.5 1 1.5; <3> 1 1 1"},
      {"whole literals adapt", "k + 1, k * 2.0, k * 0.5",
       "<i32: 3> 2 3 4; <i32: 3> 2 4 6; <3> 0.5 1 1.5"},
      {"integers widen", "k + one, k + (v > 1)",
       "<i64: 3> 2 3 4; <i32: 3> 1 3 4"},
      {"a mask and a literal", "(s > 1) * 2, (s > 1) * 2.0",
       "<i64: 2> 0 2; <2> 0 2"},
      {"casts", "i64(-v / 2), i32(v > 1), bool(v - 2)",
       "<i64: 3> 0 -1 -1; <i32: 3> 0 1 1; <bool: 3> 1 0 1"},
      {"wrapping", "k[0] + 2147483647 < 0", "<bool:> 1"},
      {"a comparison takes any literal", "k[0] < 3000000000", "<bool:> 1"},
      {"long literals are exact", "one + 9007199254740993 - 9007199254740992",
       "<i64:> 2"},
  });
}

TEST(ArraysTest, Programs) {
  const Case kCases[] = {
      {"several results",
       "def f(x) { return x, -x; } def main() { var a, b = f(2); return b, a; "
       "}",
       "<> -2; <> 2"},
      {"several rows",
       "def main(A<2,3>) { var m, n = shape(A); return eye(m) * n; }",
       "<2,2> 3 0 0 3"},
      {"declared types",
       "def main() { var a<i32: 2>, b<bool:> = [1, 2], 1; return a, b; }",
       "<i32: 2> 1 2; <bool:> 1"},
      {"an annotation against its value",
       "def main() { var a<2>=[1, 2]; return a>=2; }", "<bool: 2> 0 1"},
      {"no new word is reserved",
       "struct S { var at; } def main() { var None = 1; var i64 = 2;"
       " var shape = 3; S where = {[4]}; return None + i64 + shape + "
       "where.at[0]; }",
       "<> 10"},
      {"functions hide the new builtins",
       "def where(x) { return -x; } def eye(a, b) { return a * b; }"
       "def einsum(x) { return x; } def main() { return einsum(where(eye(2, "
       "3))); }",
       "<> -6"},
      {"a bad index in dead code",
       "def main(v<2>) { var unused = v[2]; return v; }", "<2> 1 2"},
  };
  for (const Case& c : kCases) ExpectResults(c.source, c);
}

TEST(ArraysTest, PrintsAsWritten) {
  const absl::string_view kResults[] = {
      "A[1:, ::2], v[::-1], A[0], A[:, ids]",
      "concat({A, A, A}, 1), pad(v, [[1,2]]), pad(k, [[0,1]], 7)",
      "where((v > 1) & ~(v == 2), A, 0), any(k < 2)",
      "scatter_add(v, ids, 1), A.at[:, 1:].set(0)",
      "argmax(A, 1), prod(v), tril(A), diag(v), eye(2), arange(4)",
  };
  for (const absl::string_view results : kResults) {
    const std::string source =
        absl::StrCat(kHead, "  return ", results, ";\n}\n");
    EXPECT_EQ(ir::ToToy(*LowerText(source)), source);
  }
}

TEST(ArrayErrorsTest, Indexing) {
  ExpectErrors({
      {"past the end", "A[0, 3]",
       "2: error: index 3 is out of range for axis 1 of <2,3>"},
      {"before the start", "A[-3]",
       "2: error: index -3 is out of range for axis 0 of <2,3>"},
      {"in a list", "take(A, [0, 5], 1)",
       "1: error: index 5 is out of range for axis 1 of <2,3>"},
      {"computed", "v[arange(3) + 1]",
       "2: error: index 3 is out of range for axis 0 of <3>"},
      {"in a write", "scatter_add(v, [3], 1)",
       "1: error: index 3 is out of range for axis 0 of <3>"},
      {"too many", "v[0, 0]", "2: error: too many indices for <3>"},
      {"two ellipses", "A[..., ...]",
       "2: error: an index of <2,3> can have only one '...'"},
      {"none", "A[]", "3: error: expected an index or a slice"},
      {"a gap", "A[0,,1]", "5: error: expected an expression, found ','"},
      {"a third colon", "v[1:2:1:]",
       "8: error: expected ',' or ']', found ':'"},
      {"a write with no 'at'", "v[0].set(1)", "5: error: a changed copy is"},
      {"a fraction", "A[0.5]",
       "2: error: the indices of <2,3> must be whole numbers"},
      {"floats", "A[v]", "2: error: indices must be integers, not f64"},
      {"a zero step", "A[::0]",
       "2: error: the step of a slice of <2,3> cannot be 0"},
      {"an odd half", "v[:shape(v)[0] / 2]",
       "2: error: a bound of a slice of <3> must hold whole numbers, not 1.5"},
      {"values that do not fit", "scatter_add(A, [0, 1], [1, 2])",
       "1: error: cannot broadcast the values <2> to the selected shape [2,3]"},
      {"no such method", "v.at[0].put(1)",
       "5: error: 'x.at[...]' has no method 'put'"},
  });
}

TEST(ArrayErrorsTest, LinearAlgebra) {
  ExpectErrors({
      {"not square", "inv(A)",
       "1: error: 'inv' needs a square matrix, not <2,3>"},
      {"other sides", "solve(A[:, :2], v)",
       "1: error: cannot solve with <2,2> for <3>"},
      {"no factors", "lu_solve(A, v)",
       "1: error: 'solve' needs the factors of a matrix, not <2,3>"},
  });
}

TEST(ArrayErrorsTest, Joins) {
  ExpectErrors({
      {"ragged", "concat({A, A[:, 1:]}, 0)",
       "1: error: cannot join <2,3> and <2,2> along axis 0"},
      {"ranks", "concat({A, v}, 0)", "1: error: cannot join <2,3> and <3>"},
      {"axis", "concat({A, A}, 2)",
       "1: error: axis 2 is out of range for <2,3>"},
      {"ragged stack", "stack({v, v[1:]}, 0)",
       "1: error: cannot stack <3> and <2>"},
      {"no braces", "concat(A, 0)",
       "8: error: 'concat' needs tensors in braces"},
      {"widths of floats", "concat({v, s}, 0)",
       "1: error: 'concat' cannot mix f64 and f32"},
      {"too many widths", "pad(v, [[1, 1], [1, 1]])",
       "1: error: 'pad' needs a pair of widths for each axis of <3>"},
      {"a negative width", "pad(v, [[-1, 1]])", "1: error: cannot pad <3> by"},
      {"a value with a shape", "pad(A, 1, v)",
       "1: error: 'pad' fills with a scalar, not <3>"},
  });
}

TEST(ArrayErrorsTest, Einsum) {
  ExpectErrors({
      {"extents", R"(einsum("ij,jk", A, A))",
       "1: error: einsum 'ij,jk' of <2,3>, <2,3>: 'j' has extent 3 in <2,3> "
       "but 2 in <2,3>"},
      {"rank", R"(einsum("i", A))",
       "1: error: einsum 'i' of <2,3>: 'i' has 1 label for <2,3>"},
      {"operands", R"(einsum("ij,j", A))",
       "1: error: einsum 'ij,j' of <2,3>: it has subscripts for 2 operands"},
      {"unknown in the result", R"(einsum("i->j", v))",
       "1: error: einsum 'i->j' of <3>: the result has 'j', but no operand"},
      {"twice in the result", R"(einsum("i->ii", v))",
       "1: error: einsum 'i->ii' of <3>: the result has 'i' twice"},
      {"no square", R"(einsum("ii", A))",
       "1: error: einsum 'ii' of <2,3>: 'i' is repeated over unequal axes"},
      {"no letter", R"(einsum("i1", A))",
       "1: error: einsum 'i1' of <2,3>: 'i1' may hold only letters"},
      {"a lost ellipsis", R"(einsum("...j->j", A))",
       "1: error: einsum '...j->j' of <2,3>: the result needs a '...'"},
      {"no operand", R"(einsum("i"))",
       "1: error: 'einsum' takes at least 2 arguments, not 1"},
      {"no quotes", "einsum(A, A)", "8: error: 'einsum' needs subscripts"},
      {"an open quote", R"(einsum("i, v))",
       "8: error: this quote is not closed"},
      {"a text elsewhere", R"(sum("i"))",
       "5: error: a text can only be the first argument of 'einsum'"},
  });
}

TEST(ArrayErrorsTest, TypesAndTheRest) {
  ExpectErrors({
      {"a chain", "1 < v < 3", "7: error: comparisons do not chain"},
      {"bits of floats", "v & v",
       "3: error: '&' takes booleans and integers, not f64"},
      {"a negative mask", "-(v > 1)", "1: error: '-' does not take booleans"},
      {"a negative power", "k ** -1",
       "3: error: cannot raise the integers <i32: 3> to a negative power"},
      {"a wide literal", "k + 3000000000",
       "3: error: the literal 3000000000 does not fit in i32"},
      {"a rounded literal", "one + (2 ** 60 + 1)",
       "5: error: literals are computed in f64"},
      {"where's shapes", "where(v > 1, A, [1, 2])",
       "1: error: 'where' cannot broadcast <bool: 3> and <2,3> and <2>"},
      {"an empty argmax", "argmax(A[:0], 0)",
       "1: error: 'argmax' has no value over an empty axis of <0,3>"},
      {"no diagonal", "trace(v)", "1: error: <3> has no diagonal"},
  });
  EXPECT_THAT(Outcome("def main() { var a, b = 1, 2, 3; }"),
              StartsWith("<text>:1:25: error: there are 2 variables for 3"));
}

}  // namespace
}  // namespace yolk::frontend
