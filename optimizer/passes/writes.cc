#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "optimizer/passes/slicer.h"

namespace yolk::optimizer {
namespace {

using ir::Node;
using ir::ValueId;
using rules::Window;

// No more reads than this pass one write, which keeps the pass linear.
constexpr size_t kMaxPassingReads = 1024;

// Which updates a program can do without.
class Writes {
 public:
  explicit Writes(const ir::Program& program)
      : program_(program), states_(program.nodes.size()) {
    for (const ValueId output : program.outputs) states_[output].needed = true;
    for (ValueId value = std::ssize(states_) - 1; value >= 0; --value) {
      const Node& node = program.nodes[value];
      if (node.As<ir::Update>()) {
        VisitWrite(node, states_[value]);
      } else if (const auto* slice = node.As<ir::Slice>()) {
        states_[node.operands[0]].reads.push_back(slice);
      } else {
        for (const ValueId operand : node.operands)
          states_[operand].needed = true;
      }
    }
  }

  bool IsDropped(ValueId value) const {
    return program_.nodes[value].As<ir::Update>() && !states_[value].needed;
  }

  // Where `window` of `value` is to be read.
  std::pair<ValueId, Window> Source(ValueId value, const Window& window) const {
    for (; IsDropped(value); value = program_.nodes[value].operands[0]) {
      const Node& write = program_.nodes[value];
      if (const auto inside = rules::Within(window, Written(write)))
        return {write.operands[1], *inside};
    }
    return {value, window};
  }

 private:
  struct State {
    bool needed = false;   // As a whole.
    bool covered = false;  // A write that is needed hides all of this one.
    std::vector<const Window*> reads;
  };

  Window Written(const Node& write) const {
    return WindowOf(*write.As<ir::Update>(), program_.type(write.operands[1]));
  }

  // Requires that all its users have been visited.
  void VisitWrite(const Node& write, State& state) {
    const Window written = Written(write);
    std::vector<const Window*> passing;
    for (const Window* read : std::exchange(state.reads, {})) {
      if (rules::AreDisjoint(*read, written)) {
        passing.push_back(read);
      } else if (!rules::Within(*read, written)) {
        state.needed = true;
      }
    }
    state.needed |= passing.size() > kMaxPassingReads;
    states_[write.operands[1]].needed = true;

    const Node& earlier = program_.nodes[write.operands[0]];
    State& before = states_[write.operands[0]];
    if (!state.needed) {
      before.needed |= state.covered;
      before.reads.insert(before.reads.end(), passing.begin(), passing.end());
    } else if (earlier.As<ir::Update>() &&
               rules::Within(Written(earlier), written)) {
      before.covered = true;
    } else {
      before.needed = true;
    }
  }

  const ir::Program& program_;
  std::vector<State> states_;  // By value.
};

}  // namespace

ir::Program DropUnneededWrites(const ir::Program& program) {
  const Writes writes(program);
  std::vector<ValueId> copies;
  return ir::Transform(program, [&](ir::Builder& builder, ValueId value,
                                    const ir::ValueIds& operands) {
    const Node& node = program.nodes[value];
    if (const auto* slice = node.As<ir::Slice>()) {
      const auto [source, window] = writes.Source(node.operands[0], *slice);
      return copies.emplace_back(
          EmitSlice(builder, copies[source], window, node.origin));
    }
    // What a dropped write leaves is the array as it was.
    if (writes.IsDropped(value)) return copies.emplace_back(operands[0]);
    return copies.emplace_back(builder.Emit(node.op, operands, node.origin));
  });
}

}  // namespace yolk::optimizer
