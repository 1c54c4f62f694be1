#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "rules/builtin/refinement.h"
#include "rules/check.h"
#include "rules/check/verdict.h"
#include "rules/rule.h"
#include "rules/rule_set.h"

namespace yolk::rules {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

absl::StatusOr<RuleSet> Load(absl::string_view text) {
  return RuleSet().WithFile(*Source::Decode("my.rules", text));
}

CheckReport CheckRule(absl::string_view numeric_class, absl::string_view body) {
  const auto rules =
      Load(absl::StrCat("(rule r :class ", numeric_class, " ", body, ")"));
  EXPECT_TRUE(rules.ok()) << rules.status();
  return Check(*rules, /*added_only=*/true);
}

TEST(CheckTest, EveryBuiltInRuleHolds) {
  const std::vector<Verdict> verdicts =
      CheckEach(RuleSet(), /*added_only=*/false);
  const CheckReport report = Summarize(verdicts);
  EXPECT_TRUE(report.ok()) << report.text;
  std::vector<std::string> only_for_constants;
  for (const Verdict& verdict : verdicts) {
    if (verdict.instances_with_symbols == 0)
      only_for_constants.push_back(verdict.name);
  }
  EXPECT_THAT(only_for_constants, testing::ElementsAre("reshape-constant"));
}

// This rule holds of constants, but a typical size proves nothing.
TEST(CheckTest, TriesSymbolsAtZero) {
  const CheckReport report =
      CheckRule("exact",
                "(max (join ?x ?y 0) [0]) (maximum (max ?x [0]) (max ?y [0])) "
                ":when (< 0 (typical (element (shape ?x) 0))) "
                ":when (< 0 (typical (element (shape ?y) 0)))");
  EXPECT_EQ(report.num_wrong, 1);
  EXPECT_THAT(report.text, HasSubstr("with n = 0"));
}

TEST(CheckTest, CatchesPlantedMistakes) {
  const struct {
    const char* name;
    const char* numeric_class;
    const char* body;
  } kCases[] = {
      {"sign of zero", "exact", "(+ ?x 0) ?x"},
      {"NaN", "exact", "(- ?x ?x) 0"},
      {"infinity", "exact", "(* ?x 0) 0"},
      {"rounding", "exact", "(+ (+ ?a ?b) ?c) (+ ?a (+ ?b ?c))"},
      {"inexact reciprocal", "exact", "(/ ?x ?c) (* ?x (reciprocal ?c))"},
      {"domain", "regrouping", "(exp (log ?x)) ?x"},
      {"order of permutations", "exact",
       "(transpose (transpose ?x ?p) ?q) (transpose ?x (gather ?q ?p))"},
      {"permutation for its inverse", "exact",
       "(?f (transpose ?x ?p) ?y) (transpose (?f ?x (transpose ?y ?p)) ?p)"},
      {"commuted product", "regrouping", "(@ ?a ?b) (@ ?b ?a)"},
      {"wrong shape", "exact", "(sum ?x ?axes) ?x"},
      {"pad through a function", "exact",
       "(exp (pad ?x ?v ?a ?b)) (pad (exp ?x) ?v ?a ?b)"},
      {"axis through a transpose", "exact",
       "(transpose (join ?x ?y ?axis) ?p)"
       "(join (transpose ?x ?p) (transpose ?y ?p) ?axis)"},
      {"order of pieces", "exact", "(join ?x ?y ?axis) (join ?y ?x ?axis)"},
      {"index out of range", "exact",
       "(transpose ?x ?p) (transpose ?x (gather ?p [9]))"},
  };
  for (const auto& c : kCases) {
    const CheckReport report = CheckRule(c.numeric_class, c.body);
    EXPECT_EQ(report.num_wrong, 1) << c.name << "\n" << report.text;
    EXPECT_THAT(report.text, HasSubstr("def main")) << c.name;
  }
}

TEST(CheckTest, AcceptsTrueRules) {
  EXPECT_TRUE(CheckRule("exact", "(abs (neg ?x)) (abs ?x)").ok());
  EXPECT_TRUE(CheckRule("exact", "(+ ?x ?x) (* 2 ?x)").ok());
  EXPECT_TRUE(CheckRule("exact",
                        "(transpose (@ ?a ?b))"
                        "(@ (transpose ?b) (transpose ?a))")
                  .ok());
  EXPECT_TRUE(
      CheckRule("regrouping", "(* (exp ?a) (exp ?b)) (exp (+ ?a ?b))").ok());
}

TEST(CheckTest, KnowsEveryOperationByItsFields) {
  constexpr const char* kTrue[] = {
      "(where ?c ?x ?x) ?x",
      "(slice (neg ?x) ?window) (neg (slice ?x ?window))",
      "(join (abs ?x) (abs ?y) ?axis) (abs (join ?x ?y ?axis))",
      "(pad (abs ?x) (abs ?v) ?a ?b) (abs (pad ?x ?v ?a ?b))",
      "(update (update ?x ?v ?at ?by) ?v ?at ?by) (update ?x ?v ?at ?by)",
      "(take (neg ?x) ?ids 0) (neg (take ?x ?ids 0))",
      "(scatter second ?x ?i (take ?x ?i ?axis) ?axis) ?x",
      "(argmax (neg ?x) ?axis) (argmin ?x ?axis)",
      "(diagonal (diag ?d) 0 1) ?d :when (= (rank ?d) 1)",
      "(triangle (triangle ?x ?upper ?k) ?upper ?k) (triangle ?x ?upper ?k)",
      "(abs (arange ?count)) (arange ?count)",
      ":all-types (invert (invert ?x)) ?x",
  };
  for (const char* body : kTrue) {
    const CheckReport report = CheckRule("exact", body);
    EXPECT_TRUE(report.ok()) << body << "\n" << report.text;
  }
}

TEST(CheckTest, ARuleIsForFloatsUnlessItSaysOtherwise) {
  constexpr const char* kOnlyForFloats[] = {
      "(argmax (neg ?x) ?axis) (argmin ?x ?axis)",  // Unsigned numbers wrap.
      "(* (abs ?x) (abs ?y)) (abs (* ?x ?y))",
  };
  for (const char* body : kOnlyForFloats) {
    EXPECT_EQ(CheckRule("exact", absl::StrCat(":all-types ", body)).num_wrong,
              1)
        << body;
  }
  EXPECT_TRUE(CheckRule("exact", kOnlyForFloats[1]).ok());
}

TEST(CheckTest, TestsEachSideOfAMultiPattern) {
  const auto merge = [](absl::string_view second) {
    return CheckRule(
        "exact",
        absl::StrCat(
            "(@ ?a ?x) (front (@ ?a (join ?x ?y 1)) 1 (element (shape ?x) 1)) "
            ":and (@ ?a ?y) (",
            second, " (@ ?a (join ?x ?y 1)) 1 (element (shape ?y) 1))"));
  };
  EXPECT_TRUE(merge("back").ok()) << merge("back").text;
  EXPECT_EQ(merge("front").num_wrong, 1);
}

TEST(CheckTest, ReportsARuleThatItCannotInstantiate) {
  const CheckReport report =
      CheckRule("exact", "(abs ?x) ?x :when (< 1e9 (size ?x))");
  EXPECT_EQ(report.num_untested, 1);
  EXPECT_FALSE(report.ok());
}

TEST(RuleFileTest, PointsAtEachMistake) {
  const struct {
    std::string text;
    const char* error;
  } kCases[] = {
      {"(rule", "1:1: error: this '(' is not closed"},
      {")", "1:1: error: unexpected ')'"},
      {"(rule r :class exact (sum ?x [0) ?x)", "1:32: error: unexpected ')'"},
      {"(rule r :class exact (abs ?x) :and", "1:1: error: this '(' is not"},
      {"(rule r :class exact (abs ?x) :and ?x)",
       "1:31: error: ':and' must follow"},
      {"(rule r :class exact (abs ?x) ?x :and (neg ?x))",
       "1:7: error: this rule needs a left"},
      {"(rewrite a b)", "1:1: error: expected (rule NAME"},
      {"(rule r (abs ?x) ?x)", "1:7: error: this rule needs ':class exact'"},
      {"(rule r :class fast)", "1:16: error: a rule's class is"},
      {"(rule r :clas exact)",
       "1:9: error: unknown option ':clas'; did you mean ':class'?"},
      {"(rule r :class exact (abs ?x))", "1:7: error: this rule needs a left"},
      {"(rule r :class exact ?x ?x)", "1:22: error: a rule's left side must"},
      {"(rule r :class exact\n (tranpose ?x ?p) ?x)",
       "2:3: error: unknown operation 'tranpose'; did you mean 'transpose'?"},
      {"(rule r :class exact\n (+ ?x) ?x)",
       "2:3: error: '+' takes 2 arguments, not 1"},
      {"(rule r :class exact\n (abs x) x)",
       "2:7: error: expected a tensor, not 'x'"},
      {"(rule r :class exact\n (abs ?x) ?y)",
       "2:11: error: '?y' is not a variable of the left side"},
      {"(rule r :class exact\n (reshape ?x ?s) ?s)",
       "2:18: error: expected a tensor, but '?s' is a list"},
      {"(rule r :class exact\n (abs ?x) ?x :when (shape ?x))",
       "2:20: error: expected a condition, but '(shape ?x)' is a list"},
      {"(rule r :class exact\n (sum ?x [-1]) ?x)",
       "2:11: error: expected an axis or an extent"},
      {"(rule r :class exact (abs ?x) ?x)\n(rule r :class exact (abs ?x) ?x)",
       "2:7: error: there is already a rule named 'r'"},
      {std::string(100'000, '('), "1:1: error: expected a name after '('"},
      {absl::StrJoin(std::vector<std::string>(100'000, "(a"), " ") +
           std::string(100'000, ')'),
       "1:100: error: a rule is limited to"},
  };
  for (const auto& c : kCases) {
    EXPECT_THAT(std::string(Load(c.text).status().message()),
                StartsWith(absl::StrCat("my.rules:", c.error)));
  }
}

TEST(RuleSetTest, ListsNameClassAndText) {
  const auto rules = Load(
      "; A comment.\n(rule twice :class exact\n  (abs  (abs ?x)) (abs ?x))");
  ASSERT_TRUE(rules.ok());
  EXPECT_EQ(rules->List(/*added_only=*/true),
            "twice (exact)\n  (abs (abs ?x))\n  => (abs ?x)\n");
  EXPECT_NE(rules->Fingerprint(), RuleSet().Fingerprint());
}

TEST(RuleSetTest, ACppRuleMustSuitItsPattern) {
  Rule rule{.name = "r",
            .pattern = "(reshape ?x ?shape)",
            .rewrite = [](const Term& x) { return x; }};
  EXPECT_THAT(std::string(RuleSet().WithRule(rule).status().message()),
              HasSubstr("take a tensor for ?x, a list for ?shape"));
  rule.rewrite = Reshape;
  const auto rules = RuleSet().WithRule(rule);
  ASSERT_TRUE(rules.ok());
  EXPECT_EQ(rules->Fingerprint(), std::nullopt);
}

TEST(RefinementTest, SplitsOnlyWhatTheOtherShapeNeeds) {
  const auto fine = Refinement::Of({6, 5, 4}, {0, 2}, {2, 6, 2});
  ASSERT_TRUE(fine.has_value());
  EXPECT_EQ(fine->shape(), ir::Dims({2, 3, 5, 2, 2}));
  EXPECT_EQ(fine->Axes({2, 0}), ir::Dims({3, 4, 0, 1}));
  EXPECT_FALSE(Refinement::Of({2, 3}, {0, 1}, {3, 2}).has_value());
  EXPECT_FALSE(Refinement::Of({2, 3}, {0, 1}, {6}).has_value());
}

}  // namespace
}  // namespace yolk::rules
