// An arithmetic simplifier on the e-graph library alone:
//
//   simplify '(+ (* x 2) (* (+ 1 2) x))'

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "egraph/egraph.h"
#include "egraph/extract/extract.h"
#include "egraph/language.h"
#include "egraph/runner.h"

namespace eg = yolk::egraph;

// An analysis: the value of a class, where it is a 32-bit constant.
struct Folding {
  using Data = std::optional<int32_t>;

  static Data Make(const auto& graph, const eg::Node& node) {
    const std::string name = graph.language().Name(node.op());
    int32_t value = 0;
    if (node.arity() == 0 && absl::SimpleAtoi(name, &value)) return value;
    if (node.arity() != 2 || (name != "+" && name != "*")) return {};
    const Data a = graph.data(node.child(0));
    const Data b = graph.data(node.child(1));
    if (!a || !b) return {};
    const int64_t wide = name == "+" ? int64_t{*a} + *b : int64_t{*a} * *b;
    return wide == static_cast<int32_t>(wide) ? Data(wide) : Data();
  }
  static bool Join(Data& into, const Data& from) {
    const bool learns = !into && from;
    if (learns) into = from;
    return learns;
  }
  static void Modify(auto& graph, eg::ClassId id) {
    if (const Data value = graph.data(id)) {
      graph.Merge(id, graph.Add(graph.language().Symbol(absl::StrCat(*value))));
    }
  }
};

constexpr const char* kRules[][3] = {
    {"commute-add", "(+ ?a ?b)", "(+ ?b ?a)"},
    {"commute-mul", "(* ?a ?b)", "(* ?b ?a)"},
    {"associate-add", "(+ (+ ?a ?b) ?c)", "(+ ?a (+ ?b ?c))"},
    {"associate-mul", "(* (* ?a ?b) ?c)", "(* ?a (* ?b ?c))"},
    {"factor", "(+ (* ?a ?b) (* ?a ?c))", "(* ?a (+ ?b ?c))"},
    {"add-zero", "(+ ?a 0)", "?a"},
    {"mul-zero", "(* ?a 0)", "0"},
    {"mul-one", "(* ?a 1)", "?a"},
};

int main(int argc, char** argv) {
  eg::EGraph<eg::SymbolLanguage, Folding> graph;
  eg::SymbolLanguage& language = graph.language();
  const auto term = eg::Pattern::Parse(argc == 2 ? argv[1] : "", language);
  if (!term.ok() || !term->variables().empty()) {
    std::fputs("usage: simplify '(+ x (* 2 0))'\n", stderr);
    return 2;
  }
  const eg::ClassId root = term->AddTo(graph);

  std::vector<eg::Rule> rules;
  for (const auto& [name, lhs, rhs] : kRules) {
    rules.push_back(eg::Rule::Parse(name, lhs, rhs, language).value());
  }
  eg::Runner(graph, rules)
      .Run({.limits = {.nodes = 10'000}, .back_off = eg::BackOff()});

  // Every node costs 1, so the cheapest tree is the smallest term.
  const eg::Flattened flat =
      Flatten(graph, {root}, [](eg::ClassId, const eg::Node&) { return 1; });
  eg::Terms terms;
  const eg::TermId best = flat.AddTerms(*ExtractTree(flat.graph), terms)[0];
  const auto name = [&](eg::Op op) { return language.Name(op); };
  std::puts(terms.ToString(best, name).c_str());
}
