#include "egraph/rule.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "egraph/graph.h"
#include "egraph/node.h"
#include "egraph/pattern.h"
#include "gtest/gtest.h"
#include "tests/egraph/random.h"
#include "tests/egraph/symbols.h"

namespace yolk::egraph {
namespace {

// Each is the bindings and then the root.
using Matches = std::vector<std::vector<ClassId>>;

constexpr ClassId kAbsent = ~ClassId{0};

ClassId Evaluate(const Graph& graph, const Pattern& pattern,
                 const Match& match) {
  std::vector<ClassId> bindings;
  for (const std::string& name : pattern.variables())
    bindings.push_back(match[name]);
  return pattern.Fold(bindings, [&](Op op, Children children) {
    if (std::ranges::count(children, kAbsent) > 0) return kAbsent;
    return graph.Lookup(op, children).value_or(kAbsent);
  });
}

// Tries every class for every variable.
Matches BruteForce(const Graph& graph, const RuleSpec<>& spec,
                   const Rule& rule) {
  const std::vector<ClassId> classes = graph.Classes();
  Matches matches;
  std::vector<ClassId> row(rule.variables().size());
  for (int count = 0;; ++count) {
    int digits = count;
    for (ClassId& binding : row) {
      binding = classes[digits % classes.size()];
      digits /= classes.size();
    }
    if (digits > 0) break;
    const Match match = {.bindings = row, .variables = rule.variables()};
    const ClassId root = Evaluate(graph, spec.lhs, match);
    if (root != kAbsent &&
        std::ranges::all_of(spec.clauses, [&](const Clause& clause) {
          return Evaluate(graph, clause.pattern, match) ==
                 match[clause.variable];
        })) {
      matches.emplace_back(row).push_back(root);
    }
  }
  std::ranges::sort(matches);
  return matches;
}

Matches Search(const Graph& graph, const Rule& rule, bool root_by_root) {
  Matches matches;
  const auto collect = [&](const Match& match) {
    matches.emplace_back(match.bindings.begin(), match.bindings.end())
        .push_back(match.root);
    return true;
  };
  if (root_by_root) {
    for (const ClassId root : graph.Classes())
      rule.Search(graph, root, collect);
  } else {
    rule.Search(graph, collect);
  }
  std::ranges::sort(matches);
  return matches;
}

// Few classes with many nodes, most of them in the first, which gets an index.
void FillDensely(Graph& graph, Random& random) {
  std::vector<ClassId> classes;
  for (const char* leaf : {"a", "b", "c", "d", "e", "i", "j", "k"}) {
    classes.push_back(P(leaf).AddTo(graph));
  }
  for (int nodes = random.Below(300); nodes > 0; --nodes) {
    const Operator op = random.Pick(kOperators);
    std::vector<ClassId> children(op.arity);
    for (ClassId& child : children) child = random.Pick(classes);
    if (graph.Lookup(Symbols().Symbol(op.name), children).has_value()) continue;
    const ClassId eclass = random.OneIn(3) ? random.Pick(classes) : classes[0];
    graph.Merge(eclass, graph.Add(Symbols().Symbol(op.name), children));
  }
  graph.Rebuild();
}

TEST(SearchTest, AgreesWithBruteForce) {
  const std::vector<std::string> leaves = {"?x", "?y", "?z", "?x", "?y", "a"};
  int with_matches = 0;
  for (int seed = 0; seed < 400; ++seed) {
    Random random(seed);
    Graph graph;
    FillDensely(graph, random);
    RuleSpec<> spec = {"random", P(RandomTerm(random, random.Below(4), leaves)),
                       P("a")};
    if (random.OneIn(3)) {
      spec.clauses.push_back(
          {random.OneIn(2) ? "x" : "other",
           P(RandomTerm(random, 1 + random.Below(2), leaves))});
    }
    const Rule rule = Rule::Create(spec).value();
    const Matches want = BruteForce(graph, spec, rule);
    ASSERT_EQ(Search(graph, rule, /*root_by_root=*/seed % 2 == 0), want)
        << seed;
    with_matches += !want.empty();
  }
  EXPECT_GT(with_matches, 200);
}

TEST(SearchTest, NeedsNoRebuildAtOneRootOfAGraphWithoutMerges) {
  Graph graph;
  const ClassId root = P("(f (g a) (g a))").AddTo(graph);
  const Rule rule = R("halve", "(f ?x ?x)", "(g ?x)");
  std::optional<ClassId> built;
  rule.Search(graph, root, [&](const Match& match) {
    built = rule.Build(graph, match).equalities()[0].built;
    return true;
  });
  EXPECT_EQ(built, P("(g (g a))").AddTo(graph));
  EXPECT_NE(built, graph.Find(root));
}

TEST(SearchTest, MatchesAVeryDeepPattern) {
  constexpr int kDepth = 100'000;
  std::string text;
  for (int i = 0; i < kDepth; ++i) text += "(g ";
  text += "?x" + std::string(kDepth, ')');
  Graph graph;
  const ClassId leaf = P("a").AddTo(graph);
  const ClassId root = P(text).AddTo(graph, {leaf});
  std::optional<ClassId> bound;
  R("deep", text, "?x").Search(graph, root, [&](const Match& match) {
    bound = match["x"];
    return true;
  });
  EXPECT_EQ(bound, leaf);
}

TEST(PatternTest, IsTheSameFromTextAndFromParts) {
  const Pattern x = Pattern::Variable("x");
  const Pattern built(
      Symbols().Symbol("f"),
      {Pattern::Variable("y"), Pattern(Symbols().Symbol("g"), {x, x})});
  Graph graph;
  const std::vector<ClassId> leaves = {P("a").AddTo(graph),
                                       P("b").AddTo(graph)};
  EXPECT_EQ(built.AddTo(graph, leaves),
            P("(f a ; a comment\n (g b b))").AddTo(graph));
  EXPECT_EQ(built.IndexOf("x"), 1);
}

TEST(RuleTest, RefusesBadText) {
  const struct {
    absl::string_view lhs;
    absl::string_view rhs;
    absl::string_view want;
  } kCases[] = {
      {" ", "a", "1:1: expected a pattern"},
      {"a b", "a", "1:3: expected only one pattern"},
      {"(f\n (g a", "a", "2:2: this '(' is not closed"},
      {"(f a))", "a", "1:6: unexpected ')'"},
      {"(f ())", "a", "1:4: expected a name after '('"},
      {"(f \"a)", "a", "1:4: this string is not closed"},
      {"(?f a)", "a", "1:2: a variable cannot be an operator"},
      {"(f ?)", "a", "1:4: expected a name after '?'"},
      {"(f ?x)", "?y", "rule 'r': nothing binds ?y"},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(Rule::Parse("r", c.lhs, c.rhs, Symbols()).status().message(),
              c.want);
  }
}

TEST(RuleTest, RefusesAnIncompleteSpec) {
  EXPECT_EQ(Rule::Create({"r", P("a")}).status().message(),
            "rule 'r': it needs one right side, a pattern or a function");
  EXPECT_EQ(Rule::Create({.name = "r",
                          .lhs = P("a"),
                          .rhs = P("b"),
                          .clauses = {{"x", P("?y")}}})
                .status()
                .message(),
            "rule 'r': a clause's pattern must have an operator");
}

}  // namespace
}  // namespace yolk::egraph
