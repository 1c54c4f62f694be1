#include "egraph/runner.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "egraph/graph.h"
#include "egraph/internal/applier.h"
#include "egraph/internal/compiled_rule.h"
#include "egraph/internal/matcher.h"
#include "egraph/node.h"
#include "egraph/rule.h"
#include "support/check.h"

namespace yolk::egraph {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kStepsBetweenPolls = 2048;

// Postponing fewer matches than this gains nothing.
constexpr int64_t kSmallBacklog = 256;
// A postponed match takes a fraction of a node's memory, so the node limit
// allows several. Beyond these bounds, matches are applied at once.
constexpr int64_t kBacklogPerNode = 4;
constexpr int64_t kMaxBacklog = int64_t{1} << 25;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

int64_t Doubled(int64_t value, int times) {
  return times >= 63 || value > kUnlimited >> times ? kUnlimited
                                                    : value << times;
}

}  // namespace

// One call of Run. It is the sink of every search, and stops it at a limit.
class Runner::Session {
 public:
  Session(Runner& runner, const RunOptions& options)
      : graph_(runner.graph_),
        rules_(runner.rules_),
        schedules_(runner.schedules_),
        options_(options),
        applier_(graph_, options.observer),
        turns_(rules_.size()) {
    report_.rules.resize(rules_.size());
    for (const Rule& rule : rules_) {
      height_ = std::max(height_, rule.compiled().height);
    }
  }

  Report Run() && {
    graph_.Rebuild();
    while (!stop_.has_value()) {
      if (std::ssize(report_.iterations) >= options_.limits.iterations) {
        stop_ = StopReason::kIterationLimit;
      } else if (Poll()) {
        Iterate();
      }
    }
    report_.stop_reason = *stop_;
    return std::move(report_);
  }

  bool Step() { return ++steps_ <= next_poll_ || Poll(); }

  bool Accept(const ClassId* registers) {
    if (room_ == 0 && !MakeRoom()) return false;
    --room_;
    ++matches_;
    applier_.Push(registers);
    return true;
  }

 private:
  // A rule's part in the current iteration.
  struct Turn {
    bool finished = false;  // Its search ran to the end.
    internal::Backlog backlog;
  };

  void Iterate() {
    const Clock::time_point start = Clock::now();
    const uint32_t epoch = graph_.epoch();
    IterationStats stats = {.matches = -matches_, .changes = -TotalChanges()};

    internal::Roots roots(graph_, height_);
    backlog_size_ = 0;
    for (int i = 0; i < std::ssize(rules_); ++i) {
      turns_[i].finished = !stop_.has_value() && Search(i, roots);
    }
    if (backlog_size_ > std::max(kSmallBacklog, graph_.num_classes() / 4)) {
      stats.rebuild_seconds += TimedRebuild();
    }
    bool complete = true;
    for (int i = 0; i < std::ssize(rules_); ++i) {
      if (ApplyBacklog(i) && turns_[i].finished) {
        schedules_[i].since = epoch;
      } else {
        complete = false;
      }
    }
    stats.rebuild_seconds += TimedRebuild();

    if (graph_.epoch() == epoch && !stop_.has_value()) {  // Nothing changed.
      if (complete) stop_ = StopReason::kSaturated;
      for (Schedule& schedule : schedules_) schedule.rest = 0;
    }
    stats.rewrite_seconds = SecondsSince(start) - stats.rebuild_seconds;
    stats.nodes = graph_.num_nodes();
    stats.classes = graph_.num_classes();
    stats.matches += matches_;
    stats.changes += TotalChanges();
    report_.iterations.push_back(stats);
    if (options_.observer != nullptr) options_.observer->OnIteration(stats);
  }

  double TimedRebuild() {
    const Clock::time_point start = Clock::now();
    graph_.Rebuild();
    return SecondsSince(start);
  }

  int64_t TotalChanges() const {
    int64_t changes = 0;
    for (const RuleStats& stats : report_.rules) changes += stats.changes;
    return changes;
  }

  // Returns whether all the rule's matches have been applied or postponed.
  bool Search(int index, internal::Roots& roots) {
    Schedule& schedule = schedules_[index];
    if (schedule.rest > 0 && options_.back_off.has_value()) {
      --schedule.rest;
      return false;
    }
    RuleStats& stats = report_.rules[index];
    const int64_t matches_before = matches_;
    // Back-off must know at once whether a match changes the graph.
    const bool postpone =
        !options_.back_off.has_value() && graph_.num_nodes() >= kSmallBacklog;
    Start(index, postpone);

    const internal::CompiledRule& rule = rules_[index].compiled();
    const bool reads_anything =
        !rule.pure() && rule.spec.reads == Reads::kAnything;
    const uint32_t since = reads_anything ? 0 : schedule.since;
    internal::Matcher matcher(graph_, rule, since);
    const uint32_t filter = internal::Matcher::RootFilter(rule);
    const bool finished =
        std::ranges::all_of(roots.For(rule, since), [&](const auto& root) {
          return (root.op_filter & filter) == 0 ||
                 (options_.focus && !options_.focus(root.id)) ||
                 matcher.Run(root.id, *this);
        });
    applier_.Flush();
    stats.matches += matches_ - matches_before;
    backlog_size_ += BacklogSize(index);

    if (!finished && !stop_.has_value()) {
      schedule.rest = Doubled(options_.back_off->iterations, schedule.bans++);
      ++stats.bans;
    }
    return finished;
  }

  // Returns whether it got to the end. Empties the backlog in any case.
  bool ApplyBacklog(int index) {
    internal::Backlog& backlog = turns_[index].backlog;
    if (backlog.empty()) return true;
    Start(index, /*postpone=*/false);
    while (!backlog.empty() && HasTime()) {
      int64_t room = RoomForNodes();
      if (room == 0) break;
      for (; room > 0 && !backlog.empty(); --room) applier_.PushFrom(backlog);
      applier_.Flush();
    }
    const bool finished = backlog.empty();
    backlog.clear();
    return finished;
  }

  int64_t BacklogSize(int index) const {
    return turns_[index].backlog.size() /
           (rules_[index].variables().size() + 1);
  }

  void Start(int index, bool postpone) {
    current_ = index;
    RuleStats& stats = report_.rules[index];
    applier_.Start(rules_[index], index, stats,
                   postpone ? &turns_[index].backlog : nullptr);
    room_ = 0;
    changes_before_ = stats.changes;
  }

  // Applies what is waiting, and works out how many more matches can wait
  // without going past a limit. Returns false if none can.
  bool MakeRoom() {
    applier_.Flush();
    const Limits& limits = options_.limits;
    if ((backlog_size_ + BacklogSize(current_)) / kBacklogPerNode >
        std::min(limits.nodes, kMaxBacklog / kBacklogPerNode)) {
      applier_.StopPostponing();
    }
    if (matches_ >= limits.matches) return Stop(StopReason::kMatchLimit);
    room_ = std::min(RoomForNodes(), limits.matches - matches_);
    if (options_.back_off.has_value()) {
      const int64_t allowed =
          Doubled(std::max<int64_t>(1, options_.back_off->changes),
                  schedules_[current_].bans);
      const int64_t made = report_.rules[current_].changes - changes_before_;
      room_ = std::min(room_, allowed - made);
    }
    return room_ > 0;
  }

  // How many matches can wait at once. At the node limit, none.
  int64_t RoomForNodes() {
    const int64_t nodes = options_.limits.nodes - graph_.num_nodes();
    if (nodes <= 0) {
      Stop(StopReason::kNodeLimit);
      return 0;
    }
    if (applier_.capacity() == 1) return 1;
    const int64_t nodes_per_match =
        std::max<int64_t>(1, rules_[current_].compiled().constructs.size());
    return std::clamp<int64_t>(nodes / nodes_per_match, 1, applier_.capacity());
  }

  bool Poll() {
    const int64_t limit = options_.limits.search_steps;
    if (steps_ > limit) return Stop(StopReason::kSearchLimit);
    next_poll_ = std::min(steps_ + kStepsBetweenPolls, limit);
    return HasTime();
  }

  bool HasTime() {
    if (stop_ == StopReason::kCancelled) return false;
    if (SecondsSince(start_) >= options_.limits.seconds) {
      return Stop(StopReason::kTimeLimit);
    }
    if (options_.observer != nullptr && options_.observer->ShouldCancel()) {
      return Stop(StopReason::kCancelled);
    }
    return true;
  }

  bool Stop(StopReason reason) {
    stop_ = reason;
    return false;
  }

  Graph& graph_;
  const absl::Span<const Rule> rules_;
  std::vector<Schedule>& schedules_;
  const RunOptions& options_;
  const Clock::time_point start_ = Clock::now();
  internal::Applier applier_;
  int height_ = 0;

  Report report_;
  std::optional<StopReason> stop_;
  int64_t matches_ = 0;
  int64_t steps_ = 0;
  int64_t next_poll_ = 0;

  std::vector<Turn> turns_;   // By rule.
  int64_t backlog_size_ = 0;  // Matches that earlier rules have postponed.

  int current_ = 0;  // The rule whose turn it is.
  int64_t changes_before_ = 0;
  int64_t room_ = 0;  // Matches that can be accepted with no further check.
};

absl::string_view Name(StopReason reason) {
  switch (reason) {
    case StopReason::kSaturated:
      return "saturated";
    case StopReason::kIterationLimit:
      return "iteration limit";
    case StopReason::kNodeLimit:
      return "node limit";
    case StopReason::kMatchLimit:
      return "match limit";
    case StopReason::kSearchLimit:
      return "search limit";
    case StopReason::kTimeLimit:
      return "time limit";
    case StopReason::kCancelled:
      return "cancelled";
  }
  YOLK_UNREACHABLE();
}

Runner::Runner(Graph& graph, absl::Span<const Rule> rules)
    : graph_(graph), rules_(rules), schedules_(rules.size()) {
  for (const Rule& rule : rules) YOLK_CHECK(rule.compiled().accepts(graph));
}

Report Runner::Run(const RunOptions& options) {
  return Session(*this, options).Run();
}

}  // namespace yolk::egraph
