// Linear algebra as written on paper becomes what an expert would write.

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "gtest/gtest.h"
#include "rules/conversion.h"
#include "rules/structure.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

double PredictedSeconds(const ir::Program& program) {
  return plan::Predict(plan::MakePlan(program, FixedOptions().target)).seconds;
}

TEST(LinalgTest, FindsTheExpertsForm) {
  const struct {
    const char* name;
    const char* parameters;
    const char* written;
    const char* expert;
  } kForms[] = {
      {"least squares", "X<90,40>, y<90>",
       "return inv(transpose(X) @ X) @ transpose(X) @ y;",
       "return cho_solve(cho_factor(transpose(X) @ X), y @ X);"},
      {"wide ridge", "X<8,90>, y<8>, s<>",
       "return solve(transpose(X) @ X + s * eye(90), y @ X);",
       "return solve(X @ transpose(X) + s * eye(8), y) @ X;"},
      {"from the right", "A<70,70>, C<5,70>, x<70>",
       "var I = inv(A + 9 * eye(70)); return C @ I, C @ I @ x;",
       "var Z = lu_solve(lu_factor(A + 9 * eye(70)), C, 1, 1); return Z, Z @ "
       "x;"},
      {"one factorization", "X<70,70>, b<70>",
       "var A = X + 9 * eye(70); return solve(A, b), solve(transpose(A), b), "
       "det(transpose(A / 9));",
       "var F = lu_factor(X + 9 * eye(70)); return lu_solve(F, b), lu_solve(F, "
       "b, 1), lu_det(F) / 9 ** 70;"},
      {"low rank plus diagonal", "W<90,4>, d<90>, x<90>",
       "var C = W @ transpose(W) + diag(d); return x @ inv(C) @ x + "
       "slogdet(C)[1];",
       "var V = transpose(W) / d; var F = lu_factor(V @ W + eye(4)); var t = V "
       "@ x; return (x / d) @ x - t @ lu_solve(F, t) + lu_slogdet(F)[1] + "
       "sum(log(abs(d)));"},
      {"a Cholesky factor", "X<70,70>, y<70>",
       "var L = cholesky(X + 90 * eye(70)); return y @ solve(transpose(L), "
       "solve(L, y));",
       "var z = tril_solve(cholesky(X + 90 * eye(70)), y); return z @ z;"},
      {"a factor that is there anyway", "X<70,9>, d<70>, y<70>",
       "var K = (X @ transpose(X)) * (X @ transpose(X)) + diag(d); return "
       "cholesky(K) @ y, solve(K, y);",
       "var G = X @ transpose(X); var L = cholesky(G * G + diag(d)); return L "
       "@ y, tril_solve(L, tril_solve(L, y), 1);"},
      {"Joseph's form", "P<90,90>, K<90,4>, H<4,90>",
       "var A = eye(90) - K @ H; return A @ P @ transpose(A);",
       "var Y = P - K @ (H @ P); return Y - Y @ transpose(H) @ transpose(K);"},
      {"Kronecker", "A<9,9>, B<8,8>, y<72>",
       "var K = (A + eye(9))[:, None, :, None] * (B + eye(8))[:, None]; return "
       "solve(reshape(K, [72,72]), y);",
       "var Y = solve(A + eye(9), reshape(y, [9,8])); return reshape(lu_solve("
       "lu_factor(B + eye(8)), Y, 0, 1), [72]);"},
      {"a column of an inverse", "A<70,70>",
       "return inv(A + 9 * eye(70))[:, 3];",
       "return solve(A + 9 * eye(70), eye(70)[:, 3]);"},
      {"a batch", "J<200,6,3>, r<200,6,1>",
       "var T = transpose(J, [0,2,1]); return inv(T @ J + eye(3)) @ T @ r;",
       "var T = transpose(J, [0,2,1]); return solve(T @ J + eye(3), T @ r);"},
  };
  for (const auto& form : kForms) {
    const ir::Program written = Main(form.parameters, form.written);
    const ir::Program expert = Main(form.parameters, form.expert);
    const ir::Program best = Best(written);
    SCOPED_TRACE(absl::StrCat(form.name, "\n", ir::ToToy(best)));
    EXPECT_TRUE(Agree(written, best));
    EXPECT_TRUE(Agree(written, expert));
    EXPECT_TRUE(Agree(written, frontend::LowerText(ir::ToToy(best)).value()));
    EXPECT_LE(PredictedSeconds(best), 1.1 * PredictedSeconds(expert));
  }
}

TEST(LinalgTest, StructureIsProvedAndNeverAssumed) {
  using enum rules::Structure;
  const struct {
    const char* expression;
    uint8_t want;
  } kCases[] = {
      {"A", 0},
      {"transpose(tril(A))", kUpperTriangular},
      {"tril(A, 1)", 0},
      {"tril(A) @ cholesky(B) - diag(w)", kLowerTriangular},
      {"tril(A) @ transpose(tril(B))", 0},
      {"tril(A) + 1", 0},
      {"exp(tril(A))", 0},
      {"inv(triu(A) * B)", kUpperTriangular},
      {"triu(tril(A))", kDiagonal},
      {"exp(A + transpose(A)) + 2", kSymmetric},
      {"A - transpose(A)", 0},
      {"transpose(A) @ A + 3 * eye(4)", kSymmetric},
      {"transpose(A) @ B", 0},
      {"A @ A", 0},
      {"(A * w) @ transpose(A)", kSymmetric},
      {"(A * w[:, None]) @ transpose(A)", 0},
      {"A @ diag(w) @ transpose(A)", kSymmetric},
      {"A @ B @ transpose(A)", 0},
      {"transpose(A) @ inv(B @ transpose(B)) @ A", kSymmetric},
      {"transpose(A) @ solve(B @ transpose(B), A)", kSymmetric},
      {"transpose(A) @ solve(B, A)", 0},
      {"diag(w) @ (B @ transpose(B))", 0},
  };
  for (const auto& c : kCases) {
    rules::Graph graph;
    const ir::Program program = Main(
        "A<4,4>, B<4,4>, w<4>", absl::StrCat("return ", c.expression, ";"));
    EXPECT_EQ(graph.data(rules::Import(graph, program)[0]).structure, c.want)
        << c.expression;
  }
}

// Regrouped, this gradient would gain a few percent, and fail a guard on every
// call.
TEST(LinalgTest, ASmallGainIsNotWorthTheRiskOfFallingBack) {
  const ir::Program program = frontend::LowerText(R"(
    def loss(scales, X, y) {
      var d = (X[:, None] - X) / scales;
      var K = exp(-sum(d * d, [2])) + 0.1 * eye(350);
      var sign, size = slogdet(K);
      return y @ solve(K, y) + size;
    }
    def main(scales<4>, X<350,4>, y<350>) { return grad(loss, scales, X, y); })")
                                  .value();
  const Options options = {
      .target = {.cpu = plan::Cpu::Named("znver5").value(), .threads = 1}};
  EXPECT_EQ(Optimize(program, options).value().guarded, nullptr);
}

}  // namespace
}  // namespace yolk::optimizer
