#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <vector>

#include "optimizer/passes/passes.h"
#include "optimizer/passes/slicer.h"
#include "rules/builtin/narrowing.h"

namespace yolk::optimizer {
namespace {

using ir::Builder;
using ir::Node;
using ir::Program;
using ir::ValueId;
using ir::ValueIds;
using rules::WholeWindow;
using rules::Window;

// Below the two reshapes that reading a row and writing it put on it.
ValueId Unreshaped(const Builder& builder, ValueId value) {
  for (int i = 0; i < 2 && builder.node(value).As<ir::Reshape>(); ++i) {
    value = builder.node(value).operands[0];
  }
  return value;
}

// A write of everything, or of what is there already.
std::optional<ValueId> SkipWrite(Builder& builder, const ir::Update& update,
                                 ValueId array, ValueId values) {
  const Window window = WindowOf(update, builder.type(values));
  if (window == WholeWindow(builder.type(array).shape)) return values;
  const Node& source = builder.node(Unreshaped(builder, values));
  const auto* read = source.As<ir::Slice>();
  if (read != nullptr && *read == window && source.operands[0] == array)
    return array;
  return std::nullopt;
}

// A join of two slices that make one.
std::optional<ValueId> SkipJoin(Builder& builder, const Node& join,
                                const Node& a, const Node& b) {
  if (!a.As<ir::Slice>() || !b.As<ir::Slice>() || a.operands != b.operands)
    return std::nullopt;
  const auto both = rules::Joined(*a.As<ir::Slice>(), *b.As<ir::Slice>(),
                                  join.As<ir::Join>()->axis);
  if (!both) return std::nullopt;
  return EmitSlice(builder, a.operands[0], *both, join.origin);
}

Program ComposeWindows(const Program& program) {
  return ir::Transform(program, [&](Builder& builder, ValueId value,
                                    const ValueIds& x) {
    const Node& node = program.nodes[value];
    std::optional<ValueId> shorter;
    if (const auto* slice = node.As<ir::Slice>()) {
      shorter = EmitSlice(builder, x[0], *slice, node.origin);
    } else if (const auto* update = node.As<ir::Update>()) {
      shorter = SkipWrite(builder, *update, x[0], x[1]);
    } else if (node.As<ir::Join>()) {
      shorter = SkipJoin(builder, node, builder.node(x[0]), builder.node(x[1]));
    }
    return shorter ? *shorter : builder.Emit(node.op, x, node.origin);
  });
}

// By value: how to compute just the window that all its users read, if they
// agree on one. A slice is said to read its operand through that window.
std::vector<std::optional<rules::Narrowed>> FindNarrowings(
    const Program& program) {
  std::vector<std::optional<Window>> wanted(program.nodes.size());
  const auto whole = [&](ValueId value) {
    return WholeWindow(program.type(value).shape);
  };
  const auto want = [&](ValueId value, const Window& window) {
    const Window normal = window.Normalized();
    wanted[value] =
        wanted[value].value_or(normal) == normal ? normal : whole(value);
  };
  for (const ValueId output : program.outputs) want(output, whole(output));

  std::vector<std::optional<rules::Narrowed>> narrowings(wanted.size());
  for (ValueId value = std::ssize(wanted) - 1; value >= 0; --value) {
    const Node& node = program.nodes[value];
    const Window window = wanted[value].value_or(whole(value));
    const auto* slice = node.As<ir::Slice>();
    std::optional<rules::Narrowed>& narrowed = narrowings[value];
    if (window.shape != node.type.shape) {
      std::vector<const ir::Type*> types;
      for (const ValueId operand : node.operands)
        types.push_back(&program.type(operand));
      narrowed = slice != nullptr
                     ? rules::Narrowed{WholeWindow(window.shape),
                                       {rules::Compose(*slice, window)}}
                     : rules::Narrow(node.op, types, window);
    }
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const ValueId operand = node.operands[i];
      want(operand, narrowed           ? narrowed->windows[i]
                    : slice != nullptr ? *slice
                                       : whole(operand));
    }
  }
  return narrowings;
}

Program ComputeWhatIsRead(const Program& program) {
  const std::vector<std::optional<rules::Narrowed>> narrowings =
      FindNarrowings(program);
  Builder builder(program.parameters);
  std::vector<ValueId> copies;
  // A value that was narrowed is the very window that its users read.
  const auto read = [&](ValueId value, const Window& window,
                        const ir::Origin& origin) {
    return narrowings[value]
               ? copies[value]
               : EmitSlice(builder, copies[value], window, origin);
  };
  for (const Node& node : program.nodes) {
    const std::optional<rules::Narrowed>& narrowed = narrowings[copies.size()];
    const ir::Origin origin =
        narrowed ? ir::Origin{node.origin.position} : node.origin;
    if (const auto* slice = node.As<ir::Slice>()) {
      copies.push_back(read(node.operands[0],
                            narrowed ? narrowed->windows[0] : *slice, origin));
      continue;
    }
    ValueIds operands;
    for (const ValueId operand : node.operands) {
      operands.push_back(
          narrowed ? read(operand, narrowed->windows[operands.size()], origin)
                   : copies[operand]);
    }
    copies.push_back(
        builder.Emit(narrowed ? narrowed->op : node.op, operands, origin));
  }
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = copies[output];
  return builder.Finish(outputs, program.num_printed);
}

template <typename Op>
bool Has(const Program& program) {
  return std::ranges::any_of(
      program.nodes, [](const Node& node) { return node.As<Op>() != nullptr; });
}

}  // namespace

Program NarrowToWindows(const Program& program) {
  if (!Has<ir::Slice>(program) && !Has<ir::Update>(program)) return program;
  Program narrow = ComputeWhatIsRead(ComposeWindows(program));
  if (Has<ir::Update>(narrow))
    narrow = ComputeWhatIsRead(DropUnneededWrites(narrow));
  // Narrowing can leave a join or a pad with an empty piece.
  return FoldConstants(narrow);
}

}  // namespace yolk::optimizer
