// Factorizations and solves in compiled code: generated, and through LAPACK.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/interpreter.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::Tensor;
using ::testing::HasSubstr;

ir::Program Lowered(const std::string& text) {
  return frontend::LowerText(text).value();
}

void ExpectAgreement(const ir::Program& program, const plan::Target& target) {
  const std::vector<Tensor> inputs = SignedInputs(program);
  const auto want = ir::Interpret(program, inputs);
  const auto got = RunCompiled(program, target, inputs);
  ASSERT_TRUE(want.ok() && got.ok()) << want.status() << got.status();
  for (size_t output = 0; output < want->size(); ++output) {
    const Tensor& x = (*got)[output];
    const Tensor& y = (*want)[output];
    double error = 0;
    double size = 0;
    for (int64_t i = 0; i < y.size(); ++i) {
      error += std::abs(x.Get(i) - y.Get(i));
      size += std::abs(y.Get(i));
    }
    const double tolerance = y.type().dtype == ir::DType::kF32 ? 1e-4 : 1e-12;
    EXPECT_LE(error, tolerance * size) << "output " << output;
  }
}

// G needs pivoting. The runtime finds that S is definite and that the triangles
// are triangles, and that H, though symmetric, needs pivoting too.
constexpr char kEveryUse[] = R"(
  def main(X<TYPE: BATCH N,N>, B<TYPE: BATCH N,5>, C<TYPE: BATCH 2,3,N>, v<TYPE: N>) {
    var D = X + N * eye(N);
    var G = D[..., ::-1, :];
    var S = D + einsum("...ij->...ji", D);
    var H = S[..., ::-1, :] + eye(N) / 2;
    var F = lu_factor(G);
    return solve(G, B), solve(G, v), lu_solve(F, B, 1), lu_solve(F, C, 1, -1),
           lu_solve(F, einsum("...ijk->...ikj", C), 0, -2), inv(G), slogdet(G),
           det(G / N), cholesky(S), solve(S, B), slogdet(S)[1],
           cho_solve(cho_factor(D), B), cho_solve(cho_factor(H), B),
           solve(tril(D), B), solve(triu(D), B), tril_solve(D, B),
           triu_solve(D, B, 1), tril_solve(D, v, 1), tril_inv(D), triu_inv(D);
  })";

TEST(MatricesTest, AgreeWithTheInterpreter) {
  const struct {
    const char* name;
    const char* type;
    const char* batch;
    int order;
    int threads = 1;
    bool narrow = false;
  } kCases[] = {
      {"one element", "f64", "", 1},
      {"one small matrix", "f64", "", 5},
      {"unrolled, with spare lanes", "f64", "3,", 3},
      {"several chunks", "f32", "9,31,", 2, 3, true},
      {"loops", "f64", "11,", 7},
      {"a batch for LAPACK", "f32", "3,", 37, 2},
      {"recursion", "f64", "", 101},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.name);
    const std::vector<plan::Cpu> cpus = RunnableCpus();
    const plan::Cpu cpu = c.narrow ? cpus.back() : cpus.front();
    ExpectAgreement(
        Lowered(absl::StrReplaceAll(kEveryUse, {{"TYPE", c.type},
                                                {"BATCH", c.batch},
                                                {"N", absl::StrCat(c.order)}})),
        {c.threads > 1 ? Shrunk(cpu) : cpu, c.threads});
  }
}

TEST(MatricesTest, TasksShareOneLargeMatrix) {
  const ir::Program program = Lowered(R"(
    def main(X<401,401>, B<401,70>) {
      var D = X + 30 * eye(401);
      var S = D + transpose(D);
      return solve(D[::-1], B), solve(S, B), cholesky(S), tril_inv(D);
    })");
  const plan::Target target{Shrunk(plan::Cpu::Host()), 3};
  EXPECT_THAT(plan::ToString(plan::MakePlan(program, target)),
              HasSubstr("call runtime, 2 tasks"));
  ExpectAgreement(program, target);
}

TEST(MatricesTest, AWeightedGramMatrixIsHalved) {
  const ir::Program program = Lowered(R"(
    def main(A<64,80>, w<80>, b<64>) {
      return cho_solve(cho_factor((A * (w + 2)) @ transpose(A) + eye(64)), b);
    })");
  const plan::Plan plan = plan::MakePlan(program, {});
  EXPECT_TRUE(std::ranges::any_of(plan.steps, [](const plan::Step& step) {
    return step.kernels[0].triangle.has_value();
  }));
  ExpectAgreement(program, {});
}

TEST(MatricesTest, FailuresNameTheFirstMatrixThatDoesNotSuit) {
  const struct {
    const char* text;
    const char* message;
  } kCases[] = {
      {"def main(A<3,3>) { return inv(A.at[:, 1].set(0)); }",
       "the matrix is singular"},
      {"def main(A<60,60>) { return solve(A.at[7].set(0), A); }",
       "the matrix is singular"},
      {"def main(A<300,3,3>) { return solve(A.at[205::7, 2].set(0), A); }",
       "matrix 205 of the batch is singular"},
      {"def main(A<3,40,40>) { return tril_inv(A.at[1:, 9, 9].set(0)); }",
       "matrix 1 of the batch is singular"},
      {"def main(A<5,2,2>) { return cholesky((A + 9 * eye(2)).at[3].set(1)); }",
       "matrix 3 of the batch is not positive definite"},
      {"def main(A<90,90>) { return cholesky(A); }",
       "the matrix is not positive definite"},
  };
  for (const auto& c : kCases) {
    const ir::Program program = Lowered(c.text);
    const std::vector<Tensor> inputs = SignedInputs(program);
    for (const absl::Status& status :
         {ir::Interpret(program, inputs).status(),
          RunCompiled(program, {Shrunk(plan::Cpu::Host()), 2}, inputs)
              .status()}) {
      EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition) << c.text;
      EXPECT_EQ(status.message(), c.message) << c.text;
    }
  }
}

TEST(MatricesTest, ASingularMatrixHasADeterminantOfZero) {
  for (const int order : {3, 50}) {
    const ir::Program program = Lowered(absl::StrCat(
        "def main(X<", order, ",", order, ">) { var A = X.at[:, 1].set(0); ",
        "return det(A), slogdet(A); }"));
    const auto got = RunCompiled(program, {}, SignedInputs(program));
    ASSERT_TRUE(got.ok()) << got.status();
    EXPECT_EQ((*got)[0], Tensor::Scalar(ir::DType::kF64, 0));
    EXPECT_EQ((*got)[1], Tensor::Of({ir::DType::kF64, {2}}, {0, -INFINITY}));
  }
}

TEST(MatricesTest, ANanBesideZerosDoesNotMakeAMatrixSingular) {
  for (const int order : {3, 9, 70}) {
    const ir::Program program = Lowered(absl::StrReplaceAll(
        R"(def main(X<N,N>, b<N>) {
             var A = X.at[:, 1].set(0).at[2, 1].set(0 / 0);
             return sum(solve(A, b)), sum(inv(A));
           })",
        {{"N", absl::StrCat(order)}}));
    const std::vector<Tensor> inputs = SignedInputs(program);
    for (const auto& got :
         {ir::Interpret(program, inputs), RunCompiled(program, {}, inputs)}) {
      ASSERT_TRUE(got.ok()) << order << ": " << got.status();
      for (const Tensor& sum : *got) EXPECT_TRUE(std::isnan(sum.Get(0)));
    }
  }
}

TEST(MatricesTest, ANanSpreadsAndFactorsOfAnyValuesAreSafe) {
  for (const int order : {3, 9, 70}) {
    const ir::Program program = Lowered(absl::StrReplaceAll(
        R"(def main(X<N,N>, b<N>) {
             var A = (X + N * eye(N)).at[2, 1].set(0 / 0);
             var junk = concat({X, stack({exp(30 * b) * b})});
             return sum(solve(A, b)), det(A), det(tril(A)), lu_solve(junk, b);
           })",
        {{"N", absl::StrCat(order)}}));
    const auto got = RunCompiled(program, {}, SignedInputs(program));
    ASSERT_TRUE(got.ok()) << got.status();
    for (const int output : {0, 1, 2})
      EXPECT_TRUE(std::isnan((*got)[output].Get(0))) << order << " " << output;
  }
}

}  // namespace
}  // namespace yolk::backend_testing
