#include "ir/control/finish/constants.h"

#include <algorithm>
#include <utility>

#include "ir/control/finish/flow_graph.h"
#include "ir/interpreter.h"

namespace yolk::ir::control {
namespace {

// What is known of a value is a constant, or one of these.
constexpr ValueId kUnreached = -2;
constexpr ValueId kVaries = kNone;

ValueId Meet(ValueId a, ValueId b) {
  if (a == kUnreached || b == kUnreached) return a == kUnreached ? b : a;
  return a == b ? a : kVaries;
}

class Propagator {
 public:
  explicit Propagator(Ssa& ssa)
      : ssa_(ssa),
        values_(ssa.values),
        graph_(ssa.body),
        known_(values_.size(), kVaries),
        watchers_(values_.size()),
        phis_(graph_.size()),
        is_reached_(graph_.size()) {}

  std::vector<ValueId> Run() {
    const std::vector<ValueId> live = ssa_.LiveValues();
    std::ranges::for_each(live, [&](ValueId value) { Watch(value); });
    for (BlockId block = 0; block < graph_.size(); ++block) {
      const Step* test = TestOf(block);
      if (test == nullptr) continue;
      for (const ValueId x : test->operands) {
        watchers_[x].blocks.push_back(block);
      }
    }
    Reach(0);
    while (!changed_.empty() || !blocks_.empty()) {
      if (changed_.empty()) {
        Leave(Pop(blocks_));
        continue;
      }
      const ValueId value = Pop(changed_);
      const Watchers& watchers = watchers_[value];
      for (const ValueId user : watchers.users) Lower(user, Evaluated(user));
      for (const ValueId phi : watchers.phis) Lower(phi, known_[value]);
      for (const BlockId block : watchers.blocks) Branch(block);
    }
    if (!IsReached(graph_.last())) {
      for (ValueId& x : ssa_.outputs) x = ssa_.values.Unset(values_.type(x));
    }
    KeepReached(ssa_.body);
    for (ValueId value = 0; value < std::ssize(known_); ++value) {
      if (known_[value] < 0 || known_[value] == value) known_[value] = kNone;
    }
    return std::move(known_);
  }

 private:
  // What to look at again when more is known of a value.
  struct Watchers {
    ValueIds users, phis;
    absl::InlinedVector<BlockId, 1> blocks;
  };

  static int32_t Pop(std::vector<int32_t>& stack) {
    const int32_t top = stack.back();
    stack.pop_back();
    return top;
  }

  void Watch(ValueId value) {
    if (values_.constant(value) != nullptr) known_[value] = value;
    if (values_.type(value).elements() != 1) return;
    if (!values_.symbols(value).empty()) return;
    if (values_.kind(value) == Kind::kPhi) {
      const BlockId block = graph_.BlockOf(values_, value);
      if (block == kNone) return;
      known_[value] = kUnreached;
      phis_[block].push_back(value);
    } else if (!values_.node(value).operands.empty()) {
      for (const ValueId x : values_.operands(value)) {
        watchers_[x].users.push_back(value);
      }
      known_[value] = Evaluated(value);
    }
  }

  bool IsTrue(ValueId constant) const {
    return values_.constant(constant)->GetInteger(0) != 0;
  }

  ValueId Evaluated(ValueId value) {
    const Node& node = values_.node(value);
    ValueIds operands = node.operands;
    for (ValueId& x : operands) x = known_[x];
    if (node.Applies(Function::kWhere)) {
      if (operands[0] == kUnreached) return kUnreached;
      if (operands[0] == kVaries) return Meet(operands[1], operands[2]);
      return operands[IsTrue(operands[0]) ? 1 : 2];
    }
    const bool is_or = node.Applies(Function::kOr);
    if (node.type.dtype == DType::kBool &&
        (is_or || node.Applies(Function::kAnd))) {
      for (const ValueId x : operands) {
        if (x >= 0 && IsTrue(x) == is_or) return x;
      }
    }
    if (const ValueId least = std::ranges::min(operands); least < 0) {
      return least;
    }
    std::vector<Tensor> tensors;
    for (const ValueId x : operands) tensors.push_back(*values_.constant(x));
    absl::StatusOr<Tensor> result = Evaluate(node, tensors);
    if (!result.ok()) return kVaries;
    return ssa_.Emit(Constant{*std::move(result)}, {}, {}, kNone);
  }

  void Lower(ValueId value, ValueId seen) {
    const ValueId met = Meet(known_[value], seen);
    if (std::exchange(known_[value], met) != met) changed_.push_back(value);
  }

  // The step that chooses among a block's successors, if any.
  const Step* TestOf(BlockId block) const {
    const Step* exit = graph_[block].exit;
    return exit != nullptr && exit->kind == Step::kIf ? exit
                                                      : graph_[block].range;
  }

  bool IsReached(BlockId block) const {
    return block != kNone && is_reached_[block];
  }

  void Reach(BlockId block) {
    if (!is_reached_[block]) blocks_.push_back(block);
    is_reached_[block] = true;
  }

  void Leave(BlockId block) {
    if (TestOf(block) != nullptr) return Branch(block);
    if (graph_[block].successors.empty()) return;
    const BlockId target = graph_[block].successors[0];
    const Step* exit = graph_[block].exit;
    absl::Span<const Feed> feeds;
    if (exit != nullptr) feeds = exit->feeds;
    for (const ValueId phi : phis_[target]) {
      const auto feed = std::ranges::lower_bound(feeds, phi, {}, &Feed::phi);
      const bool is_fed = feed != feeds.end() && feed->phi == phi;
      if (is_fed) watchers_[feed->value].phis.push_back(phi);
      Lower(phi, is_fed ? known_[feed->value] : kVaries);
    }
    Reach(target);
  }

  void Branch(BlockId block) {
    if (!is_reached_[block]) return;
    const Step& test = *TestOf(block);
    ValueIds operands = test.operands;
    for (ValueId& x : operands) x = known_[x];
    const ValueId least = std::ranges::min(operands);
    const bool varies = least < 0;
    const bool enters =
        varies || (test.has_range() ? HasTurns(operands) : IsTrue(least));
    if (enters) Reach(graph_[block].successors[0]);
    if (varies || !enters || test.has_range()) {
      Reach(graph_[block].successors[1]);
    }
  }

  bool HasTurns(const ValueIds& range) const {
    const auto at = [&](int i) {
      return values_.constant(range[i])->GetInteger(0);
    };
    return at(2) < 0 ? at(0) > at(1) : at(0) < at(1);
  }

  // Moves what is reached of `steps` to the end of `kept`.
  void KeepReached(Steps& steps, Steps& kept) {
    for (Step& step : steps) {
      const bool goes_on = Keep(step, kept);
      if (!goes_on) return;
    }
  }

  void KeepReached(Steps& steps) {
    Steps kept;
    KeepReached(steps, kept);
    steps = std::move(kept);
  }

  // Returns whether control goes on after `step`.
  bool Keep(Step& step, Steps& kept) {
    if (step.kind == Step::kFailIf) {
      const ValueId condition = known_[step.operands[0]];
      if (condition >= 0 && IsTrue(condition) != step.fails_on) return true;
    }
    if (step.kind != Step::kIf && step.kind != Step::kBlock &&
        step.kind != Step::kLoop) {
      const bool goes_on = step.kind != Step::kJump && step.kind != Step::kFail;
      kept.push_back(std::move(step));
      return goes_on;
    }
    const auto [body, otherwise, after] = graph_.parts(step);
    if (step.kind == Step::kIf && IsReached(body) != IsReached(otherwise)) {
      KeepReached(IsReached(body) ? step.body : step.otherwise, kept);
    } else if (step.kind == Step::kLoop && !IsReached(body)) {
      // With no turn, its phis hold what the entry feeds them.
      Step entry = {.kind = Step::kJump,
                    .label = step.label,
                    .feeds = std::move(step.feeds)};
      kept.push_back({.kind = Step::kBlock,
                      .label = step.label,
                      .body = {std::move(entry)},
                      .end = step.end});
    } else {
      KeepReached(step.body);
      KeepReached(step.otherwise);
      kept.push_back(std::move(step));
    }
    return IsReached(after);
  }

  Ssa& ssa_;
  const Values& values_;
  const FlowGraph graph_;
  std::vector<ValueId> known_;      // By value.
  std::vector<Watchers> watchers_;  // By value.
  std::vector<ValueIds> phis_;      // By block.
  std::vector<bool> is_reached_;    // By block.
  std::vector<ValueId> changed_;
  std::vector<BlockId> blocks_;  // Reached, and not yet left.
};

}  // namespace

std::vector<ValueId> FoldConstants(Ssa& ssa) { return Propagator(ssa).Run(); }

}  // namespace yolk::ir::control
