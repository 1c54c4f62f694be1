#include "optimizer/loops/lift.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "optimizer/loops/cells.h"
#include "optimizer/loops/stacker.h"
#include "optimizer/loops/updates.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

using ir::control::Feed;

class Lifter {
 public:
  Lifter(Context& context, const Step& loop, const Span& span)
      : context_(context),
        loop_(loop),
        emit_(context.ssa, loop),
        stacker_(emit_, context.indices, loop.counter, span) {}

  absl::StatusOr<Lifted> Run(ValueId when, const std::vector<Carried>& phis) {
    YOLK_ASSIGN_OR_RETURN(turn_, Flatten(emit_, loop_, when,
                                         [&] { return context_.NewLabel(); }));
    for (size_t i = 0; i < phis.size(); ++i) {
      turn_.carried[i].first = ends_[phis[i].phi] = phis[i].first;
    }
    YOLK_RETURN_IF_ERROR(SplitIntoCells(emit_, context_.indices, loop_.counter,
                                        stacker_.span().step, turn_));
    YOLK_RETURN_IF_ERROR(FindAllUpdates());
    Lifted lifted;
    YOLK_RETURN_IF_ERROR(AddSteps(lifted.steps));
    YOLK_RETURN_IF_ERROR(ApplyUpdates());
    for (const Store& store : turn_.stores) YOLK_RETURN_IF_ERROR(Make(store));
    Flush(lifted.steps);
    for (const Carried& phi : phis) lifted.ends.push_back(ends_[phi.phi]);
    lifted.points = stacker_.points();
    lifted.walks_array = stacker_.walks_array();
    return lifted;
  }

 private:
  absl::Status FindAllUpdates() {
    const auto updates =
        FindUpdates(emit_, loop_.counter, turn_, context_.may_reorder);
    for (size_t i = 0; i < updates.size(); ++i) {
      const ValueId phi = turn_.carried[i].phi;
      if (!updates[i]) {
        const std::string& name = emit_.values().node(phi).origin.name;
        return Obstacle(absl::StrCat(
            "each turn needs ", name.empty() ? "a value" : "'" + name + "'",
            " from the one before"));
      }
      updates_[phi] = *updates[i];
    }
    return absl::OkStatus();
  }

  absl::Status ApplyUpdates() {
    for (const auto& [phi, first, next] : turn_.carried) {
      const auto store = std::ranges::find(turn_.stores, phi, &Store::elements);
      if (store != turn_.stores.end() && store->how == Store::kAdding) continue;
      YOLK_ASSIGN_OR_RETURN(ends_[phi], Apply(updates_[phi], first, stacker_));
    }
    return absl::OkStatus();
  }

  absl::Status Make(const Store& store) {
    const ValueId array = ends_[store.array.phi];
    Window window = store.window;
    const bool moves = stacker_.Varies(emit_.Read(array, window));
    if (moves) {
      YOLK_ASSIGN_OR_RETURN(window, stacker_.Stack(window));
    }
    YOLK_ASSIGN_OR_RETURN(
        const ValueId elements,
        store.how == Store::kAdding     ? Sums(store, array, window, moves)
        : store.how == Store::kAtTheEnd ? ends_[store.elements]
                                        : stacker_.Stack(store.elements));
    ends_[store.array.phi] =
        stacker_.Required(emit_.Write(array, window, elements));
    return absl::OkStatus();
  }

  absl::StatusOr<ValueId> Sums(const Store& store, ValueId array,
                               const Window& window, bool moves) {
    const Update& update = updates_[store.elements];
    if (update.fold != Function::kAdd) {
      return Obstacle("a turn may use elements that another one writes");
    }
    const ValueId before = emit_.Read(array, window);
    if (!moves) return Apply(update, before, stacker_);
    YOLK_ASSIGN_OR_RETURN(const ValueId terms, stacker_.Stack(update.term));
    return emit_.Map(Function::kAdd, {before, terms});
  }

  absl::Status AddSteps(Steps& steps) {
    for (const InnerLoop& loop : turn_.loops) {
      for (const Carried& carried : loop.carried) {
        const ir::Type type = emit_.type(carried.phi);
        if (type.rank() > 0) return Obstacle("a loop inside it stays a loop");
        stacker_.Bind(
            carried.phi,
            emit_.Phi(loop.head.label, {type.dtype, {stacker_.span().count}}));
      }
    }
    size_t next = 0;
    for (const InnerLoop& loop : turn_.loops) {
      for (; next < loop.tests_before; ++next) {
        YOLK_RETURN_IF_ERROR(Add(turn_.tests[next], steps));
      }
      YOLK_RETURN_IF_ERROR(Add(loop, steps));
    }
    for (; next < turn_.tests.size(); ++next) {
      YOLK_RETURN_IF_ERROR(Add(turn_.tests[next], steps));
    }
    return absl::OkStatus();
  }

  absl::Status Add(const InnerLoop& inner, Steps& steps) {
    Step loop = inner.head;
    if (std::ranges::any_of(loop.operands,
                            [&](ValueId x) { return stacker_.Varies(x); })) {
      return Obstacle("the range of a loop inside it changes");
    }
    NoteInterval(context_.indices, loop);
    YOLK_ASSIGN_OR_RETURN(loop.feeds, FeedsOf(inner, &Carried::first));
    Flush(steps);
    Step around = emit_.NewStep(Step::kBlock);
    around.label = context_.NewLabel();
    if (inner.is_active != kNone) {
      YOLK_ASSIGN_OR_RETURN(const ValueId any, InAnyTurn(inner.is_active));
      loop.body.push_back(emit_.NewStep(Step::kIf, {any}));
      loop.body.back().otherwise.push_back(JumpTo(around.label));
    }
    for (const Test& test : inner.tests) {
      YOLK_RETURN_IF_ERROR(Add(test, loop.body));
    }
    Step again = JumpTo(loop.label);
    YOLK_ASSIGN_OR_RETURN(again.feeds, FeedsOf(inner, &Carried::next));
    Flush(loop.body);
    loop.body.push_back(std::move(again));
    around.body.push_back(std::move(loop));
    steps.push_back(std::move(around));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Feed>> FeedsOf(const InnerLoop& inner,
                                            ValueId Carried::* value) {
    std::vector<Feed> feeds;
    for (const Carried& carried : inner.carried) {
      YOLK_ASSIGN_OR_RETURN(const ValueId stack,
                            stacker_.Stack(carried.*value));
      feeds.push_back({*stacker_.Stack(carried.phi), stack});
    }
    return feeds;
  }

  Step JumpTo(ir::Label label) const {
    Step jump = emit_.NewStep(Step::kJump);
    jump.label = label;
    return jump;
  }

  absl::StatusOr<ValueId> InAnyTurn(ValueId condition) {
    YOLK_ASSIGN_OR_RETURN(const ValueId stack, stacker_.Stack(condition));
    return emit_.Emit(ir::Reduce{Function::kOr, {0}}, {stack});
  }

  absl::Status Add(const Test& test, Steps& steps) {
    Step step = test.step;
    const ValueId operand = step.operands[0];
    if (step.kind == Step::kRequire) {
      YOLK_RETURN_IF_ERROR(Require(operand, test.when));
      Flush(steps);
      return absl::OkStatus();
    }
    const ValueId fails =
        emit_.Both(test.when, step.fails_on ? operand : emit_.Not(operand));
    YOLK_ASSIGN_OR_RETURN(step.operands[0], InAnyTurn(fails));
    step.fails_on = true;
    Flush(steps);
    steps.push_back(std::move(step));
    return absl::OkStatus();
  }

  // All turns will compute what `check` guards. So it must never fail, or else
  // each of them must have made it.
  absl::Status Require(ValueId check, ValueId when) {
    const Values& values = emit_.values();
    const bool is_of_index = values.kind(check) == Kind::kCheck;
    const bool never_fails = is_of_index && context_.indices.IsSurelyInRange(
                                                values.window(check).shifts[0]);
    if (!never_fails &&
        (when != emit_.Truth(true) || !SurelyLess(0, stacker_.span().count))) {
      return Obstacle(is_of_index
                          ? "an index may be out of range where it is not used"
                          : "work that may fail is not done in every turn");
    }
    if (!stacker_.Varies(check)) {
      stacker_.Required(check);
    } else if (!is_of_index) {
      return stacker_.Stack(check).status();
    } else if (!never_fails) {
      return RequireAtBothEnds(values.window(check));
    }
    return absl::OkStatus();
  }

  // An index that moves by even steps is in range if its first and last are.
  absl::Status RequireAtBothEnds(Window window) {
    YOLK_RETURN_IF_ERROR(stacker_.Stack(window).status());
    ValueId& index = window.shifts[0].index;
    const Affine moving = context_.indices.Of(index);
    const Span& span = stacker_.span();
    for (const Affine& counter : {span.first, span.last()}) {
      index = Evaluate(emit_, moving.Without(loop_.counter) +
                                  counter * moving.coefficient(loop_.counter));
      stacker_.Required(emit_.Read(index, window));
    }
    return absl::OkStatus();
  }

  void Flush(Steps& steps) {
    for (Step& step : stacker_.TakeRequirements()) {
      steps.push_back(std::move(step));
    }
  }

  Context& context_;
  const Step& loop_;
  Emitter emit_;
  Stacker stacker_;
  Turn turn_;
  absl::flat_hash_map<ValueId, Update> updates_;  // By phi.
  absl::flat_hash_map<ValueId, ValueId> ends_;    // Likewise.
};

}  // namespace

absl::StatusOr<Lifted> Lift(Context& context, const Step& loop,
                            const Span& span, ValueId when,
                            const std::vector<Carried>& phis) {
  return Lifter(context, loop, span).Run(when, phis);
}

}  // namespace yolk::loops
