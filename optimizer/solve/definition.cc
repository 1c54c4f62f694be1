#include "optimizer/solve/definition.h"

namespace yolk::solve {

Definition::Definition(const Term& term) {
  rules::Graph& graph = term.graph();
  const egraph::Node& node = graph.Nodes(term.id())[0];
  op = rules::Decode(graph, node);
  for (const ClassId operand : rules::Operands(node)) {
    operands.emplace_back(graph, operand);
  }
}

Sharing::Sharing(const rules::Graph& graph, absl::Span<const ClassId> terms,
                 absl::Span<const ClassId> roots)
    : uses_(graph.id_limit()) {
  for (const ClassId root : roots) ++uses_[root];
  for (const ClassId term : terms) {
    for (const ClassId operand : rules::Operands(graph.Nodes(term)[0])) {
      ++uses_[operand];
    }
  }
}

}  // namespace yolk::solve
