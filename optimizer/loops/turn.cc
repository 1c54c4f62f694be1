#include "optimizer/loops/turn.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/btree_map.h"
#include "optimizer/loops/dependence.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

using ir::control::Feed;

// A jump, and when it is taken.
struct Edge {
  ir::Label label;
  ValueId when;
  std::vector<Feed> feeds;
};

// A path that fails ends the call, so no condition needs to exclude it.
class Flattener {
 public:
  Flattener(Emitter& emit, const Step& loop,
            absl::FunctionRef<ir::Label()> new_label)
      : emit_(emit),
        loop_(loop),
        new_label_(new_label),
        flat_(emit.ssa(), loop.counter) {}

  absl::StatusOr<Turn> Run(ValueId when) && {
    turn_.carried = PhisOf(emit_, loop_);
    const std::vector<Edge> ends = FollowBody(loop_, when);
    for (Carried& carried : turn_.carried) {
      const ValueId next = Merged(carried.phi, ends);
      if (emit_.type(next) != emit_.type(carried.phi) ||
          emit_.type(carried.first) != emit_.type(carried.phi)) {
        return Obstacle("the size of an array changes from turn to turn");
      }
      carried.next = emit_.Choose(when, next, carried.phi);
    }
    YOLK_RETURN_IF_ERROR(status_);
    if (!edges_.empty() || ends.empty()) return Obstacle("it may end early");
    if (flat_.has_missed_size()) return Obstacle("a branch decides a size");
    return std::move(turn_);
  }

 private:
  // These return when control goes on after the steps, or kNone.
  ValueId Follow(const Steps& steps, ValueId when) {
    for (const Step& step : steps) {
      if (when == kNone || !status_.ok()) break;
      const size_t pending = edges_.size();
      const ValueId after = Follow(step, when);
      if (after == kNone || edges_.size() > pending) when = after;
    }
    return when;
  }

  ValueId Follow(const Step& step, ValueId when) {
    switch (step.kind) {
      case Step::kIf: {
        const ValueId test = flat_(step.operands[0]);
        const ValueId then = Follow(step.body, emit_.Both(when, test));
        return Either(
            then, Follow(step.otherwise, emit_.Both(when, emit_.Not(test))));
      }
      case Step::kBlock:
        return Join(FollowBody(step, when));
      case Step::kLoop:
        return FollowLoop(step, when);
      case Step::kJump: {
        Edge edge = {step.label, when, step.feeds};
        for (Feed& feed : edge.feeds) feed.value = flat_(feed.value);
        edges_.push_back(std::move(edge));
        return kNone;
      }
      case Step::kFail:
      case Step::kFailIf:
      case Step::kRequire:
        AddTest(step, when);
        return step.kind == Step::kFail ? kNone : when;
    }
    return kNone;
  }

  void AddTest(Step step, ValueId when) {
    if (step.kind == Step::kFail) {
      step.kind = Step::kFailIf;
      step.operands = {emit_.Truth(step.fails_on)};
    }
    step.operands[0] = flat_(step.operands[0]);
    (inner_ != nullptr ? inner_->tests : turn_.tests)
        .push_back({when, std::move(step)});
  }

  // Returns the edges to the label of a block or a loop.
  std::vector<Edge> FollowBody(const Step& step, ValueId when) {
    const ValueId falls = Follow(step.body, when);
    if (falls != kNone) edges_.push_back({step.label, falls});
    const auto is_own = [&](const Edge& x) { return x.label == step.label; };
    std::vector<Edge> taken;
    std::ranges::copy_if(edges_, std::back_inserter(taken), is_own);
    std::erase_if(edges_, is_own);
    return taken;
  }

  ValueId Either(ValueId a, ValueId b) {
    if (a == kNone || b == kNone) return std::max(a, b);
    return emit_.Either(a, b);
  }

  ValueId AnyOf(const std::vector<Edge>& edges) {
    ValueId any = kNone;
    for (const Edge& edge : edges) any = Either(any, edge.when);
    return any;
  }

  // Gives each phi of a block its value.
  ValueId Join(const std::vector<Edge>& edges) {
    absl::btree_map<ValueId, ValueId> merged;
    for (const Edge& edge : edges) {
      for (const Feed& feed : edge.feeds) {
        if (!merged.contains(feed.phi))
          merged[feed.phi] = Merged(feed.phi, edges);
      }
    }
    for (const auto [phi, value] : merged) flat_.Bind(phi, value);
    return AnyOf(edges);
  }

  // The oldest value needs no condition. It is most often the one from before
  // the branch.
  ValueId Merged(ValueId phi, const std::vector<Edge>& edges) {
    absl::btree_map<ValueId, ValueId> conditions;  // By value.
    for (const Edge& edge : edges) {
      const auto feed = std::ranges::find(edge.feeds, phi, &Feed::phi);
      if (feed == edge.feeds.end() ||
          emit_.values().kind(feed->value) == Kind::kUnset) {
        continue;
      }
      if (emit_.type(feed->value) != emit_.type(phi)) {
        status_ = Obstacle("the size of an array depends on the path");
        return phi;
      }
      const auto [entry, is_new] = conditions.emplace(feed->value, edge.when);
      if (!is_new) entry->second = emit_.Either(entry->second, edge.when);
    }
    if (conditions.empty()) return emit_.Unset(emit_.type(phi));
    ValueId merged = conditions.begin()->first;
    for (const auto [value, when] : conditions) {
      merged = emit_.Choose(when, value, merged);
    }
    return merged;
  }

  ValueId FollowLoop(const Step& step, ValueId when) {
    if (inner_ != nullptr) {
      status_ = Obstacle("the loops inside it stay loops");
      return kNone;
    }
    InnerLoop inner = {.head = emit_.NewStep(Step::kLoop),
                       .tests_before = turn_.tests.size()};
    inner.head.label = new_label_();
    inner.head.position = step.position;
    for (const ValueId x : step.operands) {
      inner.head.operands.push_back(flat_(x));
    }
    if (step.has_range()) {
      inner.head.counter = emit_.ssa().values.AddCounter(
          inner.head.label, emit_.values().node(step.counter).origin);
      flat_.Bind(step.counter, inner.head.counter);
    }
    inner_ = &inner;
    const ValueId after = FollowInnerBody(step, when);
    inner_ = nullptr;
    turn_.loops.push_back(std::move(inner));
    return after;
  }

  ValueId FollowInnerBody(const Step& step, ValueId when) {
    const std::vector<Carried> phis = PhisOf(emit_, step);
    for (const auto& [phi, first, next] : phis) {
      if (emit_.type(first) != emit_.type(phi)) {
        status_ = Obstacle("the size of an array changes inside it");
        return kNone;
      }
      flat_.Bind(phi, Carry(flat_(first)).phi);
    }
    const bool has_exit = HasExit(step);
    const ValueId active = has_exit ? Carry(when).phi : when;
    const size_t pending = edges_.size();
    const std::vector<Edge> ends = FollowBody(step, active);
    const ValueId goes_on = ends.empty() ? emit_.Truth(false) : AnyOf(ends);
    for (size_t i = 0; i < phis.size(); ++i) {
      Carried& carried = inner_->carried[i];
      carried.next = Merged(phis[i].phi, ends);
      if (has_exit)
        carried.next = emit_.Choose(goes_on, carried.next, carried.phi);
    }
    if (has_exit) {
      inner_->is_active = active;
      inner_->carried[phis.size()].next = goes_on;
    }
    // What a way out brings is kept from the turn that takes it.
    for (Edge& exit : absl::MakeSpan(edges_).subspan(pending)) {
      for (Feed& feed : exit.feeds) {
        const ir::Tensor zero =
            ir::Tensor::Scalar(emit_.type(feed.value).dtype, 0);
        Carried& kept =
            Carry(emit_.Widened(emit_.Constant(zero), emit_.shape(feed.value)));
        kept.next = emit_.Choose(exit.when, feed.value, kept.phi);
        feed.value = kept.phi;
      }
      Carried& has_left = Carry(emit_.Truth(false));
      has_left.next = emit_.Either(has_left.phi, exit.when);
      exit.when = has_left.phi;
    }
    if (!has_exit && !step.has_range()) status_ = Obstacle("it may never end");
    return step.has_range() ? active : kNone;
  }

  Carried& Carry(ValueId first) {
    const ValueId phi = emit_.Phi(inner_->head.label, emit_.type(first));
    return inner_->carried.emplace_back(Carried{phi, first, phi});
  }

  Emitter& emit_;
  const Step& loop_;
  absl::FunctionRef<ir::Label()> new_label_;
  Substitution flat_;
  Turn turn_;
  InnerLoop* inner_ = nullptr;  // The one that is being followed.
  std::vector<Edge> edges_;     // To the labels that are still open.
  absl::Status status_;
};

}  // namespace

void Turn::ForEachRoot(absl::FunctionRef<void(ValueId&)> visit) {
  const auto visit_tests = [&](std::vector<Test>& list) {
    for (Test& test : list) {
      visit(test.when);
      visit(test.step.operands[0]);
    }
  };
  for (Carried& each : carried) visit(each.next);
  visit_tests(tests);
  for (Store& store : stores) {
    if (store.how == Store::kEachTurn) visit(store.elements);
    for (ir::Shift& shift : store.window.shifts) visit(shift.index);
  }
  for (InnerLoop& loop : loops) {
    std::ranges::for_each(loop.head.operands, visit);
    for (Carried& each : loop.carried) {
      visit(each.first);
      visit(each.next);
    }
    visit_tests(loop.tests);
  }
}

absl::StatusOr<Turn> Flatten(Emitter& emit, const Step& loop, ValueId when,
                             absl::FunctionRef<ir::Label()> new_label) {
  return Flattener(emit, loop, new_label).Run(when);
}

std::vector<Carried> PhisOf(Emitter& emit, const Step& loop) {
  absl::btree_map<ValueId, ValueId> firsts;
  for (const auto [phi, value] : loop.feeds) firsts[phi] = value;
  ForEachStep(loop.body, [&](const Step& step) {
    if (step.kind != Step::kJump || step.label != loop.label) return;
    for (const auto [phi, value] : step.feeds) {
      if (!firsts.contains(phi)) firsts[phi] = emit.Unset(emit.type(phi));
    }
  });
  std::vector<Carried> phis;
  for (const auto [phi, first] : firsts) phis.push_back({phi, first, kNone});
  return phis;
}

}  // namespace yolk::loops
