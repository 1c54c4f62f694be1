// The search finds what an expert would write, and can say how.

#include <string>

#include "absl/strings/str_cat.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "gtest/gtest.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pipeline.h"
#include "optimizer/search/strategy.h"
#include "rules/conversion.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

struct Form {
  const char* name;
  const char* parameters;
  const char* written;
  const char* expert;
};

constexpr Form kForms[] = {
    {"chain with a vector", "A<90,30>, B<30,80>, C<80,70>, v<70>",
     "return A @ B @ C @ v;", "return A @ (B @ (C @ v));"},
    {"chain with a batch", "A<6,40,50>, B<50,60>, v<60>", "return A @ B @ v;",
     "return A @ (B @ v);"},
    {"hidden sharing", "A<70,60>, B<70,60>",
     "return transpose(transpose(A) @ B) @ transpose(A) @ B;",
     "var S = transpose(A) @ B; return transpose(S) @ S;"},
    {"powers", "A<80,80>, x<80>", "return A @ A @ A @ x + A @ A @ x;",
     "var y = A @ (A @ x); return A @ y + y;"},
    {"factor across an addend", "A<70,60>, B<60,50>, C<60,50>, E<70,50>",
     "return A @ B + E - 2 * (A @ C);", "return A @ (B - 2 * C) + E;"},
    {"low-rank update", "x<2,120>, W<120,110>, A<120,4>, B<4,110>",
     "return x @ (W + 2 * A @ B);", "return x @ W + 2 * (x @ A) @ B;"},
    {"rank-one update", "A<90,80>, v<90,1>",
     "return A - 2 * v @ transpose(v) @ A / (transpose(v) @ v);",
     "return A - 2 * v / (transpose(v) @ v) @ (transpose(v) @ A);"},
    {"row and column scales", "A<90,90>, d<90>, X<90,70>, W<70,3>",
     "return (reshape(d, [90,1]) * A * d) @ X @ W;",
     "var c = reshape(d, [90,1]); return c * (A @ (c * (X @ W)));"},
    {"sum through a product", "W<120,8>, H<8,110>", "return sum(W @ H);",
     "return sum(W, [0]) @ sum(H, [1]);"},
    {"mean through a layer", "x<4,30,40>, W<40,50>, b<50>",
     "return mean(x @ W + b, [1]);", "return mean(x, [1]) @ W + b;"},
    {"elementwise product of products", "X<200,8>, G<200,4>, v<200>",
     "return (X @ transpose(X)) * (G @ transpose(G)) @ v;",
     "return sum(G * (X @ (transpose(X) * v @ G)), [1]);"},
    {"Kronecker product", "A<12,14>, B<10,16>, x<224>",
     "var K = reshape(A, [12,1,14,1]) * reshape(B, [10,1,16]);"
     "return reshape(K, [120,224]) @ x;",
     "return reshape(A @ reshape(x, [14,16]) @ transpose(B), [120]);"},
    {"normalized linear attention", "Q<2,120,8>, K<2,120,8>, V<2,120,8>",
     "var S = Q @ transpose(K, [0,2,1]);"
     "return S / sum(S, [2], keepdims) @ V;",
     "var T = transpose(K, [0,2,1]);"
     "return Q @ (T @ V) / (Q @ sum(T, [2], keepdims));"},
    {"repeated heads", "q<8,1,32>, K<2,100,32>",
     "var R = broadcast(reshape(K, [2,1,100,32]), [2,4,100,32]);"
     "return q @ transpose(reshape(R, [8,100,32]), [0,2,1]);",
     "return reshape(reshape(q, [2,4,32]) @ transpose(K, [0,2,1]), "
     "[8,1,100]);"},
    {"upsampling", "x<7,9,40>, W<40,24>",
     "var u = broadcast(reshape(x, [7,1,9,1,40]), [7,2,9,2,40]);"
     "return tanh(reshape(u, [14,18,40]) @ W);",
     "var y = reshape(tanh(x @ W), [7,1,9,1,24]);"
     "return reshape(broadcast(y, [7,2,9,2,24]), [14,18,24]);"},
    {"heads of one projection", "q<4,1,16>, c<200,48>, U<48,64>",
     "return q @ transpose(reshape(c @ U, [200,4,16]), [1,2,0]);",
     "return q @ transpose(reshape(U, [48,4,16]), [1,2,0]) @ transpose(c);"},
    {"parts of products", "A<90,90>, B<90,90>, C<90,90>",
     "return diag(A @ B), trace(B @ C), (C @ A)[:, 7], (A @ C + B)[2, 3];",
     "return sum(A * transpose(B), [1]), sum(B * transpose(C)), C @ A[:, 7], "
     "A[2] @ C[:, 3] + B[2, 3];"},
    {"two rows of a layer", "X<200,60>, W<60,50>",
     "var y = tanh(X @ W); return y[0], y[-1];",
     "return tanh(X[0] @ W), tanh(X[-1] @ W);"},
    {"block diagonal", "A<100,100>, B<80,80>, X<180,60>",
     "var Z<100,80> = 0; return concat({concat({A, Z}, 1), "
     "concat({transpose(Z), B}, 1)}, 0) @ X;",
     "return concat({A @ X[:100], B @ X[100:]}, 0);"},
    {"blocks written over zeros", "A<100,100>, B<80,80>, X<180,60>",
     "var Z<180,180> = 0; return Z.at[:100, :100].set(A).at[100:, 100:].set(B) "
     "@ X;",
     "return concat({A @ X[:100], B @ X[100:]}, 0);"},
    {"a column at a time", "A<300,300>, B<300,4>",
     "return stack({A @ B[:, 0], A @ B[:, 1], A @ B[:, 2], A @ B[:, 3]}, 1);",
     "return A @ B;"},
    {"padded operand", "A<40,30>, X<120,60>",
     "return pad(A, [[0, 70], [50, 40]]) @ X;",
     "return pad(A @ X[50:80], [[0, 70], [0, 0]]);"},
    {"features of edges", "h<20,32>, x<600>, y<600>, W<64,24>",
     "return concat({h[i64(x * 9)], h[i64(y * 9)]}, 1) @ W;",
     "return (h @ W[:32])[i64(x * 9)] + (h @ W[32:])[i64(y * 9)];"},
    {"a few rows of a layer", "X<300,40>, W<40,50>, b<50>, x<6>",
     "return tanh(X @ W + b)[i64(x * 9)];",
     "return tanh(X[i64(x * 9)] @ W + b);"},
    {"one-hot rows", "E<200,40>, x<30>", "return eye(200)[i64(x * 9)] @ E;",
     "return E[i64(x * 9)];"},
    {"diagonal matrices", "A<90,90>, d<90>, X<90,70>",
     "return diag(d) @ X, (A + 3 * eye(90)) @ d;",
     "return d[:, None] * X, A @ d + 3 * d;"},
};

double Seconds(const ir::Program& program) {
  return plan::Predict(plan::MakePlan(program, FixedOptions().target)).seconds;
}

TEST(FormsTest, IsAsFastAsTheExpertAndAsGreedy) {
  for (const Form& form : kForms) {
    const ir::Program written = Main(form.parameters, form.written);
    const ir::Program best = Best(written);
    SCOPED_TRACE(absl::StrCat(form.name, "\n", ir::ToToy(best)));
    EXPECT_TRUE(Agree(written, best));
    EXPECT_LE(Seconds(best), 1.1 * Seconds(Main(form.parameters, form.expert)));
    const ir::Program greedy = Best(written, FixedOptions(Strategy::kGreedy));
    EXPECT_TRUE(Agree(written, greedy));
    EXPECT_LE(Seconds(best), 1.03 * Seconds(greedy));
    EXPECT_EQ(best, Best(written)) << "the search is not repeatable";
  }
}

TEST(FormsTest, ExactExtractionIsNoWorse) {
  Options options = FixedOptions();
  options.extraction = Extraction::kExact;
  const ir::Program written = Main(kForms[2].parameters, kForms[2].written);
  const Optimized exact = Optimize(written, options).value();
  EXPECT_EQ(exact.stats.proved_optimal, true);
  EXPECT_LE(Seconds(exact.program), Seconds(Best(written)));
}

// Each step holds in the interpreter, and the steps alone, with no rules, join
// the start of the search to its end.
void Replay(const ir::Program& program, Strategy strategy) {
  const Options options = FixedOptions(strategy);
  Search search{options, /*explains=*/true};
  const Candidate start = Prepare({program}, search).value();
  EXPECT_TRUE(Agree(program, RestoreUnitAxes(start.program, program)));
  Candidate end{start.program};
  ASSERT_TRUE(Improve(end, search).ok());

  rules::Graph graph;
  for (const Inference& step : end.steps) {
    ir::Builder builder(step.values->parameters);
    for (const ir::Node& node : step.values->nodes) {
      builder.Emit(node.op, node.operands);
    }
    const ir::Program before = builder.Finish({step.before});
    const ir::Program after = builder.Finish({step.after});
    EXPECT_TRUE(Agree(before, after)) << step.name;
    EXPECT_TRUE(step.position.known()) << step.name;
    graph.Merge(Import(graph, before)[0], Import(graph, after)[0]);
  }
  const rules::ClassId from = Import(graph, start.program)[0];
  const rules::ClassId to = Import(graph, end.program)[0];
  graph.Rebuild();
  EXPECT_EQ(graph.Find(from), graph.Find(to));
}

TEST(FormsTest, TheExplainedStepsReplay) {
  for (const Form& form : kForms) {
    SCOPED_TRACE(form.name);
    Replay(Main(form.parameters, form.written), Strategy::kEGraph);
    Replay(Main(form.parameters, form.written), Strategy::kGreedy);
  }
}

TEST(FormsTest, AChainOfLayoutsReachesItsShortestForm) {
  const struct {
    const char* shape;
    const char* chain;
    size_t layouts;
  } kCases[] = {
      {"2,3", "transpose(transpose(x))", 0},
      {"2,3", "reshape(reshape(x, [3,2]), [2,3])", 0},
      {"2,3,4", "transpose(transpose(x, [1,2,0]), [1,2,0])", 1},
      {"1,6,1", "transpose(transpose(x, [1,0,2]), [2,0,1])", 0},
      {"2,3,4", "transpose(reshape(transpose(x, [2,0,1]), [4,6]))", 1},
      {"6,4",
       "reshape(transpose(reshape(transpose(x), [4,2,3]), [1,2,0]), [6,4])", 0},
      {"3", "transpose(broadcast(broadcast(x, [2,3]), [4,2,3]), [1,0,2])", 1},
      {"3", "reshape(broadcast(x, [4,2,3]), [8,3])", 1},
      {"2,3,2,3,2,3,2,3",
       "transpose(exp(transpose(x, [1,2,3,4,5,6,7,0])), [7,0,1,2,3,4,5,6])", 0},
  };
  for (const auto& c : kCases) {
    const ir::Program written = Main(absl::StrCat("x<", c.shape, ">"),
                                     absl::StrCat("return ", c.chain, ";"));
    const ir::Program best = Best(written);
    EXPECT_TRUE(Agree(written, best));
    EXPECT_EQ(CountOf<ir::Transpose>(best) + CountOf<ir::Reshape>(best) +
                  CountOf<ir::Broadcast>(best),
              c.layouts)
        << c.chain;
  }
}

TEST(FormsTest, EachOfManyLayersGetsWhatOneGets) {
  const auto network = [](int layers) {
    std::string parameters = "x0<2,120>";
    std::string weights;  // All before the first layer, far from their uses.
    std::string body;
    for (int i = 0; i < layers; ++i) {
      absl::StrAppend(&parameters, ", W", i, "<120,120>, A", i, "<120,4>, B", i,
                      "<4,120>");
      absl::StrAppend(&weights, "var M", i, " = W", i, " + 2 * A", i, " @ B", i,
                      ";\n");
      absl::StrAppend(&body, "var x", i + 1, " = tanh(x", i, " @ M", i, ");\n");
    }
    return Main(parameters,
                absl::StrCat(weights, body, "return x", layers, ";"));
  };
  const auto flops = [](const ir::Program& program) {
    return plan::Predict(plan::MakePlan(program, FixedOptions().target)).flops;
  };
  const double one = flops(Best(network(1)));
  EXPECT_LT(one, flops(network(1)) / 2);
  EXPECT_LE(flops(Best(network(200))), 1.05 * 200 * one);
}

TEST(FormsTest, AVectorIsCarriedThroughEveryPartOfALongChain) {
  std::string parameters = "v<60>";
  std::string chain;
  for (int i = 0; i < 100; ++i) {
    absl::StrAppend(&parameters, ", W", i, "<60,60>");
    absl::StrAppend(&chain, "W", i, " @ ");
  }
  const ir::Program best =
      Best(Main(parameters, absl::StrCat("return ", chain, "v;")));
  const auto forms_matrix = [](const ir::Node& node) {
    return node.As<ir::Contract>() != nullptr && node.type.rank() == 2;
  };
  EXPECT_EQ(std::ranges::count_if(best.nodes, forms_matrix), 0);
}

TEST(FormsTest, ALimitLeavesTheBestProgramSoFar) {
  Options options = FixedOptions();
  options.rules =
      options.rules
          .WithFile(*Source::Decode(
              "endless.rules",
              "(rule grow :class exact (abs ?x) (abs (* (abs ?x) (/ ?x ?x))))"))
          .value();
  const Optimized result =
      Optimize(Main("A<90,90>, v<90>", "return abs(A @ A @ v);"), options)
          .value();
  EXPECT_NE(FormatStats(result.stats).find("best program so far"),
            std::string::npos);
  EXPECT_LT(Seconds(result.program),
            1.1 * Seconds(Main("A<90,90>, v<90>", "return abs(A @ (A @ v));")));
}

}  // namespace
}  // namespace yolk::optimizer
