#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"

namespace yolk::plan {
namespace {

// For one processor, so that the plans are the same everywhere.
Plan PlanOf(const std::string& text, int threads = 1,
            Library library = Library::kBlas) {
  return MakePlan(frontend::LowerText(text).value(),
                  {Cpu::Named("znver3").value(), threads, library});
}

// The number of kernels in each step, as "3 1".
std::string Outline(const Plan& plan) {
  std::string outline;
  for (const Step& step : plan.steps) {
    absl::StrAppend(&outline, outline.empty() ? "" : " ", step.kernels.size());
  }
  return outline;
}

TEST(PlanTest, GoesThroughMemoryAsFewTimesAsItCan) {
  const struct {
    const char* name;
    const char* text;
    const char* outline;
    int64_t max_arena_bytes;
  } kCases[] = {
      {"layouts are strides",
       "def main(x<6,500,400>) { return reshape(transpose(x + 1), [-1]) * 2; }",
       "1", 0},
      {"a product takes its epilogue",
       "def main(a<500,30>, b<30,40>, c<40>) { return maximum(a @ b + c, 0); }",
       "1", 0},
      {"softmax is one step",
       "def main(x<4000,500>) { var e = exp(x - max(x, [1], keepdims));"
       "return e / sum(e, [1], keepdims); }",
       "4", 40000},
      {"two products read their matrix once",
       "def main(a<2000,1000>, x<1000>) { return (a @ x) @ a; }", "2 1", 10000},
      {"products over two matrices take one at a time",
       "def main(a<2000,1000>, b<2000,1000>, x<1000>) { return a @ x + b @ x; "
       "}",
       "1 1", 20000},
      {"a stack of small products stays in cache, a few matrices at a time",
       "def main(g<1024,32,32>, c<32,32>) { return transpose(c) @ (g @ c); }",
       "2", 40000},
      {"a function is not repeated under a broadcast",
       "def main(x<50,1>, y<60>) { return sin(x) * y; }", "1 1", 448},
      {"a stencil over a pad is one pass, in a box for each way to meet the "
       "edge",
       "def main(u<500,500>) { var p = pad(u, [[1,1],[1,1]]); return "
       "p[:-2,1:-1] + p[2:,1:-1] + p[1:-1,:-2] + p[1:-1,2:]; }",
       "1 1 1 1 1 1 1 1 1", 0},
      {"pieces are written into place",
       "def main(a<50,30>, b<30,40>) { return concat({a @ b, exp(a)}, 1); }",
       "1 1", 0},
      {"writes reuse their base",
       "def main(x<90,90>) { var y = exp(x); var z = y.at[1].set(y[0]); return "
       "z.at[:, 2].set(z[:, 1]); }",
       "1 1 1", 0},
      {"a lookup fuses, after its check",
       "def main(e<90,90>, ids<i64: 8>) { return sum(e[ids], [1]); }", "1 1",
       64},
      {"temporaries share memory",
       "def main(a<16,16>) { return a @ a @ a @ a @ a @ a; }", "1 1 1 1 1",
       4096},
  };
  for (const auto& c : kCases) {
    const Plan plan = PlanOf(c.text);
    EXPECT_EQ(Outline(plan), c.outline) << c.name << "\n" << ToString(plan);
    EXPECT_LE(plan.arena_bytes, c.max_arena_bytes) << c.name;
  }
}

TEST(PlanTest, ABackwardPassRecomputesWhatIsLight) {
  const auto arena_for = [](int depth) {
    std::string net = "x";
    for (int i = 0; i < depth; ++i) net = absl::StrCat("layer(", net, ", W)");
    return PlanOf(absl::StrCat(
                      "def layer(h, W) { var z = h @ W;"
                      "return 0.5 * z * (1 + tanh(z + 0.04 * z * z * z)); }"
                      "def loss(x, W) { return sum(",
                      net,
                      "); }"
                      "def main(x<4096,64>, W<64,64>) { return grad(loss, x, "
                      "W); }"))
        .arena_bytes;
  };
  // Each further layer keeps only z and its tanh.
  constexpr int64_t kArrayBytes = int64_t{4096} * 64 * 8;
  EXPECT_LT(arena_for(8) - arena_for(4), 4 * 2.5 * kArrayBytes);
}

TEST(PlanTest, AMapOverAWindowSharesItsStrips) {
  const Plan plan = PlanOf(
      "def main(u<600,600>) { var d = exp(u[1:,:-1] - u[:-1,1:]);"
      "return d / sum(d, [1], keepdims); }");
  EXPECT_EQ(Outline(plan), "3") << ToString(plan);
}

TEST(PlanTest, ATranspositionFetchesItsNextBlock) {
  const Plan plan =
      PlanOf("def main(a<f32: 2048,2048>) { return transpose(a); }");
  EXPECT_FALSE(plan.steps[0].kernels[0].schedule.nest.prefetches.empty());
}

Schedule FirstScheduleOn(absl::string_view cpu, const std::string& text) {
  const Plan plan =
      MakePlan(frontend::LowerText(text).value(), {Cpu::Named(cpu).value()});
  return plan.steps[0].kernels[0].schedule;
}

TEST(PlanTest, ATranspositionSparesRowsThatShareCacheSets) {
  const struct {
    const char* shape;
    int64_t stored_rows;  // In one block.
    int innermost_axis;
  } kCases[] = {
      {"600,600", 64, 1}, {"600,512", 64, 0},   {"512,600", 32, 1},
      {"512,512", 32, 1}, {"2048,2048", 32, 0}, {"3000,1000", 32, 1},
  };
  for (const auto& c : kCases) {
    const Nest nest =
        FirstScheduleOn("znver5", absl::StrCat("def main(a<", c.shape,
                                               ">) { return transpose(a); }"))
            .nest;
    EXPECT_EQ(nest.loops[1].step, c.stored_rows) << c.shape;
    EXPECT_EQ(nest.loops.back().axis, c.innermost_axis) << c.shape;
  }
}

TEST(PlanTest, FetchesAheadOnlyWhereTheProcessorNeedsHelp) {
  const auto fetches = [](absl::string_view cpu, absl::string_view result) {
    return !FirstScheduleOn(
                cpu,
                absl::StrCat("def main(a<2000,1000>) { return ", result, "; }"))
                .read_aheads.empty();
  };
  EXPECT_TRUE(fetches("znver4", "sum(a, [1])"));
  EXPECT_FALSE(fetches("znver3", "sum(a, [1])"));
  EXPECT_TRUE(fetches("znver3", "a + 1"));
  EXPECT_TRUE(fetches("znver5", "sum(a, [1])"));
}

TEST(PlanTest, MultipliesOutSmallConstantPowers) {
  for (const double exponent : {3.0, 4.0, -2.0, -0.5, 1.5, -1.5, 7.0}) {
    const std::string text = ToString(PlanOf(
        absl::StrCat("def main(x<5000>) { return x ** ", exponent, "; }")));
    EXPECT_EQ(absl::StrContains(text, "pow("), exponent == 7) << text;
  }
}

TEST(PlanTest, ACopyThatFitsInL3StaysThere) {
  EXPECT_FALSE(
      FirstScheduleOn("znver5", "def main(a<1200000>) { return a + 1; }")
          .streams);
  EXPECT_TRUE(
      FirstScheduleOn("znver5", "def main(a<2400000>) { return a + 1; }")
          .streams);
}

TEST(PlanTest, AStripIsOneLongRowUnlessRowsShareALoad) {
  const auto strips = [](absl::string_view terms) {
    return PlanOf(
               absl::StrCat("def main(a<400,2000>, x<2000>) { return a / sum(",
                            terms, ", [1], keepdims); }"))
        .steps[0]
        .strips;
  };
  EXPECT_EQ(strips("a * a"), 400);
  EXPECT_EQ(strips("a * x"), 100);
}

TEST(PlanTest, SlicesOfALargeInputAreNoNearerThanTheWhole) {
  std::string slices = "0";
  for (int i = 0; i < 100; ++i) absl::StrAppend(&slices, " + sum(x[", i, "])");
  const auto seconds = [](absl::string_view result) {
    return Predict(PlanOf(absl::StrCat("def main(x<100,16000>) { return ",
                                       result, "; }")))
        .seconds;
  };
  EXPECT_GE(seconds(slices), 0.95 * seconds("sum(x)"));
}

TEST(PlanTest, ASmallMapLeavesAProductWhole) {
  const Plan plan = PlanOf(
      "def main(X<2000,1500>, V<1500,16>) { var p = X @ V; return p, p + 1; }");
  ASSERT_EQ(plan.steps.size(), 2U);
  EXPECT_EQ(plan.steps[0].strips, 1);
}

TEST(PlanTest, TasksShareOutTheColumnsOfAWideProduct) {
  const Plan plan = PlanOf("def main(c<32,32>, g<32,32768>) { return c @ g; }",
                           /*threads=*/2, Library::kNone);
  EXPECT_EQ(plan.steps[0].tasks, 2);
  EXPECT_EQ(plan.steps[0].kernels[0].strip_axis, 1) << ToString(plan);
}

TEST(PlanTest, ShowsWhatTheLibraryGets) {
  constexpr char kLarge[] = "def main(a<2000,2000>) { return a @ a; }";
  constexpr char kGram[] =
      "def main(a<2000,2000>) { return transpose(a) @ a; }";
  constexpr char kSum[] =
      "def main(a<f32: 1,10>, b<f32: 1>, c<f32: 1,10>) { return a + b + c; }";
  const struct {
    const char* text;
    Library library;
    const char* want;
  } kCases[] = {
      {kLarge, Library::kBlas, "(OpenBLAS) dgemm"},
      {kLarge, Library::kNone, "generated gemm"},
      {kLarge, Library::kDnnl, "generated gemm"},
      {kGram, Library::kBlas, "(OpenBLAS) dsyrk"},
      {kGram, Library::kNone, "generated syrk"},
      {kSum, Library::kBlas, "generated map"},
      {kSum, Library::kDnnl, "generated broadcast"},
      {kSum, Library::kDnnl, "(oneDNN) add"},
  };
  for (const auto& c : kCases) {
    const std::string plan = ToString(PlanOf(c.text, 1, c.library));
    EXPECT_TRUE(absl::StrContains(plan, c.want)) << c.want << "\n" << plan;
  }
}

TEST(PlanTest, UsesThreadsOnlyWhereTheyPay) {
  EXPECT_EQ(PlanOf("def main(x<999>) { return x + 1; }", 4).steps[0].tasks, 1);
  EXPECT_EQ(PlanOf("def main(x<999999>) { return x + 1; }", 4).steps[0].tasks,
            4);
}

TEST(CostTest, PrefersTheFasterForm) {
  const struct {
    const char* parameters;
    const char* slow;
    const char* fast;
  } kCases[] = {
      {"a<300,300>, x<300>", "a @ a @ x", "a @ (a @ x)"},
      {"a<300,300>, b<300,300>", "transpose(a) @ b", "transpose(a) @ a"},
      {"a<900,900>, b<900,900>", "a + transpose(b)", "a + b"},
      {"a<900,900>, x<900>", "exp(a * x)", "a * exp(x)"},
  };
  for (const auto& c : kCases) {
    const auto seconds = [&](const char* result) {
      return Predict(PlanOf(absl::StrCat("def main(", c.parameters,
                                         ") { return ", result, "; }")))
          .seconds;
    };
    EXPECT_LT(seconds(c.fast), seconds(c.slow)) << c.fast;
  }
}

}  // namespace
}  // namespace yolk::plan
