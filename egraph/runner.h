#ifndef YOLK_EGRAPH_RUNNER_H_
#define YOLK_EGRAPH_RUNNER_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "egraph/graph.h"
#include "egraph/rule.h"

namespace yolk::egraph {

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// The bounds of one Run, which hold inside an iteration. Only `seconds` makes
// the result depend on the machine.
struct Limits {
  int64_t iterations = 30;
  // The graph's size. The last match's right side may go beyond it.
  int64_t nodes = 1'000'000;
  int64_t matches = kUnlimited;
  // Nodes that searches look at.
  int64_t search_steps = kUnlimited;
  double seconds = std::numeric_limits<double>::infinity();
};

// Keeps explosive rules from starving the rest. A rule that changes the graph
// `changes` times in one iteration is cut off and sits out the next
// `iterations`; both numbers double each time. It loses no match, and returns
// early if the others have nothing left to do.
struct BackOff {
  int64_t changes = 1000;
  int64_t iterations = 2;
};

enum class StopReason {
  kSaturated,  // No rule can change the graph.
  kIterationLimit,
  kNodeLimit,
  kMatchLimit,
  kSearchLimit,
  kTimeLimit,
  kCancelled,  // By the observer.
};

// "saturated", "node limit" and so on.
absl::string_view Name(StopReason reason);

struct RuleStats {
  int64_t matches = 0;
  int64_t applied = 0;  // Matches that passed the conditions and yielded.
  int64_t changes = 0;  // Those that added an equality.
  int64_t bans = 0;
};

struct IterationStats {
  int64_t nodes = 0;  // At its end.
  int64_t classes = 0;
  int64_t matches = 0;
  int64_t changes = 0;
  double rewrite_seconds = 0;  // Searching and applying, which interleave.
  double rebuild_seconds = 0;
};

struct Report {
  StopReason stop_reason = StopReason::kSaturated;
  std::vector<IterationStats> iterations;
  std::vector<RuleStats> rules;  // In the order of the runner's rules.
};

// One match and what came of it.
struct Attempt {
  enum class Outcome { kConditionFailed, kNothingBuilt, kKnown, kChanged };

  int rule;  // An index into the runner's rules.
  Match match;
  Outcome outcome;
  absl::string_view failed_condition;
  absl::Span<const Yield::Equality> equalities;
};

// Watches a run without affecting it, unless it cancels.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnAttempt(const Attempt& /*attempt*/) {}
  // The graph has just been rebuilt.
  virtual void OnIteration(const IterationStats& /*stats*/) {}
  // Called before each iteration and every few thousand search steps.
  virtual bool ShouldCancel() { return false; }
};

struct RunOptions {
  Limits limits;
  std::optional<BackOff> back_off;  // Without it, every rule runs every time.
  Observer* observer = nullptr;
  // If set, only the classes that it accepts are the roots of matches. It must
  // not come to accept a class that it has refused.
  std::function<bool(ClassId)> focus;
};

// Applies rules to a graph until nothing changes or a limit is reached. An
// iteration applies the matches that the graph had at its start, except those
// that an earlier one has dealt with.
class Runner {
 public:
  // `graph` and `rules` must outlive the runner.
  Runner(Graph& graph, absl::Span<const Rule> rules);

  // Leaves the graph rebuilt. A further call goes on from there, and sees what
  // has been added or merged in between.
  Report Run(const RunOptions& options = {});

 private:
  class Session;

  struct Schedule {
    uint32_t since = 0;  // All matches older than this epoch have been applied.
    int bans = 0;
    int64_t rest = 0;  // Iterations left to sit out.
  };

  Graph& graph_;
  absl::Span<const Rule> rules_;
  std::vector<Schedule> schedules_;
};

}  // namespace yolk::egraph

#endif  // YOLK_EGRAPH_RUNNER_H_
