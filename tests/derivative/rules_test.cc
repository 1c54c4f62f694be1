// Every operation's derivative, against finite differences.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "tests/derivative/campaign.h"
#include "tests/derivative/finite_differences.h"

namespace yolk::differential {
namespace {

// Holds if the first two derivatives are confirmed in every element.
void ExpectAgreement(ir::Program program, double least, double most) {
  Random random(1);
  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : program.parameters) {
    ir::Tensor& x = inputs.emplace_back(*ir::Tensor::Allocate(parameter.type));
    for (int64_t i = 0; i < x.size(); ++i) {
      x.Set(i, least + (most - least) * random.Fraction());
    }
  }
  for (const int order : {1, 2}) {
    const absl::StatusOr<Agreement> found = Compare(program, inputs, random);
    ASSERT_TRUE(found.ok()) << "order " << order << ": " << found.status();
    EXPECT_GT(found->compared, 0) << "order " << order;
    EXPECT_EQ(found->rough + found->singular, 0) << "order " << order;
    program = *GradientOf(program, random);
  }
}

// The exponentials inside and outside give every operation a cotangent that
// varies, and a second derivative.
absl::StatusOr<ir::Program> Around(absl::string_view expression) {
  return frontend::LowerText(absl::StrCat(
      "def main(a<3,4>, b<4,4>, c<2,3,3>, u<4>, s<1>) {"
      "var A = exp(a / 2); var B = b + 3 * eye(4); var v = exp(u / 2);"
      "var C = c + 3 * eye(3); var ids = i64([2, 0, -1, 0]);"
      "return sin(",
      expression, "); }"));
}

constexpr const char* kExpressions[] = {
    "A + v * arange(4) - s",
    "A * A * v / (v + s * s)",
    "maximum(A, v) * minimum(A, 1) + abs(a)",
    "where(a > 0, sqrt(a), where(a < -0.3, log(-a), v))",
    "second(A, v) + keep(A)",
    "A ** 3 + A ** 1.5 + A ** -2.5 + A ** v + 2 ** a",
    "A ** -3 + A ** 7 / 30 + A ** -0.5 + A ** 2.5",
    "A % (v / 3) + A // v",
    "A * (a > 0) + argmax(a, 0)",
    "transpose(C, [2, 0, 1])",
    "reshape(A, [2, 1, 6]) + reshape(v, [2, 2, 1])",
    "reshape(transpose(A), [3, 4]) * v",
    "broadcast(v, [2, 3, 4])",
    "A[1:, ::-2] * B[::3, 1:3] + A[0, -1]",
    "v[1:] * v[:-1] + v[::-1][:3]",
    "reshape(B, [16])[1::2][::3] * reshape(B, [16])[::3][::-2]",
    "concat({v[::2], v, v[:0], v[1:]})[::3]",
    "diagonal(B) * diagonal(B[::-1]) + trace(B @ B)",
    "diagonal(C, 1, 1, 2)",
    "restride(v, [3, 2], [1, 1]) * restride(A, [3, 2], [-2, 0], 9)",
    "restride(B, [2, 2, 3, 2], [4, 2, 4, 1])",
    "restride(B, [2, 2, 2, 2], [-1, 8, 1, 1], 5)",
    "restride(A, [4, 3], [2, 1]) @ v[1:]",
    "restride(reshape(A, [12]), [9, 4], [1, 1]) @ v",
    "stack({v, u, v}, 1) * transpose(A)",
    "pad(A, [[1, 0], [2, 1]], s[0])",
    "A.at[1:, ::2].set(B[:2, :2])",
    "v.at[1:].add(v[:-1]).at[0].set(s[0])",
    "v[ids] * A[ids] + take(B, ids, 1) + B[ids, ids]",
    "v[wrap_indices(ids, [4], 0)]",
    "scatter_add(A, ids, B)",
    "A.at[ids].set(B)",
    "v.at[i64([1, 1, 3])].maximum(A[0, :3]) + v.at[ids].minimum(A[1])",
    "diag(v) @ B + diag(v[1:], 1) + diag(diag(B))",
    "tril(B) @ triu(B, 1)",
    "sum(A, 0) + mean(A) + sum(C, [0, 2])[0]",
    "max(A, 0) * min(A) + max(C, [0, 2])[1]",
    "prod(A, 0) + prod(C / 2, [0, 2])[1] + prod(v)",
    "prod(v - v[0]) + prod(concat({v, s - s, s - s}))",
    "cumsum(A, 0) * cumsum(A, 1) / 4",
    "cumprod(reshape(a, [12])) + cumprod(reshape(A, [12]) - A[1, 1])",
    "cummax(A, 1) + cummin(A, 0) + cummax(broadcast(v, [3, 4]), 0)",
    "A @ B / 4 + v @ B + v @ v / 4",
    "C @ C[0] / 4",
    R"(einsum("ij,bik,j->bk", A, C, v) / 9 + einsum("bii->i", C))",
    "solve(B, v) + solve(B, transpose(A))[:, 0]",
    "solve(C, A) + solve(C, v[1:])[..., None]",
    "inv(C) * det(C)[:, None, None] / 30",
    "slogdet(C)",
    "cholesky(C) + cholesky(B)[1:, 1:]",
    "cho_solve(cho_factor(B), transpose(A))",
    "tril_solve(B, v) + triu_solve(B, v) + tril_inv(B) + triu_det(B) / 90",
    "sum(a[:0], 0) + transpose(a[:0]) @ s[:0] + v",
    "dft(C / 4) * idft(C / 4, 0)",
    "rdft(A / 4) + rdft(A[:, 1:] / 4, 0)[:, :1]",
    "irdft(C / 9) + irdft(C / 9, 0, 5)[:3, :1]",
};

// `exp(x * signs(x))`, where a foreign routine finds the signs.
ir::Program WithForeignRoutine() {
  const int64_t signs = ir::RegisterForeign("signs", [](void* const* buffers) {
    const auto* x = static_cast<const double*>(buffers[1]);
    std::transform(x, x + 3, static_cast<double*>(buffers[0]),
                   [](double x) { return std::copysign(1.0, x); });
    return true;
  });
  ir::Builder b;
  const ir::ValueId x = *b.AddParameter({"x", {ir::DType::kF64, {3}}});
  const ir::ValueId sizes =
      b.Emit(ir::Elementwise{ir::Function::kMultiply},
             {x, b.Emit(ir::Foreign{signs, 1, ir::DType::kF64, 3, 10}, {x})});
  return b.Finish({b.Emit(ir::Elementwise{ir::Function::kExp}, {sizes})});
}

// `exp(x[mask] / len(x))`. Toy has these operations only in a procedure.
ir::Program WithRunTimeSizes() {
  using enum ir::Function;
  ir::Builder b;
  const ir::ValueId x = *b.AddParameter({"x", {ir::DType::kF64, {3}}});
  const ir::Constant mask{ir::Tensor::Of({ir::DType::kBool, {3}}, {1, 0, 1})};
  const ir::ValueId kept =
      b.Emit(ir::Take{0}, {x, b.Emit(ir::Nonzero{2}, {b.Emit(mask, {})})});
  const ir::ValueId length =
      b.Emit(ir::Elementwise{kToF64}, {b.Emit(ir::Size{3}, {})});
  const ir::ValueId shares =
      b.Emit(ir::Elementwise{kDivide},
             {kept, b.Emit(ir::Broadcast{{2}, {}}, {length})});
  return b.Finish({b.Emit(ir::Elementwise{kExp}, {shares})});
}

TEST(RulesTest, EveryOperationAgreesWithFiniteDifferences) {
  std::set<size_t> seen;
  const auto expect_agreement = [&](const ir::Program& program) {
    for (const ir::Node& node : program.nodes) seen.insert(node.op.index());
    ExpectAgreement(program, -1, 1);
  };
  expect_agreement(WithRunTimeSizes());
  expect_agreement(WithForeignRoutine());
  for (const char* expression : kExpressions) {
    SCOPED_TRACE(expression);
    const absl::StatusOr<ir::Program> program = Around(expression);
    ASSERT_TRUE(program.ok()) << program.status();
    expect_agreement(*program);
  }
  EXPECT_EQ(seen.size(), std::variant_size_v<ir::Op>)
      << "an operation is in no expression";
}

// `function` of all of its arguments, or with `scatters`, at repeated indices.
ir::Program Applying(ir::Function function, bool scatters) {
  ir::Builder builder;
  ir::ValueIds operands;
  for (int i = 0; i < Info(function).arity; ++i) {
    operands.push_back(*builder.AddParameter({"x", {ir::DType::kF64, {5}}}));
  }
  if (!scatters) {
    return builder.Finish({builder.Emit(ir::Elementwise{function}, operands)});
  }
  const ir::Constant places{
      ir::Tensor::OfIntegers({ir::DType::kI64, {5}}, {3, 1, 3, -2, 0})};
  operands.insert(operands.begin() + 1, builder.Emit(places, {}));
  return builder.Finish({builder.Emit(ir::Scatter{function, 0}, operands)});
}

TEST(RulesTest, EveryFunctionAgreesWithFiniteDifferences) {
  for (size_t row = 0; row < ir::FunctionTable().size(); ++row) {
    const auto function = static_cast<ir::Function>(row);
    const ir::FunctionInfo& info = Info(function);
    if (!info.Takes(ir::DType::kF64) || info.result || info.name == "where") {
      continue;
    }
    SCOPED_TRACE(info.name);
    const double shift = info.name == "acosh" ? 1 : 0;
    ExpectAgreement(Applying(function, false), shift + 0.4, shift + 0.9);
  }
}

TEST(RulesTest, FunctionsAgreeBelowZero) {
  for (const char* name : {"abs", "fabs", "cbrt", "lgamma", "tgamma", "j1",
                           "atan2", "copysign", "fmod", "remainder", "hypot"}) {
    SCOPED_TRACE(name);
    ExpectAgreement(Applying(*ir::FindFunction(name), false), -2.8, -2.2);
  }
}

TEST(RulesTest, ScattersAgreeAtRepeatedIndices) {
  for (const char* name :
       {"+", "-", "*", "/", "maximum", "minimum", "second"}) {
    SCOPED_TRACE(name);
    ExpectAgreement(Applying(*ir::FindFunction(name), true), 0.5, 1.5);
  }
}

TEST(RulesTest, RandomProgramsAgreeWithFiniteDifferences) {
  DerivativeTally tally;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const absl::Status status = TryDerivatives(seed, seed % 20 == 0, tally);
    ASSERT_TRUE(status.ok()) << status.message();
  }
  EXPECT_GT(tally.first_agrees, 100) << ToString(tally);
  EXPECT_GT(tally.second_agrees, 50) << ToString(tally);
}

}  // namespace
}  // namespace yolk::differential
