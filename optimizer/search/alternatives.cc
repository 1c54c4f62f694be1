#include "optimizer/search/alternatives.h"

#include <algorithm>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "backend/plan/cost/cost.h"
#include "rules/conversion.h"

namespace yolk::optimizer {

using rules::ClassId;

Alternatives::Alternatives(const ProgramGraph& forms,
                           const plan::Target& target)
    : forms_(forms), flat_classes_(forms.graph().id_limit(), -1) {
  const rules::Graph& graph = forms.graph();
  for (const ClassId root : forms.roots()) flat_.AddRoot(FlatClass(root));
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
      const ir::Op op = rules::Decode(graph, node);
      const double seconds =
          plan::EstimateSeconds(op, types, facts(eclass).type, target);
      flat_.AddNode(eclass, kLeastSeconds + seconds, children);
      nodes_.push_back(&node);
      is_free_.push_back(children.empty() || ir::IsLayout(op) ||
                         std::holds_alternative<ir::Slice>(op) ||
                         std::holds_alternative<ir::Diagonal>(op));
    }
  }
}

int Alternatives::FlatClass(ClassId id) {
  id = forms_.graph().Find(id);
  if (flat_classes_[id] < 0) {
    flat_classes_[id] = flat_.AddClass();
    classes_.push_back(id);
  }
  return flat_classes_[id];
}

std::vector<int> Alternatives::NodesOf(
    const ProgramGraph::TermIds& terms) const {
  const rules::Graph& graph = forms_.graph();
  std::vector<int> found;
  for (const ClassId term : terms) {
    const int eclass = flat_classes_[graph.Find(term)];
    if (eclass < 0) continue;
    const egraph::Node& wanted = forms_.definition(term);
    for (const int node : flat_.nodes(eclass)) {
      if (nodes_[node]->op() == wanted.op() &&
          std::ranges::equal(nodes_[node]->children(), wanted.children(), {},
                             {}, [&](ClassId id) { return graph.Find(id); })) {
        found.push_back(node);
        break;
      }
    }
  }
  return found;
}

ir::Program Alternatives::ProgramOf(const egraph::Choices& choices) const {
  return *rules::Export(forms_.graph(), forms_.written(), forms_.roots(),
                        [&](ClassId id) -> const egraph::Node& {
                          return *nodes_[choices[flat_classes_[id]]];
                        });
}

}  // namespace yolk::optimizer
