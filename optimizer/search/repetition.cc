#include "optimizer/search/repetition.h"

#include <algorithm>
#include <variant>

namespace yolk::optimizer {

Phases SplitByInvariance(const ir::Program& program,
                         const Repetition& repetition) {
  const int size = std::ssize(program.nodes);
  // A view, or a diagonal matrix, goes with each of its users.
  std::vector<bool> is_invariant(size), is_stored(size);
  for (ir::ValueId value = 0; value < size; ++value) {
    const ir::Node& node = program.nodes[value];
    const auto* input = node.As<ir::Input>();
    is_invariant[value] =
        input != nullptr
            ? repetition.is_invariant[input->index]
            : std::ranges::all_of(node.operands, [&](ir::ValueId x) -> bool {
                return is_invariant[x];
              });
    is_stored[value] =
        is_invariant[value] && !node.operands.empty() &&
        node.As<ir::Diag>() == nullptr &&
        !std::holds_alternative<ir::form::Movement>(program.form(value));
  }
  std::vector<ir::ValueId> stored;
  ir::Builder turn(program.parameters);
  std::vector<ir::ValueId> copies;
  for (ir::ValueId value = 0; value < size; ++value) {
    const ir::Node& node = program.nodes[value];
    ir::ValueIds operands = node.operands;
    for (ir::ValueId& x : operands) x = copies[x];
    if (is_stored[value]) stored.push_back(value);
    copies.push_back(is_stored[value] ? *turn.AddParameter({.type = node.type})
                                      : turn.Emit(node.op, operands));
  }
  std::vector<ir::ValueId> outputs = program.outputs;
  for (ir::ValueId& output : outputs) output = copies[output];
  Phases phases = {.once = program, .each_turn = turn.Finish(outputs)};
  phases.once.outputs.clear();
  phases.once.num_printed = 0;
  for (const ir::Node& node : phases.each_turn.nodes) {
    const auto* input = node.As<ir::Input>();
    const int index =
        input ? input->index - std::ssize(program.parameters) : -1;
    if (index >= 0) phases.once.outputs.push_back(stored[index]);
  }
  // This drops the nodes that those outputs do not need.
  phases.once =
      ir::Transform(phases.once, [&](ir::Builder& builder, ir::ValueId value,
                                     const ir::ValueIds& operands) {
        return builder.Emit(program.nodes[value].op, operands);
      });
  return phases;
}

}  // namespace yolk::optimizer
