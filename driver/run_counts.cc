#include "driver/run_counts.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "driver/typical_integers.h"
#include "ir/control/walk.h"
#include "support/overloaded.h"

namespace yolk::driver {
namespace {

// For a loop that the data ends. Its range, if it has one, is mostly a limit
// that is far from being reached.
constexpr double kAssumedTurns = 100;

// The labels from which control may come to the innermost loop's next turn.
using Labels = absl::flat_hash_set<ir::Label>;

bool MayGoOn(const ir::Statements& body, bool after, Labels& labels);

// Whether some path from the statement neither fails nor leaves the innermost
// loop. `after` says that of what follows it.
bool MayGoOn(const ir::Statement& statement, bool after, Labels& labels) {
  return std::visit(
      Overloaded{
          [&](const ir::If& branch) {
            const bool first = MayGoOn(branch.then, after, labels);
            return MayGoOn(branch.otherwise, after, labels) || first;
          },
          [&](const ir::Block& block) {
            if (after) labels.insert(block.label);
            return MayGoOn(block.body, after, labels);
          },
          [&](const ir::Loop& loop) {
            return MayGoOn(loop.body, false, labels) || after;
          },
          [&](const ir::Jump& jump) { return labels.contains(jump.label); },
          [](const ir::Fail&) { return false; },
          [&](const auto&) { return after; },
      },
      statement.kind);
}

bool MayGoOn(const ir::Statements& body, bool after, Labels& labels) {
  for (size_t i = body.size(); i-- > 0;) {
    after = MayGoOn(body[i], after, labels);
  }
  return after;
}

bool MayEndEarly(const ir::Loop& loop) {
  Labels inside = {loop.label};
  bool leaves = false;
  ir::ForEachStatement(loop.body, [&](const ir::Statement& statement) {
    std::visit(
        Overloaded{
            [&](const ir::Block& x) { inside.insert(x.label); },
            [&](const ir::Loop& x) { inside.insert(x.label); },
            [&](const ir::Jump& x) { leaves |= !inside.contains(x.label); },
            [](const auto&) {},
        },
        statement.kind);
  });
  return leaves;
}

class RunCounter {
 public:
  RunCounts Run(const ir::Statements& body) && {
    Visit(body, /*runs=*/1, /*may_go_on=*/true);
    return std::move(counts_);
  }

 private:
  // Where a statement is, and how often control comes there.
  struct Arrival {
    Position position;
    double runs = 0;
    bool may_go_on = true;  // After the statement, as MayGoOn means it.
  };

  // Each Visit returns how often control falls out of the end.
  double Visit(const ir::Statements& body, double runs, bool may_go_on) {
    std::vector<bool> after(body.size());
    for (size_t i = body.size(); i-- > 0;) {
      after[i] = may_go_on;
      may_go_on = MayGoOn(body[i], may_go_on, labels_);
    }
    for (size_t i = 0; i < body.size(); ++i) {
      const Arrival at = {body[i].position, runs, after[i]};
      runs =
          std::visit([&](const auto& x) { return Visit(x, at); }, body[i].kind);
    }
    return runs;
  }

  double Visit(const ir::Compute& compute, const Arrival& at) {
    counts_.blocks.push_back(
        {&compute.program, at.position.known() ? at.position : loop_.position,
         at.runs});
    integers_.Assign(compute);
    for (size_t i = 0; i < compute.outputs.size(); ++i) {
      const ir::Node& node = compute.program.nodes[compute.program.outputs[i]];
      is_made_up_[compute.outputs[i].variable] =
          !node.operands.empty() && !node.origin.position.known();
    }
    return at.runs;
  }

  double Visit(const ir::Loop& loop, const Arrival& at) {
    const std::optional<double> counted = integers_.Enter(loop);
    double turns = counted.value_or(kAssumedTurns);
    if (!counted || MayEndEarly(loop)) {
      turns = std::min(turns, kAssumedTurns);
      if (at.runs > 0) counts_.assumed_turns.emplace(at.position, turns);
    }
    Labels outer_labels = std::exchange(labels_, {loop.label});
    const Arrival outer = std::exchange(loop_, at);
    Visit(loop.body, at.runs * turns, /*may_go_on=*/true);
    integers_.Forget(loop.body);
    labels_ = std::move(outer_labels);
    loop_ = outer;
    return at.runs;
  }

  double Visit(const ir::If& branch, const Arrival& at) {
    const auto [then, otherwise] = Split(branch, at);
    const double first = Visit(branch.then, then, at.may_go_on);
    if (!branch.saves_repeats) integers_.Forget(branch.then);
    const double second = Visit(branch.otherwise, otherwise, at.may_go_on);
    integers_.Forget(branch.otherwise);
    return std::min(at.runs, first + second);
  }

  double Visit(const ir::Block& block, const Arrival& at) {
    const double fallen = Visit(block.body, at.runs, at.may_go_on);
    integers_.Forget(block.body);
    return std::min(at.runs, fallen + jumps_[block.label]);
  }

  double Visit(const ir::Jump& jump, const Arrival& at) {
    jumps_[jump.label] += at.runs;
    return 0;
  }

  static double Visit(const ir::Fail&, const Arrival&) { return 0; }

  // How often each arm runs.
  std::pair<double, double> Split(const ir::If& branch, const Arrival& at) {
    const double runs = at.runs, exits = std::min(runs, loop_.runs);
    if (branch.saves_repeats) return {std::min(runs, 1.0), runs};
    if (!MayGoOn(branch.then, at.may_go_on, labels_)) return {exits, runs};
    if (!MayGoOn(branch.otherwise, at.may_go_on, labels_)) return {runs, exits};
    const bool is_guard = is_made_up_[branch.condition];
    return is_guard ? std::pair(runs, 0.0) : std::pair(runs / 2, runs / 2);
  }

  // Whether a variable's latest value has no position in the source.
  absl::flat_hash_map<ir::VariableId, bool> is_made_up_;
  Arrival loop_;  // At the innermost one.
  Labels labels_;
  absl::flat_hash_map<ir::Label, double> jumps_;
  TypicalIntegers integers_;
  RunCounts counts_;
};

}  // namespace

RunCounts CountRuns(const ir::Procedure& procedure) {
  return RunCounter().Run(procedure.body);
}

}  // namespace yolk::driver
