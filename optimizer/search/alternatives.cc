#include "optimizer/search/alternatives.h"

#include "absl/container/inlined_vector.h"
#include "backend/plan/cost.h"
#include "rules/conversion.h"

namespace yolk::optimizer {

using rules::ClassId;

Alternatives::Alternatives(ProgramGraph& forms, const plan::Target& target)
    : forms_(forms), flat_classes_(forms.graph.id_limit(), -1) {
  const rules::Graph& graph = forms.graph;
  for (const ClassId root : forms.roots) flat_.AddRoot(FlatClass(root));
  // Each class brings in those of its operands.
  for (int eclass = 0; eclass < flat_.num_classes(); ++eclass) {
    for (const egraph::Node& node : graph.Nodes(classes_[eclass])) {
      absl::InlinedVector<int, 3> children;
      absl::InlinedVector<const ir::Type*, 3> types;
      for (const ClassId operand : rules::Operands(node)) {
        children.push_back(FlatClass(operand));
        types.push_back(&graph.data(operand).type);
      }
      // No operation is quite free, so that ties go to the shorter program.
      constexpr double kLeastSeconds = 1e-9;
      const double seconds = plan::EstimateSeconds(
          rules::Decode(graph, node), types, facts(eclass).type, target);
      flat_.AddNode(eclass, kLeastSeconds + seconds, children);
      nodes_.push_back(&node);
    }
  }
}

int Alternatives::FlatClass(ClassId id) {
  id = forms_.graph.Find(id);
  if (flat_classes_[id] < 0) {
    flat_classes_[id] = flat_.AddClass();
    classes_.push_back(id);
  }
  return flat_classes_[id];
}

std::optional<ir::Program> Alternatives::ProgramOf(
    const egraph::Choices& choices) const {
  return rules::Export(forms_.graph, forms_.written, forms_.roots,
                       [&](ClassId id) -> const egraph::Node& {
                         return node(choices[flat_classes_[id]]);
                       });
}

std::optional<egraph::Choices> Alternatives::ChoicesFor(
    const ir::Program& program, egraph::Choices choices) const {
  rules::Graph& graph = forms_.graph;
  const auto classes = rules::Locate(graph, program);
  if (!classes) return std::nullopt;
  // Backwards: where two values share a class the first stands, as only it is
  // sure not to depend on the other.
  for (int value = std::ssize(*classes) - 1; value >= 0; --value) {
    const int eclass = flat_classes_[(*classes)[value]];
    if (eclass < 0) return std::nullopt;
    const ir::Node& wanted = program.nodes[value];
    absl::InlinedVector<ClassId, 3> operands;
    for (const ir::ValueId operand : wanted.operands) {
      operands.push_back((*classes)[operand]);
    }
    const auto [op, children] = rules::Encode(graph, wanted.op, operands);
    for (const int n : flat_.nodes(eclass)) {
      if (node(n).op() == op && node(n).children() == children) {
        choices[eclass] = n;
      }
    }
  }
  return choices;
}

}  // namespace yolk::optimizer
