#include "backend/plan/flow/planner.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "backend/plan/flow/leaf.h"
#include "backend/plan/flow/liveness.h"
#include "backend/plan/flow/variables.h"
#include "backend/plan/flow/work.h"
#include "ir/control/walk.h"
#include "support/overloaded.h"

namespace yolk::plan::flow {
namespace {

// A loop that is predicted to be this short has no poll inside. It ends within
// a second even if each of its loads misses the caches.
constexpr double kMaxUnpolledSeconds = 2e-3;
// A statement this long has a poll of its own, so that its time counts only in
// the turns that reach it.
constexpr double kLeastPolledSeconds = 2e-6;
constexpr double kSecondsPerTurn = 0.5e-9;
constexpr int64_t kNanosecondsPerLeaf = 20;  // If its arrays are empty.

struct Work {
  void Add(const Work& other, double times = 1) {
    seconds += times * other.seconds;
    flops += times * other.flops;
    unpolled_seconds += times * other.unpolled_seconds;
  }

  double seconds = 0;
  double flops = 0;
  double unpolled_seconds = 0;  // The most that no poll counts.
};

// A poll that takes over the counting of `work`.
Poll PollFor(Work& work) {
  return {static_cast<int64_t>(
      std::min<double>(std::ceil(1e9 * std::exchange(work.unpolled_seconds, 0)),
                       kNanosecondsPerPoll))};
}

// Nullopt unless its bounds are constants.
std::optional<uint64_t> CountTurns(const ir::Range& range) {
  if (range.start.variable || range.stop.variable || range.step.variable)
    return std::nullopt;
  const bool rises = range.step.constant > 0;
  const int64_t low = (rises ? range.start : range.stop).constant;
  const int64_t high = (rises ? range.stop : range.start).constant;
  if (low >= high) return 0;
  const uint64_t step = range.step.constant;
  return (static_cast<uint64_t>(high) - low - 1) / (rises ? step : -step) + 1;
}

// Whether a jump leads out of it.
bool MayEndEarly(const ir::Loop& loop) {
  absl::flat_hash_set<ir::Label> inside = {loop.label};
  bool leaves = false;
  ir::ForEachStatement(loop.body, [&](const ir::Statement& statement) {
    std::visit(Overloaded{
                   [&](const ir::Block& block) { inside.insert(block.label); },
                   [&](const ir::Loop& inner) { inside.insert(inner.label); },
                   [&](const ir::Jump& jump) {
                     leaves |= !inside.contains(jump.label);
                   },
                   [](const auto&) {},
               },
               statement.kind);
  });
  return leaves;
}

class Planner {
 public:
  Planner(const ir::Procedure& procedure, const Target& target,
          absl::Span<const std::optional<Guards>> guards)
      : procedure_(procedure),
        target_(target),
        guards_(guards),
        last_uses_(FindLastUses(procedure)),
        variables_(procedure) {}

  Procedure Run() && {
    Work work;
    Procedure result = {.target = target_, .body = Plan(procedure_.body, work)};
    result.seconds = work.seconds;
    result.flops = work.flops;
    std::move(variables_).Place(result);
    return result;
  }

 private:
  Statements Plan(const ir::Statements& statements, Work& work) {
    Statements planned;
    planned.reserve(statements.size());
    for (const ir::Statement& statement : statements) {
      Work own;
      Statement next = std::visit(
          [&](const auto& kind) {
            return Statement{Plan(kind, own), statement.position};
          },
          statement.kind);
      if (loops_ > 0 && own.unpolled_seconds >= kLeastPolledSeconds)
        planned.push_back({PollFor(own)});
      planned.push_back(std::move(next));
      work.Add(own);
    }
    return planned;
  }

  Leaf Plan(const ir::Compute& compute, Work& work) {
    const std::optional<Guards> guards =
        guards_.empty() ? std::nullopt : guards_[next_block_++];
    Leaf leaf =
        PlanLeaf(compute, guards, last_uses_[&compute], target_, variables_);
    leaf.repeats = loops_ > 0;
    const Cost cost = Predict(leaf, target_);
    // Where its sizes decide its time, it polls by itself. A point is then
    // taken to last a nanosecond, which is right to a factor of some hundreds.
    if (leaf.repeats && !leaf.sizes.empty()) {
      const Extent points = CountPoints(leaf);
      if (!points.is_constant())
        leaf.polled_time = points + kNanosecondsPerLeaf;
    }
    work.Add(
        {cost.seconds, cost.flops, leaf.polled_time == 0 ? cost.seconds : 0});
    return leaf;
  }

  If Plan(const ir::If& branch, Work& work) {
    Work first, second;
    If planned = {branch.condition, Plan(branch.then, first),
                  Plan(branch.otherwise, second)};
    work.Add({std::max(first.seconds, second.seconds),
              std::max(first.flops, second.flops),
              std::max(first.unpolled_seconds, second.unpolled_seconds)});
    return planned;
  }

  Block Plan(const ir::Block& block, Work& work) {
    return {block.label, Plan(block.body, work)};
  }

  Loop Plan(const ir::Loop& loop, Work& work) {
    Work turn = {kSecondsPerTurn, 0, kSecondsPerTurn};
    ++loops_;
    Loop planned = {loop.label, loop.range, Plan(loop.body, turn)};
    --loops_;
    const std::optional<uint64_t> turns =
        loop.range ? CountTurns(*loop.range) : std::nullopt;
    const bool is_open = !loop.range || MayEndEarly(loop);
    if (!turns || *turns * turn.unpolled_seconds >
                      (is_open ? kLeastPolledSeconds : kMaxUnpolledSeconds)) {
      if (is_open) {
        // The turn that leaves the loop does not come to its poll.
        work.unpolled_seconds += turn.unpolled_seconds;
        EndTurnsWith(PollFor(turn), planned);
      } else {
        planned.turns_per_poll =
            kNanosecondsPerPoll / PollFor(turn).nanoseconds;
      }
    }
    work.Add(turn, turns.value_or(1));
    return planned;
  }

  // Jumps that start the next turn come to it too.
  static void EndTurnsWith(Poll poll, Loop& loop) {
    constexpr ir::Label kNoLabel = std::numeric_limits<ir::Label>::min();
    Block turn = {std::exchange(loop.label, kNoLabel),
                  std::exchange(loop.body, {})};
    loop.body.push_back({std::move(turn)});
    loop.body.push_back({poll});
  }

  static ir::Jump Plan(const ir::Jump& jump, Work&) { return jump; }
  static ir::Fail Plan(const ir::Fail& fail, Work&) { return fail; }

  const ir::Procedure& procedure_;
  const Target& target_;
  const absl::Span<const std::optional<Guards>> guards_;
  LastUses last_uses_;
  Variables variables_;
  size_t next_block_ = 0;
  int loops_ = 0;  // Around the statement that is being planned.
};

}  // namespace

Procedure MakePlan(const ir::Procedure& procedure, const Target& target,
                   absl::Span<const std::optional<Guards>> guards) {
  return Planner(procedure, target, guards).Run();
}

}  // namespace yolk::plan::flow
