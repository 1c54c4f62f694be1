#include "optimizer/guard/axis_origins.h"

#include <bit>
#include <utility>
#include <variant>

#include "ir/axes.h"
#include "ir/form.h"

namespace yolk::guard {

using ir::ValueId;

ir::Dims AxesAfter(const ir::Program& program, ValueId value, size_t operand,
                   const ir::Dims& axes) {
  const ir::Node& node = program.nodes[value];
  const ir::Form form = program.form(value);
  if (const auto* fold = std::get_if<ir::form::Fold>(&form))
    return ir::Gather(fold->labels[operand], axes);
  if (const auto* transpose = node.As<ir::Transpose>())
    return ir::Positions(transpose->permutation, axes);
  if (const auto* broadcast = node.As<ir::Broadcast>())
    return ir::Gather(broadcast->kept, axes);
  if (std::holds_alternative<ir::form::Routine>(form)) return {};
  const int rank = node.type.rank();
  const bool keeps_axes = program.type(node.operands[operand]).rank() == rank &&
                          !node.As<ir::Reshape>();
  return keeps_axes ? axes : ir::Iota(rank);
}

std::vector<std::array<AxisOrigins, 2>> OriginsOfSummedAxes(
    const ir::Program& program) {
  std::vector<int> first_bits = {0};  // By parameter.
  for (const ir::Parameter& parameter : program.parameters) {
    first_bits.push_back(first_bits.back() + parameter.type.rank());
  }
  std::vector<std::array<AxisOrigins, 2>> summed(program.nodes.size());
  std::vector<std::vector<AxisOrigins>> origins;  // By value and axis.
  for (const ir::Node& node : program.nodes) {
    const ValueId value = origins.size();
    const int rank = node.type.rank();
    std::vector<AxisOrigins> own(rank);
    if (const auto* input = node.As<ir::Input>()) {
      for (int axis = 0; axis < rank; ++axis) {
        own[axis] = std::rotl(AxisOrigins{1}, first_bits[input->index] + axis);
      }
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const std::vector<AxisOrigins>& from = origins[node.operands[i]];
      for (int axis = 0; axis < std::ssize(from); ++axis) {
        for (const int64_t to : AxesAfter(program, value, i, {axis})) {
          if (to < rank) {
            own[to] |= from[axis];
          } else if (node.As<ir::Contract>()) {
            summed[value][i] |= from[axis];
          }
        }
      }
    }
    origins.push_back(std::move(own));
  }
  return summed;
}

}  // namespace yolk::guard
