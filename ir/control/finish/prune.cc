#include "ir/control/finish/prune.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace yolk::ir::control {
namespace {

// Takes all for dead until something that is live needs it. A step needs the
// steps around it, and a block or a loop needs the jumps to it.
class Sweeper {
 public:
  explicit Sweeper(Ssa& ssa) : ssa_(ssa), is_live_(ssa.values.size()) {}

  bool Run() {
    Survey(ssa_.body, nullptr);
    values_.assign(ssa_.outputs.begin(), ssa_.outputs.end());
    while (!steps_.empty() || !values_.empty()) {
      if (!steps_.empty()) {
        const Step* step = steps_.back();
        steps_.pop_back();
        Mark(step);
      } else {
        const ValueId value = values_.back();
        values_.pop_back();
        Mark(value);
      }
    }
    return Sweep(ssa_.body);
  }

 private:
  struct Target {
    const Step* step = nullptr;
    std::vector<const Step*> jumps;
  };

  void Survey(const Steps& steps, const Step* parent) {
    for (const Step& step : steps) {
      parents_[&step] = parent;
      for (const auto& [phi, value] : step.feeds) feeds_[phi].push_back(value);
      if (step.kind == Step::kJump) {
        targets_[step.label].jumps.push_back(&step);
      } else if (step.label != kNone) {
        targets_[step.label].step = &step;
      }
      if (HasEffect(step)) steps_.push_back(&step);
      Survey(step.body, &step);
      Survey(step.otherwise, &step);
    }
  }

  bool HasEffect(const Step& step) const {
    if (step.kind == Step::kRequire) {
      // Simplifying may have left a value that cannot fail.
      return ssa_.checks(step.operands[0]) == step.operands;
    }
    return step.kind == Step::kFail || step.kind == Step::kFailIf ||
           (step.kind == Step::kLoop && !step.has_range());
  }

  void Mark(const Step* step) {
    if (step == nullptr || !live_steps_.insert(step).second) return;
    steps_.push_back(parents_.at(step));
    values_.insert(values_.end(), step->operands.begin(), step->operands.end());
    if (step->kind == Step::kBlock || step->kind == Step::kLoop) {
      const std::vector<const Step*>& jumps = targets_[step->label].jumps;
      steps_.insert(steps_.end(), jumps.begin(), jumps.end());
    }
  }

  void Mark(ValueId value) {
    if (is_live_[value]) return;
    is_live_[value] = true;
    const Values& values = ssa_.values;
    const Kind kind = values.kind(value);
    if (kind == Kind::kPhi || kind == Kind::kCounter) {
      steps_.push_back(targets_[values.label(value)].step);
    }
    const ValueIds needs = values.needs(value);
    values_.insert(values_.end(), needs.begin(), needs.end());
    if (kind != Kind::kPhi) return;
    values_.insert(values_.end(), feeds_[value].begin(), feeds_[value].end());
  }

  bool Sweep(Steps& steps) {
    bool changed = false;
    Steps kept;
    for (Step& step : steps) {
      if (!live_steps_.contains(&step)) continue;
      changed |= 0 < std::erase_if(step.feeds, [&](const Feed& feed) {
                   return !is_live_[feed.phi];
                 });
      changed |= Sweep(step.body);
      changed |= Sweep(step.otherwise);
      kept.push_back(std::move(step));
    }
    changed |= kept.size() < steps.size();
    steps = std::move(kept);
    return changed;
  }

  Ssa& ssa_;
  absl::flat_hash_map<const Step*, const Step*> parents_;
  absl::flat_hash_map<Label, Target> targets_;
  absl::flat_hash_map<ValueId, ValueIds> feeds_;
  absl::flat_hash_set<const Step*> live_steps_;
  std::vector<bool> is_live_;  // By value.
  // What is live and not yet marked.
  std::vector<const Step*> steps_;
  std::vector<ValueId> values_;
};

// A jump, and the further ones that it amounts to.
struct Onward {
  bool Includes(const Step& jump) const {
    for (const Onward* at = this; at != nullptr; at = at->next) {
      if (at->label == jump.label && std::ranges::equal(at->feeds, jump.feeds))
        return true;
    }
    return false;
  }

  Label label = kNone;
  absl::Span<const Feed> feeds;
  const Onward* next = nullptr;
};

class Tidier {
 public:
  explicit Tidier(const Steps& steps) {
    ForEachStep(steps, [&](const Step& step) {
      if (step.kind == Step::kJump) ++jumps_[step.label];
    });
  }

  bool changed() const { return changed_; }

  // `onward` is where control goes from the end of `steps`.
  void Tidy(Steps& steps, const Onward& onward) {
    Steps rest;  // What follows, last first.
    for (; !steps.empty(); steps.pop_back()) {
      Step& step = steps.back();
      Onward next;
      if (rest.empty()) {
        next = onward;
      } else if (rest.back().kind == Step::kJump) {
        next = {rest.back().label, rest.back().feeds};
      }
      Steps replacement = Tidied(std::move(step), next);
      std::ranges::move(replacement.rbegin(), replacement.rend(),
                        std::back_inserter(rest));
    }
    std::ranges::reverse(rest);
    steps = std::move(rest);
  }

 private:
  static Steps Only(Step step) {
    Steps steps;
    steps.push_back(std::move(step));
    return steps;
  }

  // Which of two failures comes first does not matter.
  static bool OnlyFails(const Steps& steps) {
    return !steps.empty() && steps.back().kind == Step::kFail &&
           std::all_of(steps.begin(), steps.end() - 1, [](const Step& step) {
             return step.kind == Step::kRequire;
           });
  }

  Steps Changed(Steps steps) {
    changed_ = true;
    return steps;
  }

  Steps Tidied(Step step, const Onward& onward) {
    if (step.kind == Step::kIf) return TidiedIf(std::move(step), onward);
    if (step.kind == Step::kJump && onward.Includes(step)) {
      --jumps_[step.label];
      return Changed({});
    }
    if (step.kind == Step::kLoop) {
      Tidy(step.body, {step.label});
      const bool has_one_turn = !step.has_range() && step.feeds.empty() &&
                                jumps_[step.label] == 0 && !step.body.empty() &&
                                step.body.back().kind == Step::kJump;
      if (has_one_turn) return Changed(std::move(step.body));
    }
    if (step.kind == Step::kBlock) {
      Tidy(step.body, {step.label, {}, &onward});
      if (jumps_[step.label] == 0) {
        return Changed(std::move(step.body));
      }
    }
    return Only(std::move(step));
  }

  Steps TidiedIf(Step step, const Onward& onward) {
    Tidy(step.body, onward);
    Tidy(step.otherwise, onward);
    if (step.body.empty() && step.otherwise.empty()) return Changed({});
    for (const bool truth : {true, false}) {
      const Steps& arm = truth ? step.body : step.otherwise;
      if (!OnlyFails(arm)) continue;
      Steps steps = std::move(truth ? step.otherwise : step.body);
      steps.insert(steps.begin(), {.kind = Step::kFailIf,
                                   .position = arm.back().position,
                                   .operands = step.operands,
                                   .failure = arm.back().failure,
                                   .fails_on = truth});
      return Changed(std::move(steps));
    }
    if (!EndAlike(step.body, step.otherwise)) return Only(std::move(step));
    Step jump = std::move(step.body.back());
    step.body.pop_back();
    step.otherwise.pop_back();
    --jumps_[jump.label];
    Steps steps = Only(std::move(step));
    steps.push_back(std::move(jump));
    return Changed(std::move(steps));
  }

  static bool EndAlike(const Steps& a, const Steps& b) {
    return !a.empty() && !b.empty() && a.back().kind == Step::kJump &&
           b.back().kind == Step::kJump && a.back().label == b.back().label &&
           a.back().feeds == b.back().feeds;
  }

  absl::flat_hash_map<Label, int> jumps_;
  bool changed_ = false;
};

using Test = std::tuple<Step::Kind, ValueId, bool>;

// Removes the tests that an earlier step in or around their region has made.
bool RemoveRepeatedTests(Steps& steps, absl::flat_hash_set<Test>& passed) {
  std::vector<Test> own;
  bool changed = false;
  Steps kept;
  for (Step& step : steps) {
    if (step.kind == Step::kFailIf || step.kind == Step::kRequire) {
      const Test test = {step.kind, step.operands[0], step.fails_on};
      if (!passed.insert(test).second) continue;
      own.push_back(test);
    }
    changed |= RemoveRepeatedTests(step.body, passed);
    changed |= RemoveRepeatedTests(step.otherwise, passed);
    kept.push_back(std::move(step));
  }
  for (const Test& test : own) passed.erase(test);
  changed |= kept.size() < steps.size();
  steps = std::move(kept);
  return changed;
}

}  // namespace

bool Prune(Ssa& ssa) {
  absl::flat_hash_set<Test> passed;
  bool changed = RemoveRepeatedTests(ssa.body, passed);
  changed |= Sweeper(ssa).Run();
  Tidier tidier(ssa.body);
  tidier.Tidy(ssa.body, {});
  return changed || tidier.changed();
}

}  // namespace yolk::ir::control
