#include "optimizer/loops/updates.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/axes.h"
#include "optimizer/loops/dependence.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

using Set = Dependence::Set;
constexpr size_t kMaxPhis = 8 * sizeof(Set);

ValueId All(Emitter& emit, const std::vector<ValueId>& conditions) {
  ValueId all = emit.Truth(true);
  for (const ValueId x : conditions) all = emit.Both(all, x);
  return all;
}

// Folds the first axis of `stack`. An extreme of no turns is `first`.
ValueId FoldTurns(Emitter& emit, Function function, ValueId stack,
                  ValueId first) {
  const Shape shape = emit.shape(stack);
  if ((function == Function::kMinimum || function == Function::kMaximum) &&
      !SurelyLess(0, shape[0])) {
    first = emit.Widened(first, Shape(shape.begin() + 1, shape.end()));
    stack = emit.Emit(ir::Join{0}, {emit.Repeated(first, 1), stack});
  }
  return emit.Emit(ir::Reduce{function, {0}}, {stack});
}

// Writes the values of a turn as updates of one phi, as far as they are that.
class Decomposer {
 public:
  Decomposer(Emitter& emit, Dependence& phis, ValueId phi, bool may_reorder)
      : emit_(emit),
        phis_(phis),
        own_(phis.Of(phi)),
        may_reorder_(may_reorder) {
    updates_[phi] = Update{};
  }

  std::optional<Update> Of(ValueId value) {
    if (!IsOwn(value)) return Update{.term = value};
    VisitNeedsFirst(
        emit_.values(), value,
        [&](ValueId x) { return !IsOwn(x) || updates_.contains(x); },
        [&](ValueId x) {
          std::optional<Update> update = OfOperation(x);
          updates_[x] = std::move(update);
        });
    return updates_[value];
  }

 private:
  bool IsOwn(ValueId x) { return (phis_.Of(x) & own_) != 0; }

  std::optional<Update> OfOperation(ValueId value) {
    const ir::Node node = emit_.values().node(value);
    const auto* map = node.As<ir::Elementwise>();
    if (map == nullptr) return std::nullopt;
    const ValueIds& x = node.operands;
    if (map->function == Function::kWhere) return OfChoice(x[0], x[1], x[2]);
    const bool subtracts = map->function == Function::kSubtract;
    const Function function = subtracts ? Function::kAdd : map->function;
    if (!MayFold(function, node.type.dtype)) return std::nullopt;
    const int own = IsOwn(x[0]) ? 0 : 1;
    const std::optional<Update> before = Of(x[own]);
    ValueId term = x[1 - own];
    if (!before || IsOwn(term) || (subtracts && own == 1)) return std::nullopt;
    if (subtracts) term = emit_.Map(Function::kNegate, {term});
    if (before->term == kNone) return Update{function, term};
    if (before->fold != function) return std::nullopt;
    return Update{function, emit_.Map(function, {before->term, term})};
  }

  bool MayFold(Function function, DType dtype) const {
    if (!ir::CanFold(function, dtype)) return false;
    if (!ir::IsFloat(dtype)) return true;
    return function == Function::kAdd ? may_reorder_
                                      : function != Function::kMultiply;
  }

  std::optional<Update> OfChoice(ValueId test, ValueId then, ValueId other) {
    test = WithoutBroadcast(emit_.values(), test);
    std::optional<Update> a = Of(then), b = Of(other);
    if (!a || !b) return std::nullopt;
    if (a->term == kNone) {
      std::swap(a, b);
      test = emit_.Not(test);
    }
    if (a->term == kNone) return a;
    if (b->term != kNone && a->fold != b->fold) return std::nullopt;
    if (a->fold) {
      const ValueId rest =
          b->term != kNone
              ? b->term
              : emit_.Constant(ir::Identity(*a->fold, emit_.type(then).dtype));
      return Update{a->fold, emit_.Choose(test, a->term, rest)};
    }
    if (b->term == kNone) {
      AddConditions(test, a->conditions);
      return a;
    }
    Update either = {.term = emit_.Choose(test, a->term, b->term)};
    AddConditions(emit_.Choose(test, All(emit_, a->conditions),
                               All(emit_, b->conditions)),
                  either.conditions);
    return either;
  }

  // Keeps them sorted, so that equal tests give equal lists.
  void AddConditions(ValueId test, std::vector<ValueId>& conditions) {
    constexpr size_t kMostParts = 16;
    for (std::vector<ValueId> parts = {test}; !parts.empty();) {
      const ValueId part = WithoutBroadcast(emit_.values(), parts.back());
      parts.pop_back();
      const ir::Node& node = emit_.values().node(part);
      if (node.Applies(Function::kAnd) &&
          parts.size() + conditions.size() < kMostParts) {
        parts.insert(parts.end(), node.operands.begin(), node.operands.end());
      } else if (part != emit_.Truth(true) &&
                 !std::ranges::binary_search(conditions, part)) {
        conditions.insert(std::ranges::upper_bound(conditions, part), part);
      }
    }
  }

  Emitter& emit_;
  Dependence& phis_;
  const Set own_;
  const bool may_reorder_;
  absl::flat_hash_map<ValueId, std::optional<Update>> updates_;
};

// A phi that keeps an extreme, and the condition that compares with it.
struct Leader {
  size_t index;
  ValueId comparison;
  RunningExtreme running;
};

std::optional<Leader> AsLeader(const Values& values, size_t index,
                               const Carried& carried, const Update& update) {
  for (const ValueId condition : update.conditions) {
    const ir::Node& node = values.node(condition);
    const bool takes_equals = node.Applies(Function::kLessEqual);
    if (!takes_equals && !node.Applies(Function::kLess)) continue;
    const bool falls = node.operands == ValueIds{update.term, carried.phi};
    if (!falls && node.operands != ValueIds{carried.phi, update.term}) continue;
    const Function extreme = falls ? Function::kMinimum : Function::kMaximum;
    if (!ir::CanFold(extreme, values.type(carried.phi).dtype)) continue;
    return Leader{
        index, condition, {extreme, takes_equals, update.term, carried.first}};
  }
  return std::nullopt;
}

// By update: the leader that it changes together with, which may be itself.
std::vector<std::optional<Leader>> FindLeaders(
    const Values& values, const Turn& turn,
    const std::vector<std::optional<Update>>& updates) {
  std::vector<std::optional<Leader>> leaders(updates.size());
  for (size_t i = 0; i < updates.size(); ++i) {
    if (!updates[i]) continue;
    const auto leader = AsLeader(values, i, turn.carried[i], *updates[i]);
    for (size_t j = 0; leader && j < updates.size(); ++j) {
      if (updates[j] && updates[j]->conditions == updates[i]->conditions) {
        leaders[j] = leader;
      }
    }
  }
  return leaders;
}

// The phis that the turn needs for other things than their own updates.
Set UsedPhis(Turn turn, Dependence& phis) {
  turn.carried.clear();
  Set used = 0;
  turn.ForEachRoot([&](ValueId root) { used |= phis.Of(root); });
  return used;
}

// Whether it is sure that no element is a negative zero. Equal extremes then
// have equal bits.
bool HasOneZero(const Values& values, ValueId x) {
  const ir::Node& node = values.node(x);
  const auto* reduce = node.As<ir::Reduce>();
  if (!ir::IsFloat(node.type.dtype)) return true;
  if (reduce != nullptr) return reduce->function == Function::kAdd;
  if (node.Applies(Function::kSqrt)) {
    return values.node(node.operands[0]).As<ir::Reduce>() != nullptr &&
           HasOneZero(values, node.operands[0]);
  }
  return node.As<ir::Contract>() != nullptr || node.Applies(Function::kAbs) ||
         node.Applies(Function::kExp) ||
         (node.Applies(Function::kMultiply) &&
          node.operands[0] == node.operands[1]);
}

// Applies an update that overwrites: finds the last turn that does, and takes
// its term.
class Chooser {
 public:
  Chooser(const Update& update, Stacker& stacker)
      : update_(update),
        stacker_(stacker),
        emit_(stacker.emit()),
        count_(stacker.span().count) {}

  absl::StatusOr<ValueId> Run(ValueId first) && {
    ValueId test = All(emit_, update_.conditions);
    const std::optional<RunningExtreme>& running = update_.running;
    if (!running && test == emit_.Truth(true) && SurelyLess(0, count_)) {
      return LastTerm();
    }
    if (running) test = emit_.Both(test, BeatsFirst(*running));
    YOLK_ASSIGN_OR_RETURN(ValueId writes, stacker_.Stack(test));
    if (running) {
      YOLK_ASSIGN_OR_RETURN(const ValueId candidates,
                            stacker_.Stack(emit_.Choose(
                                test, running->candidate, running->first)));
      const ValueId extreme =
          FoldTurns(emit_, running->extreme, candidates, running->first);
      if (update_.term == running->candidate && first == running->first &&
          HasOneZero(emit_.values(), update_.term) && !running->takes_equals) {
        const ValueId changes = Compare(*running, extreme, first);
        return emit_.Choose(changes, extreme, first);
      }
      writes = emit_.Both(
          writes, emit_.Map(Function::kEqual,
                            {candidates, emit_.Repeated(extreme, count_)}));
    }
    // Of equal extremes, the first is the last to be written.
    const bool is_first = running && !running->takes_equals;
    const ValueId none = emit_.Integer(is_first ? count_ : -1);
    const ValueId turn =
        FoldTurns(emit_, is_first ? Function::kMinimum : Function::kMaximum,
                  emit_.Choose(writes, Turns(emit_.shape(writes)), none), none);
    YOLK_ASSIGN_OR_RETURN(const ValueId term, TermAt(turn));
    return emit_.Choose(emit_.Map(Function::kEqual, {turn, none}), first, term);
  }

 private:
  ValueId Compare(const RunningExtreme& running, ValueId fresh, ValueId old) {
    if (running.extreme == Function::kMaximum) std::swap(fresh, old);
    return emit_.Map(
        running.takes_equals ? Function::kLessEqual : Function::kLess,
        {fresh, old});
  }

  ValueId BeatsFirst(const RunningExtreme& running) {
    return Compare(running, running.candidate, running.first);
  }

  // Each element's place along the first axis.
  ValueId Turns(const Shape& shape) {
    return emit_.Widened(emit_.Emit(ir::Arange{count_}, {}), shape);
  }

  absl::StatusOr<ValueId> LastTerm() {
    if (!stacker_.Varies(update_.term)) return update_.term;
    YOLK_ASSIGN_OR_RETURN(const ValueId terms, stacker_.Stack(update_.term));
    Shape shape = emit_.shape(terms), start(shape.size(), 0);
    shape[0] = 1;
    start[0] = count_ - 1;
    const ir::Slice last = {start, ir::Dims(shape.size(), 1), shape};
    return emit_.Reshaped(emit_.Emit(last, {terms}), emit_.shape(update_.term));
  }

  // A fold, which fuses with the terms where a lookup would need them stored.
  absl::StatusOr<ValueId> TermAt(ValueId turn) {
    if (!stacker_.Varies(update_.term)) return update_.term;
    if (update_.term == stacker_.counter()) return stacker_.CounterAt(turn);
    YOLK_ASSIGN_OR_RETURN(const ValueId terms, stacker_.Stack(update_.term));
    const ir::Type type = emit_.type(update_.term);
    const Function function =
        type.dtype == DType::kBool ? Function::kOr : Function::kMaximum;
    const ValueId least = emit_.Constant(ir::Identity(function, type.dtype));
    const ValueId wanted =
        emit_.Repeated(emit_.Widened(turn, type.shape), count_);
    const ValueId is_wanted =
        emit_.Map(Function::kEqual, {Turns(emit_.shape(terms)), wanted});
    return FoldTurns(emit_, function, emit_.Choose(is_wanted, terms, least),
                     least);
  }

  const Update& update_;
  Stacker& stacker_;
  Emitter& emit_;
  const Extent count_;
};

}  // namespace

std::vector<std::optional<Update>> FindUpdates(Emitter& emit, ValueId counter,
                                               Turn& turn, bool may_reorder) {
  const std::vector<Carried>& carried = turn.carried;
  std::vector<std::optional<Update>> updates(carried.size());
  if (carried.size() > kMaxPhis) return updates;
  Dependence phis(emit.values(), counter);
  for (size_t i = 0; i < carried.size(); ++i) {
    phis.Mark(carried[i].phi, Set{1} << i);
  }
  for (size_t i = 0; i < carried.size(); ++i) {
    updates[i] =
        Decomposer(emit, phis, carried[i].phi, may_reorder).Of(carried[i].next);
  }
  const auto leaders = FindLeaders(emit.values(), turn, updates);
  const auto follows = [&](size_t i) {
    return leaders[i] && updates[leaders[i]->index];
  };
  const auto used_by = [&](size_t i) {
    if (!updates[i]) return phis.Of(carried[i].next);
    Set used = updates[i]->term == kNone ? 0 : phis.Of(updates[i]->term);
    for (const ValueId x : updates[i]->conditions) {
      if (!follows(i) || x != leaders[i]->comparison) used |= phis.Of(x);
    }
    return used;
  };
  Set used = UsedPhis(turn, phis);
  for (bool grows = true; grows;) {
    grows = false;
    for (size_t i = 0; i < carried.size(); ++i) used |= used_by(i);
    for (size_t i = 0; i < carried.size(); ++i) {
      if (!updates[i] || (used >> i & 1) == 0) continue;
      updates[i].reset();
      grows = true;
    }
  }
  for (size_t i = 0; i < carried.size(); ++i) {
    if (!updates[i] || !follows(i)) continue;
    std::erase(updates[i]->conditions, leaders[i]->comparison);
    updates[i]->running = leaders[i]->running;
  }
  return updates;
}

absl::StatusOr<ValueId> Apply(const Update& update, ValueId first,
                              Stacker& stacker) {
  if (update.term == kNone) return first;
  if (!update.fold) return Chooser(update, stacker).Run(first);
  Emitter& emit = stacker.emit();
  YOLK_ASSIGN_OR_RETURN(const ValueId terms, stacker.Stack(update.term));
  return emit.Map(*update.fold,
                  {first, FoldTurns(emit, *update.fold, terms, first)});
}

}  // namespace yolk::loops
