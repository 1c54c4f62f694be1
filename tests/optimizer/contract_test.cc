// What the optimizer must leave alone: see docs/floating-point.md.

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "optimizer/passes/passes.h"
#include "rules/rule.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

using ::testing::HasSubstr;

TEST(ContractTest, LeavesInexactArithmeticAsWritten) {
  for (const char* expression :
       {"x * 0", "x - x", "x / x", "x + 0", "exp(log(x))", "sqrt(x) * sqrt(x)",
        "x / 49", "x + 1 + 2", "x * y + x * x", "x * 3 * 5"}) {
    const ir::Program written =
        Main("x<50>, y<50>", absl::StrCat("return ", expression, ";"));
    EXPECT_EQ(Best(written), written) << expression;
  }
}

TEST(ContractTest, RegroupsNeitherWhenStrictNorAcrossKeep) {
  constexpr absl::string_view kParameters = "A<80,80>, v<80>";
  const ir::Program chain = Main(kParameters, "return A @ A @ v;");
  EXPECT_NE(Best(chain), chain);
  Options strict = FixedOptions();
  strict.math = Math::kStrict;
  EXPECT_EQ(Best(chain, strict), chain);
  const ir::Program kept = Main(kParameters, "return keep(A @ A) @ v;");
  EXPECT_EQ(Best(kept), kept);
}

TEST(ContractTest, KeepsDifferencesThatMeetInAProduct) {
  const struct {
    const char* body;
    int keeps;
  } kCases[] = {
      {"return (X - m) @ m;", 0},
      {"var d = X - m; return transpose(d) @ d @ m;", 1},
      {"var d = X + -m; return sum(d * d);", 1},
      {"return (-(X - m) / 3) @ transpose(2 * (m - X));", 2},
      {"return exp(X - m) @ transpose(X - m);", 0},
      {"var t = X @ m; return t - max(t);", 1},
      {"return max(X @ m);", 0},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(
        CountOf<ir::Keep>(ProtectCancellation(Main("X<9,4>, m<4>", c.body))),
        c.keeps)
        << c.body;
  }
}

TEST(ContractTest, KeepsWhatIsComparedWithItself) {
  const struct {
    const char* result;
    ir::Program (*pass)(const ir::Program&);
    int keeps;
  } kCases[] = {
      {"t / sum(t)", ProtectNormalized, 1},
      {"t / max(abs(t), [0])", ProtectNormalized, 1},
      {"t / maximum(sqrt(sum(t * t, [0])), 1e-9)", ProtectNormalized, 1},
      {"(1 / sqrt(mean(t * t))) * t", ProtectNormalized, 1},
      {"t * sum(t)", ProtectNormalized, 0},
      {"t / sum(X)", ProtectNormalized, 0},
      {"X / sum(X)", ProtectNormalized, 0},
      {"X @ (t - min(t, [0]))", ProtectExactSums, 1},
      {"X @ (t - t[0])", ProtectExactSums, 1},
      {"X @ (t - mean(t, [0]))", ProtectExactSums, 0},
      {"exp(t - max(t))", ProtectExactSums, 0},
  };
  for (const auto& c : kCases) {
    const ir::Program written =
        Main("X<9,4>, A<4,3>, B<3,5>",
             absl::StrCat("var t = A @ B; return ", c.result, ";"));
    EXPECT_EQ(CountOf<ir::Keep>(c.pass(written)), c.keeps) << c.result;
  }
}

TEST(PassesTest, FoldsSmallConstantsAndExpandsNoLargeOne) {
  const ir::Program small = Main("", "return transpose([[1, 2], [3, 4]]) * 2;");
  EXPECT_EQ(FoldConstants(small).nodes.size(), 1);
  EXPECT_TRUE(Agree(small, FoldConstants(small)));
  const ir::Program large =
      FoldConstants(Main("", "return exp(broadcast(1, [100000,100000])) + 1;"));
  EXPECT_EQ(large.nodes.size(), 2);
  EXPECT_EQ(CountOf<ir::Broadcast>(large), 1);
}

TEST(PassesTest, UnitAxesComeOffAndGoBackOn) {
  const ir::Program written =
      Main("u<3,1>, v<1,4>, s<1,1>",
           "return u @ v, sum(transpose(u), [0]), max(s), s @ v * u, u;");
  const ir::Program dropped = DropUnitAxes(written);
  for (const ir::Node& node : dropped.nodes) {
    EXPECT_THAT(node.type.shape, testing::Each(testing::Ne(1)));
  }
  EXPECT_TRUE(Agree(written, RestoreUnitAxes(dropped, written)));
}

TEST(UserTest, AnIllTypedRuleIsAnErrorAtItsPlace) {
  Options options = FixedOptions();
  options.rules =
      options.rules
          .WithFile(*Source::Decode("bad.rules",
                                    "(rule bad :class exact (sum ?x ?a) ?x)"))
          .value();
  const absl::Status status =
      Optimize(Main("x<3>", "return sum(x);"), options).status();
  EXPECT_THAT(std::string(status.message()), HasSubstr("bad.rules:1:7: error"));
}

TEST(UserTest, APassMustKeepTheSignatureAndObeysStrict) {
  Options options = FixedOptions();
  options.rules = options.rules
                      .WithPass({.name = "other",
                                 .run =
                                     [](const ir::Program&) {
                                       return Main("x<4>", "return x;");
                                     }})
                      .value();
  const ir::Program program = Main("x<3>", "return x;");
  EXPECT_THAT(std::string(Optimize(program, options).status().message()),
              HasSubstr("pass 'other' changed the parameters"));
  options.math = Math::kStrict;
  EXPECT_EQ(Best(program, options), program);
}

}  // namespace
}  // namespace yolk::optimizer
