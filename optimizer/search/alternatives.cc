#include "optimizer/search/alternatives.h"

#include <algorithm>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "backend/plan/cost/cost.h"
#include "rules/conversion.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

// By class: whether it has a form that needs only invariant parameters.
std::vector<bool> FindInvariants(const rules::Graph& graph,
                                 const Repetition& repetition) {
  std::vector<bool> is_invariant(graph.id_limit());
  const auto shows_it = [&](const egraph::Node& node) {
    if (node.op().code() == rules::KindOf<ir::Input>()) {
      const int index = std::get<ir::Input>(rules::Decode(graph, node)).index;
      return static_cast<bool>(repetition.is_invariant[index]);
    }
    return std::ranges::all_of(rules::Operands(node), [&](ClassId x) -> bool {
      return is_invariant[graph.Find(x)];
    });
  };
  for (bool grows = true; grows;) {
    grows = false;
    for (ClassId id = 0; id < graph.id_limit(); ++id) {
      if (graph.Find(id) != id || is_invariant[id]) continue;
      grows |= is_invariant[id] =
          std::ranges::any_of(graph.Nodes(id), shows_it);
    }
  }
  return is_invariant;
}

}  // namespace

Alternatives::Alternatives(const ProgramGraph& forms, const Search& search)
    : forms_(forms), flat_classes_(forms.graph().id_limit(), -1) {
  const rules::Graph& graph = forms.graph();
  const std::vector<bool> is_invariant =
      search.repetition != nullptr ? FindInvariants(graph, *search.repetition)
                                   : std::vector<bool>(graph.id_limit());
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
      double seconds = plan::EstimateSeconds(op, types, facts(eclass).type,
                                             search.options.target);
      if (is_invariant[classes_[eclass]]) seconds /= search.repetition->turns;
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
