#include "ir/program.h"

#include <algorithm>

#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

Form FormIn(const std::vector<Node>& nodes, ValueId value) {
  absl::InlinedVector<const Type*, 3> types;
  for (const ValueId operand : nodes[value].operands) {
    types.push_back(&nodes[operand].type);
  }
  return FormOf(nodes[value].op, types);
}

}  // namespace

Form Program::form(ValueId value) const { return FormIn(nodes, value); }

Form Builder::form(ValueId value) const { return FormIn(nodes_, value); }

absl::StatusOr<ValueId> Builder::AddParameter(Parameter parameter,
                                              Position position) {
  const Input input{static_cast<int>(parameters_.size()), parameter.type};
  YOLK_ASSIGN_OR_RETURN(const ValueId value,
                        Add(input, {}, {position, parameter.name}));
  parameters_.push_back(std::move(parameter));
  return value;
}

absl::StatusOr<ValueId> Builder::Add(Op op, absl::Span<const ValueId> operands,
                                     const Origin& origin) {
  std::pair key(std::move(op), ValueIds(operands.begin(), operands.end()));
  if (const auto found = known_.find(key); found != known_.end()) {
    Position& position = nodes_[found->second].origin.position;
    if (!position.known()) position = origin.position;
    SetName(found->second, origin.name);
    return found->second;
  }
  absl::InlinedVector<const Type*, 3> types;
  for (const ValueId operand : operands) types.push_back(&type(operand));
  YOLK_ASSIGN_OR_RETURN(Type result, InferType(key.first, types));
  const ValueId value = size();
  Node added{key.first, key.second, std::move(result), origin};
  // Nodes are large, and each time that they move they touch fresh pages.
  if (nodes_.size() == nodes_.capacity()) nodes_.reserve(4 * nodes_.size() + 8);
  nodes_.push_back(std::move(added));
  known_.emplace(std::move(key), value);
  return value;
}

ValueId Builder::Emit(Op op, absl::Span<const ValueId> operands,
                      const Origin& origin) {
  const absl::StatusOr<ValueId> value = Add(std::move(op), operands, origin);
  YOLK_CHECK(value.ok());
  return *value;
}

// To all others it is a Keep, which nothing looks through.
ValueId Builder::AddVariable(ValueId x) {
  variables_.push_back(size());
  nodes_.push_back({Keep{}, {x}, type(x), node(x).origin});
  return variables_.back();
}

bool Builder::IsVariable(ValueId value) const {
  return std::ranges::binary_search(variables_, value);
}

void Builder::SetName(ValueId value, absl::string_view name) {
  std::string& current = nodes_[value].origin.name;
  if (current.empty()) current = std::string(name);
}

Program Builder::Finish(absl::Span<const ValueId> outputs,
                        int num_printed) const {
  std::vector<bool> live(nodes_.size());
  for (const ValueId output : outputs) live[output] = true;
  for (ValueId value = size() - 1; value >= 0; --value) {
    if (!live[value]) continue;
    for (const ValueId operand : nodes_[value].operands) live[operand] = true;
  }

  Program program{.parameters = parameters_, .num_printed = num_printed};
  program.nodes.reserve(std::count(live.begin(), live.end(), true));
  std::vector<ValueId> renumbered(nodes_.size());
  std::vector<bool> is_variable;
  for (ValueId value = 0; value < size(); ++value) {
    if (!live[value]) continue;
    is_variable.push_back(IsVariable(value));
    renumbered[value] = program.nodes.size();
    Node& node = program.nodes.emplace_back(nodes_[value]);
    for (ValueId& operand : node.operands) operand = renumbered[operand];
  }
  for (const ValueId output : outputs) {
    program.outputs.push_back(renumbered[output]);
  }
  if (variables_.empty()) return program;
  // Without the variables, more nodes are equal.
  return Transform(program, [&](Builder& builder, ValueId value,
                                const ValueIds& operands) {
    const Node& node = program.nodes[value];
    return is_variable[value] ? operands[0]
                              : builder.Emit(node.op, operands, node.origin);
  });
}

Program Transform(
    const Program& program,
    absl::FunctionRef<ValueId(Builder&, ValueId, const ValueIds&)> replace) {
  Builder builder(program.parameters);
  std::vector<ValueId> replaced;
  for (const Node& node : program.nodes) {
    ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = replaced[operand];
    replaced.push_back(replace(builder, replaced.size(), operands));
  }
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = replaced[output];
  return builder.Finish(outputs, program.num_printed);
}

std::vector<int> CountUses(const Program& program) {
  std::vector<int> uses(program.nodes.size());
  for (const Node& node : program.nodes) {
    for (const ValueId operand : node.operands) ++uses[operand];
  }
  for (const ValueId output : program.outputs) ++uses[output];
  return uses;
}

}  // namespace yolk::ir
