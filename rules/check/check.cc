#include "rules/check.h"

#include <memory>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/printer.h"
#include "ir/sizes.h"
#include "rules/catalog.h"
#include "rules/check/instance.h"
#include "rules/check/verdict.h"
#include "rules/conversion.h"
#include "rules/language/matcher.h"

namespace yolk::rules {
namespace {

using ir::Program;

constexpr int kMaxDraws = 20'000;
constexpr int kMaxDrawsWithSymbols = 10'000;

void CheckInstance(absl::Span<const egraph::Rule> matchers,
                   const Program& instance, std::mt19937_64& random,
                   Verdict& verdict) {
  Graph graph;
  const ClassId root = Import(graph, instance)[0];
  graph.Rebuild();
  std::vector<egraph::Yield::Equality> results;
  for (const egraph::Rule& matcher : matchers) {
    matcher.Search(graph, root, [&](const egraph::Match& match) {
      const egraph::Yield yield = matcher.Build(graph, match);
      for (const auto& equality : yield.equalities()) {
        results.push_back(equality);
      }
      return true;
    });
  }
  const absl::Status& mistake = graph.analysis().mistake();
  bool tested = !mistake.ok();
  if (tested) {
    verdict.Refute(absl::StrCat(ir::ToToy(instance), mistake.message()));
  }
  for (const auto& result : results) {
    const Program sides =
        Export(graph, instance, {result.matched, result.built});
    tested |= verdict.Test(instance, sides, random);
  }
  if (tested) verdict.Count(instance);
}

Verdict CheckRule(const std::shared_ptr<const ParsedRule>& parsed) {
  const std::vector<egraph::Rule> matchers = MakeMatchers(parsed);
  std::mt19937_64 random(1);
  Verdict verdict = {parsed->rule.name, parsed->rule.numeric_class};
  for (const bool with_symbols : {false, true}) {
    const int draws = with_symbols ? kMaxDrawsWithSymbols : kMaxDraws;
    for (int draw = 0; draw < draws && verdict.Wants(with_symbols); ++draw) {
      const auto instance = RandomInstance(parsed->left, with_symbols, random);
      if (instance && ir::SymbolsOf(*instance).empty() != with_symbols)
        CheckInstance(matchers, *instance, random, verdict);
    }
  }
  return verdict;
}

}  // namespace

std::vector<Verdict> CheckEach(const RuleSet& rules, bool added_only) {
  const Catalog& catalog = rules.catalog();
  std::vector<Verdict> verdicts;
  for (size_t i = added_only ? catalog.num_builtin : 0;
       i < catalog.rules.size(); ++i) {
    verdicts.push_back(CheckRule(catalog.rules[i]));
  }
  return verdicts;
}

CheckReport Check(const RuleSet& rules, bool added_only) {
  return Summarize(CheckEach(rules, added_only));
}

}  // namespace yolk::rules
