#include "backend/plan/flow/shapes.h"

#include <algorithm>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "backend/plan/kernel.h"

namespace yolk::plan::flow {
namespace {

// The parameter that `value` leads to, through the first operands of reshapes
// and of the nodes that `passes` accepts.
int FindParameter(const ir::Program& program, ir::ValueId value,
                  const auto& passes) {
  while (program.nodes[value].As<ir::Reshape>() || passes(value))
    value = program.nodes[value].operands[0];
  const auto* input = program.nodes[value].As<ir::Input>();
  return input == nullptr ? kNone : input->index;
}

}  // namespace

int ParameterBehind(const ir::Program& program, ir::ValueId value) {
  return FindParameter(program, value, [](ir::ValueId) { return false; });
}

int ParameterShortenedBy(const ir::Program& program, ir::ValueId value) {
  return FindParameter(program, value, [&](ir::ValueId part) {
    if (!program.nodes[part].As<ir::Slice>()) return false;
    const ir::View view = std::get<ir::form::Movement>(program.form(part)).view;
    return view.offset == 0 && view.IsDense();
  });
}

int ParameterExtendedBy(const ir::Program& program, ir::ValueId value) {
  if (ParameterBehind(program, value) != kNone) return kNone;
  return FindParameter(program, value, [&](ir::ValueId whole) {
    const auto* join = program.nodes[whole].As<ir::Join>();
    const Shape& shape = program.type(whole).shape;
    return join != nullptr &&
           std::all_of(shape.begin(), shape.begin() + join->axis,
                       [](Extent extent) { return extent == 1; });
  });
}

void AddUnboundedShapes(const ir::Program& program,
                        std::vector<Shape>& shapes) {
  absl::flat_hash_set<Shape> seen;
  std::vector<Shape> given;
  for (const ir::Parameter& parameter : program.parameters) {
    if (seen.insert(parameter.type.shape).second)
      given.push_back(parameter.type.shape);
  }
  for (const ir::Node& node : program.nodes) {
    const Shape& shape = node.type.shape;
    if (shape.is_constant() || !seen.insert(shape).second) continue;
    const Extent elements = ir::NumElements(shape);
    const auto covers = [&](const Shape& other) {
      return SurelyAtMost(elements, ir::NumElements(other));
    };
    if (std::ranges::any_of(given, covers) ||
        std::ranges::any_of(shapes, covers)) {
      continue;
    }
    std::erase_if(shapes, [&](const Shape& other) {
      return SurelyAtMost(ir::NumElements(other), elements);
    });
    shapes.push_back(shape);
  }
}

}  // namespace yolk::plan::flow
