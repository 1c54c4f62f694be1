// The solvers, and the search on programs that are too long for rules alone.

#include "optimizer/solve/solvers.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "driver/solver_check.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/axes.h"
#include "ir/contraction_order.h"
#include "optimizer/explain/explain.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

// `text` once for each i below `count`, with $ for i and % for i + 1.
std::string Each(int count, absl::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += absl::StrReplaceAll(
        text, {{"$", absl::StrCat(i)}, {"%", absl::StrCat(i + 1)}});
  }
  return all;
}

double Flops(const ir::Program& program) {
  return plan::Predict(plan::MakePlan(program, FixedOptions().target)).flops;
}

// The cost of the best bracketing, by the textbook's recurrence.
double BestBracketing(const ir::Dims& extents) {
  const int n = std::ssize(extents) - 1;
  std::vector cost(n + 1, std::vector<double>(n + 1));
  for (int first = n - 2; first >= 0; --first) {
    for (int end = first + 2; end <= n; ++end) {
      cost[first][end] = std::numeric_limits<double>::infinity();
      for (int cut = first + 1; cut < end; ++cut) {
        const double a = extents[first];
        const double b = extents[cut];
        const double c = extents[end];
        cost[first][end] =
            std::min(cost[first][end],
                     cost[first][cut] + cost[cut][end] +
                         ir::ProductCost(a * b * c, a * b + b * c + a * c));
      }
    }
  }
  return cost[0][n];
}

TEST(OrderTest, AChainGetsItsBestBracketingHoweverItsFactorsAreListed) {
  std::mt19937 random(1);
  for (const int length : {2, 3, 7, 12, 13, 40, 100, 300}) {
    ir::Dims extents;
    std::vector<ir::Dims> operands;
    for (int i = 0; i <= length; ++i) {
      extents.push_back(2 + random() % 200);
      if (i < length) operands.push_back({i, i + 1});
    }
    std::ranges::shuffle(operands, random);
    const ir::ContractionOrder order =
        ir::BestOrder(operands, {0, length}, extents);
    EXPECT_EQ(order.pairings.size(), length - 1);
    EXPECT_LE(order.cost, BestBracketing(extents) * (1 + 1e-9)) << length;
  }
}

TEST(OrderTest, AGridIsNoDearerThanRowByRow) {
  for (const int side : {3, 4, 6}) {
    std::vector<ir::Dims> operands(static_cast<size_t>(side) * side);
    ir::Dims extents;
    for (int cell = 0; cell < side * side; ++cell) {
      for (const int step : {1, side}) {
        if (step == 1 ? (cell + 1) % side == 0 : cell + side >= side * side)
          continue;
        operands[cell].push_back(extents.size());
        operands[cell + step].push_back(extents.size());
        extents.push_back(4);
      }
    }
    const auto size = [](const ir::Dims& labels) {
      return std::pow(4, labels.size());
    };
    double by_rows = 0;
    ir::Dims front = operands[0];
    for (const ir::Dims& next : absl::MakeSpan(operands).subspan(1)) {
      const ir::Dims all = ir::Union(front, next);
      const ir::Dims kept = ir::Difference(all, ir::Intersection(front, next));
      by_rows +=
          ir::ProductCost(size(all), size(front) + size(next) + size(kept));
      front = kept;
    }
    EXPECT_LE(ir::BestOrder(operands, {}, extents).cost, by_rows) << side;
  }
}

TEST(SolversTest, EveryProposalIsAnEquality) {
  const std::vector<rules::Verdict> verdicts = driver::CheckSolvers();
  EXPECT_EQ(verdicts.size(), std::size(solve::kSolvers));
  for (const rules::Verdict& verdict : verdicts) {
    EXPECT_EQ(verdict.counterexample, "") << verdict.name;
    EXPECT_GE(verdict.instances, 10) << verdict.name;
    EXPECT_GE(verdict.instances_with_symbols, 10) << verdict.name;
  }
}

struct Long {
  const char* name;
  std::string parameters;
  std::string written;
  std::string expert;
};

std::vector<Long> LongPrograms() {
  return {
      {"a sum of low-rank terms", "v<60>" + Each(40, ", A$<60,2>, B$<2,60>"),
       "return (0" + Each(40, " + A$ @ B$") + ") @ v;",
       "return 0" + Each(40, " + A$ @ (B$ @ v)") + ";"},
      {"reflections", "V<20,60>, X0<60,3>",
       "return " + Each(20, "(eye(60) - V[$][:, None] * V[$] / 40) @ ") + "X0;",
       Each(20, "var X% = X$ - V[19 - $][:, None] * (V[19 - $] @ X$ / 40);") +
           "return X20;"},
      {"a polynomial", "A<60,60>, x0<60>",
       "var T0 = eye(60);" + Each(12, "var T% = T$ @ A / (30 * %);") +
           "return (T0" + Each(12, " + T%") + ") @ x0;",
       Each(12, "var x% = A @ x$ / (30 * %);") + "return x0" +
           Each(12, " + x%") + ";"},
      {"a trace of a ring", "U<60,2>" + Each(20, ", A$<60,60>"),
       "return trace(" + Each(20, "A$ / 60 @ ") + "U @ transpose(U));",
       "var X0 = transpose(U);" + Each(20, "var X% = X$ @ A$ / 60;") +
           "return trace(X20 @ U);"},
      {"a sum of Kronecker products", "A<9,9>, B<8,8>, u<72>",
       "var K = reshape(A, [9,1,9,1]) * reshape(eye(8), [8,1,8]) + "
       "reshape(eye(9), [9,1,9,1]) * reshape(B, [8,1,8]);"
       "return reshape(K, [72,72]) @ u;",
       "var U<9,8> = u; return reshape(A @ U + U @ transpose(B), [72]);"},
      {"the maximum of an outer sum", "x<300>, y<200>",
       "return max(x[:, None] + y, [1]), min(x[:, None] - y);",
       "return x + max(y), min(x) - max(y);"},
  };
}

TEST(LongProgramsTest, TakeNoMoreArithmeticThanTheExpertsForm) {
  for (const Long& c : LongPrograms()) {
    const ir::Program written = Main(c.parameters, c.written);
    const ir::Program best = Best(written);
    SCOPED_TRACE(absl::StrCat(c.name, "\n", ir::ToToy(best)));
    EXPECT_TRUE(Agree(written, best));
    EXPECT_LE(Flops(best), 1.2 * Flops(Main(c.parameters, c.expert)));
    EXPECT_TRUE(Agree(written, Best(written, FixedOptions(Strategy::kGreedy))));
  }
}

TEST(LongProgramsTest, BothStrategiesMergeProductsWithACommonOperand) {
  const std::string programs[] = {
      "return stack({" + Each(39, "tanh(A @ B[:, $]), ") +
          "tanh(A @ B[:, 39])}, 1);",
      "return " + Each(39, "exp(A @ B[:, $]), ") +
          "transpose(B) @ transpose(A);",
      "var Z<900,40> = 0; return Z" +
          Each(40, ".at[:, $].set(tanh(A @ B[:, $]))") + ";",
      "return 0" + Each(40, " + A[$][:, None] * B[:, $]") + ";",
  };
  for (const std::string& body : programs) {
    for (const Strategy strategy : {Strategy::kGreedy, Strategy::kEGraph}) {
      const ir::Program best =
          Best(Main("A<900,900>, B<900,40>", body), FixedOptions(strategy));
      EXPECT_LE(CountOf<ir::Contract>(best), 2) << ir::ToToy(best);
    }
  }
}

TEST(LongProgramsTest, ExplainGroupsRepeatsAndLeadsWithWhatSavesTheTime) {
  const Long sum = LongPrograms()[0];
  const std::string text =
      Explain(Main(sum.parameters, sum.written), FixedOptions()).value();
  const std::string steps = text.substr(text.find("Steps"));
  EXPECT_THAT(steps, testing::ContainsRegex(
                         "^Steps[^\n]*\n[^\n]*order-products x40\n"));
  EXPECT_LE(std::ranges::count(steps, '\n'), 20) << steps;
}

TEST(MultiPatternTest, BothStrategiesRewriteAllItsSidesTogether) {
  // Either side alone would only add work.
  constexpr char kRule[] = R"((rule share-a-power :class regrouping
      (pow ?x 5.5) (* (pow ?x 4.5) ?x)
      :and (pow ?x 6.5) (* (* (pow ?x 4.5) ?x) ?x)))";
  for (const Strategy strategy : {Strategy::kGreedy, Strategy::kEGraph}) {
    Options options = FixedOptions(strategy);
    options.rules = options.rules.WithFile(*Source::Decode("r", kRule)).value();
    const auto powers = [&](absl::string_view body) {
      const ir::Program written = Main("x<900>, y<900>", body);
      const ir::Program best = Best(written, options);
      EXPECT_TRUE(Agree(written, best));
      return std::ranges::count_if(best.nodes, [](const ir::Node& node) {
        return ir::Name(node.op) == "pow";
      });
    };
    EXPECT_EQ(powers("return x ** 5.5, x ** 6.5;"), 1);
    EXPECT_EQ(powers("return x ** 5.5, y ** 6.5;"), 2);
  }
}

}  // namespace
}  // namespace yolk::optimizer
