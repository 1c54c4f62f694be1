#include "ir/control/finish/simplify.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/windows.h"

namespace yolk::ir::control {
namespace {

// The end of the chain of replacements that starts at `value`.
ValueId Resolved(ValueId value, std::vector<ValueId>& replacements) {
  ValueId end = value;
  while (replacements[end] != kNone) end = replacements[end];
  while (value != end) value = std::exchange(replacements[value], end);
  return end;
}

// Loops have one entry, so a cycle of phis that is fed one value from outside
// falls apart one phi at a time. That takes a sweep for each level of loops.
void ReplaceTrivialPhis(Ssa& ssa, std::vector<ValueId>& replacements) {
  const FlowGraph graph(ssa.body);
  replacements.resize(ssa.values.size(), kNone);
  absl::flat_hash_map<ValueId, ValueIds> feeds;
  ForEachStep(ssa.body, [&](const Step& step) {
    for (const auto& [phi, value] : step.feeds) feeds[phi].push_back(value);
  });
  std::vector<std::pair<BlockId, ValueId>> phis;
  for (ValueId phi = 0, count = ssa.values.size(); phi < count; ++phi) {
    if (ssa.values.kind(phi) != Kind::kPhi) continue;
    const BlockId block = graph.BlockOf(ssa.values, phi);
    if (block == kNone) continue;
    if (feeds[phi].empty()) {
      replacements[phi] = ssa.values.Unset(ssa.values.type(phi));
    } else if (feeds[phi].size() == graph[block].predecessors.size()) {
      phis.emplace_back(block, phi);
    }
  }
  replacements.resize(ssa.values.size(), kNone);
  std::ranges::sort(phis);
  const auto replace = [&](const auto& entry) {
    const ValueId phi = entry.second;
    if (replacements[phi] != kNone) return true;
    ValueId only = kNone;
    for (const ValueId feed : feeds[phi]) {
      const ValueId value = Resolved(feed, replacements);
      if (value == phi || value == only) continue;
      if (only != kNone) return false;
      only = value;
    }
    replacements[phi] = only;
    return true;
  };
  for (int sweep = 0; sweep < kMaxStatementDepth; ++sweep) {
    if (std::erase_if(phis, replace) == 0) break;
  }
}

class Simplifier {
 public:
  Simplifier(Ssa& ssa, std::vector<ValueId> replacements)
      : ssa_(ssa),
        values_(ssa.values),
        replacements_(std::move(replacements)),
        simplified_(values_.size(), kNone),
        is_open_(values_.size()),
        uses_(values_.size()) {}

  bool Run() {
    ForEachStep(ssa_.body, [&](Step& step) {
      changed_ |= 0 < std::erase_if(step.feeds, [&](const Feed& feed) {
                    return replacements_[feed.phi] != kNone;
                  });
    });
    ForEachRoot([&](ValueId root) { CountUses(root); });
    ForEachRoot([&](ValueId& root) {
      const ValueId simpler = Simplified(root);
      changed_ |= std::exchange(root, simpler) != simpler;
    });
    return changed_;
  }

 private:
  void ForEachRoot(absl::FunctionRef<void(ValueId&)> visit) {
    ForEachStep(ssa_.body, [&](Step& step) {
      std::ranges::for_each(step.operands, visit);
      for (Feed& feed : step.feeds) visit(feed.value);
    });
    std::ranges::for_each(ssa_.outputs, visit);
  }

  ValueIds OperandsOf(ValueId value) {
    ValueIds operands = values_.operands(value);
    for (ValueId& x : operands) x = Resolved(x, replacements_);
    return operands;
  }

  void CountUses(ValueId root) {
    for (ValueIds stack = {Resolved(root, replacements_)}; !stack.empty();) {
      const ValueId value = stack.back();
      stack.pop_back();
      if (uses_[value]++ > 0) continue;
      for (const ValueId x : OperandsOf(value)) stack.push_back(x);
    }
  }

  // Operands first. One that is needed for itself stays as it is: only a phi
  // that is used where it has no value does that, which placement reports.
  ValueId Simplified(ValueId root) {
    root = Resolved(root, replacements_);
    for (ValueIds stack = {root}; !stack.empty();) {
      const ValueId value = stack.back();
      if (!is_open_[value]) {
        is_open_[value] = true;
        for (const ValueId x : OperandsOf(value)) {
          if (!is_open_[x]) stack.push_back(x);
        }
        continue;
      }
      stack.pop_back();
      if (simplified_[value] != kNone) continue;
      ValueIds operands = OperandsOf(value);
      for (ValueId& x : operands) {
        if (simplified_[x] != kNone) x = simplified_[x];
      }
      simplified_[value] = Rebuilt(value, operands);
    }
    return simplified_[root];
  }

  ValueId Rebuilt(ValueId value, const ValueIds& operands) {
    time_ = ssa_.time(value);
    switch (values_.kind(value)) {
      case Kind::kRead:
        return Read(operands[0], WithIndices(values_.window(value), operands),
                    values_.node(value).origin);
      case Kind::kWrite:
        return Write(operands[0], WithIndices(values_.window(value), operands),
                     operands[1], values_.node(value).origin,
                     /*is_only_user=*/uses_[OperandsOf(value)[0]] == 1);
      default:
        if (const ValueId same = OperandEqualTo(value, operands); same != kNone)
          return same;
        if (operands == values_.operands(value)) return value;
        return ssa_.AddLike(values_, value, operands, time_);
    }
  }

  std::optional<bool> TruthOf(ValueId value) const {
    if (values_.node(value).As<Broadcast>() != nullptr) {
      value = values_.operands(value)[0];
    }
    const Tensor* constant = values_.constant(value);
    if (constant == nullptr || constant->type() != Type{DType::kBool, {}}) {
      return std::nullopt;
    }
    return constant->GetInteger(0) != 0;
  }

  // As `x & true` is `x`.
  ValueId OperandEqualTo(ValueId value, const ValueIds& x) const {
    const Node& node = values_.node(value);
    if (node.Applies(Function::kWhere)) {
      if (const std::optional<bool> truth = TruthOf(x[0])) {
        return x[*truth ? 1 : 2];
      }
      if (x[1] == x[2]) return x[1];
      if (TruthOf(x[1]) == true && TruthOf(x[2]) == false) return x[0];
    } else if (node.Applies(Function::kAnd) || node.Applies(Function::kOr)) {
      const bool neutral = node.Applies(Function::kAnd);
      if (x[0] == x[1] || TruthOf(x[1]) == neutral) return x[0];
      if (TruthOf(x[0]) == neutral) return x[1];
    } else if (node.Applies(Function::kNot)) {
      const Node& inner = values_.node(x[0]);
      if (inner.Applies(Function::kNot)) return inner.operands[0];
    }
    return kNone;
  }

  // Makes offsets of the shifts whose indices are constants in range.
  Window Settled(Window window) const {
    std::erase_if(window.shifts, [&](const Shift& shift) {
      const Tensor* index = values_.constant(shift.index);
      const std::optional<int64_t> steps =
          index ? Resolve(shift, index->GetInteger(0)) : std::nullopt;
      if (steps) window.view.offset += *steps * shift.stride;
      return steps.has_value();
    });
    return window;
  }

  bool IsWhole(const Window& window, ValueId array) const {
    return window.shifts.empty() && window.view.IsDense() &&
           NumElements(window.view.shape) == values_.type(array).elements();
  }

  // Whether it is in a variable, however it is used.
  bool IsStored(ValueId value) const {
    return values_.kind(value) != Kind::kOperation;
  }

  ValueId Reshaped(ValueId value, Dims shape) {
    if (values_.node(value).As<Reshape>() != nullptr) {
      value = values_.operands(value)[0];
    }
    if (values_.type(value).shape == shape) return value;
    return ssa_.Emit(Reshape{std::move(shape)}, {value}, {}, time_);
  }

  // `window` of a movement or a read, as a window of that one's operand.
  std::optional<Window> Through(ValueId view, const Window& window) const {
    if (values_.kind(view) != Kind::kRead) {
      const std::optional<View> movement = values_.movement(view);
      return movement ? Compose(*movement, window) : std::nullopt;
    }
    const auto& [inner, shifts] = values_.window(view);
    std::optional<Window> composed = Compose(inner, window);
    if (!composed) return std::nullopt;
    composed->shifts.insert(composed->shifts.begin(), shifts.begin(),
                            shifts.end());
    return composed;
  }

  ValueId Read(ValueId array, Window window, Origin origin) {
    window = Settled(std::move(window));
    while (std::optional<Window> composed = Through(array, window)) {
      window = *std::move(composed);
      array = values_.operands(array)[0];
    }
    if (values_.kind(array) == Kind::kWrite &&
        AreSame(values_.window(array), window)) {
      return values_.operands(array)[1];
    }
    if (IsWhole(window, array)) return Reshaped(array, window.view.shape);
    if (window.shifts.empty() && !IsStored(array)) {
      const auto& [shape, strides, offset] = window.view;
      return ssa_.Emit(Restride{shape, strides, offset}, {array},
                       std::move(origin), time_);
    }
    return ssa_.Read(array, window, std::move(origin), time_);
  }

  ValueId Write(ValueId array, Window window, ValueId elements, Origin origin,
                bool is_only_user) {
    window = Settled(std::move(window));
    if (IsWhole(window, array)) {
      return Reshaped(elements, values_.type(array).shape);
    }
    if (values_.kind(elements) == Kind::kRead &&
        values_.operands(elements)[0] == array &&
        AreSame(values_.window(elements), window)) {
      return array;
    }
    if (is_only_user && values_.kind(array) == Kind::kWrite &&
        AreSame(values_.window(array), window)) {
      array = values_.operands(array)[0];
    }
    return ssa_.Write(array, window, elements, std::move(origin), time_);
  }

  Ssa& ssa_;
  const Values& values_;
  // By value, for those that there were at the start.
  std::vector<ValueId> replacements_, simplified_;
  std::vector<bool> is_open_;
  std::vector<int> uses_;
  Time time_ = kNone;  // Of the value that is being rebuilt.
  bool changed_ = false;
};

}  // namespace

bool Simplify(Ssa& ssa, std::vector<ValueId> replacements) {
  ReplaceTrivialPhis(ssa, replacements);
  return Simplifier(ssa, std::move(replacements)).Run();
}

}  // namespace yolk::ir::control
