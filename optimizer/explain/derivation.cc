#include "optimizer/explain/derivation.h"

#include <algorithm>
#include <optional>

#include "egraph/proof.h"
#include "optimizer/solve/solvers.h"
#include "rules/conversion.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

using egraph::ClassId;
using egraph::TermId;

// Adds every term that is a tensor, and returns the value of each.
std::vector<ir::ValueId> AddValues(const rules::Graph& graph,
                                   const egraph::Terms& terms,
                                   ir::Builder& builder) {
  const std::vector<std::optional<ClassId>> classes = terms.ClassesIn(graph);
  std::vector<ir::ValueId> values(terms.size());
  for (TermId term = 0; term < terms.size(); ++term) {
    const egraph::Op op = terms.op(term);
    if (rules::IsAttribute(op)) continue;
    std::vector<ClassId> children;
    for (const TermId child : terms.children(term)) {
      children.push_back(*classes[child]);
    }
    ir::ValueIds operands;
    for (const TermId operand : rules::Operands(op, terms.children(term))) {
      operands.push_back(values[operand]);
    }
    values[term] = builder.Emit(rules::Decode(graph, op, children), operands,
                                rules::OriginOf(graph, *classes[term]));
  }
  return values;
}

// A user's rule may share its name with a built-in one. Then assume the worst.
rules::NumericClass ClassOf(const rules::Matchers& matchers,
                            const std::string& name) {
  auto worst = rules::NumericClass::kExact;
  for (const rules::Rule* rule : matchers.rules) {
    if (rule->name == name) worst = std::max(worst, rule->numeric_class);
  }
  for (const solve::Solver& solver : solve::kSolvers) {
    if (solver.name == name) worst = std::max(worst, solver.numeric_class);
  }
  return worst;
}

}  // namespace

absl::Status AppendProof(rules::Graph& graph, const rules::Matchers& matchers,
                         const ir::Program& from, const ir::Program& to,
                         Derivation& steps) {
  egraph::Terms terms;
  const std::vector<TermId> starts = rules::AddTerms(graph, from, terms);
  const std::vector<TermId> ends = rules::AddTerms(graph, to, terms);
  std::vector<egraph::Goal> goals;
  goals.reserve(starts.size());
  for (size_t i = 0; i < starts.size(); ++i) {
    goals.push_back({starts[i], ends[i]});
  }
  YOLK_ASSIGN_OR_RETURN(const std::vector<egraph::ProofStep> proof,
                        egraph::Explain(graph, terms, goals));

  // A term that was written keeps its own position, and not its class's.
  ir::Builder builder(from.parameters);
  for (const ir::Node& node : from.nodes) {
    builder.Emit(node.op, node.operands, node.origin);
  }
  const std::vector<ir::ValueId> values = AddValues(graph, terms, builder);
  std::vector<ir::ValueId> sides;
  for (const egraph::ProofStep& step : proof) {
    sides.insert(sides.end(), {values[step.before], values[step.after]});
  }
  const auto shared =
      std::make_shared<const ir::Program>(builder.Finish(sides));
  const ir::ValueId* side = shared->outputs.data();
  for (const egraph::ProofStep& step : proof) {
    steps.push_back({.name = step.rule,
                     .numeric_class = ClassOf(matchers, step.rule),
                     .values = shared,
                     .before = side[0],
                     .after = side[1],
                     .position = shared->nodes[side[0]].origin.position,
                     .backward = step.backward});
    side += 2;
  }
  return absl::OkStatus();
}

}  // namespace yolk::optimizer
