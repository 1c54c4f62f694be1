#include "optimizer/search/saturation.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "egraph/runner.h"
#include "optimizer/explain/tracer.h"
#include "support/cancellation.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

constexpr int64_t kMaxIterations = 60;

// Each limit is so much for any program, and so much more for each operation
// that is worth searching.
struct Allowance {
  int64_t For(int64_t operations) const { return base + each * operations; }

  int64_t base;
  int64_t each;
};
constexpr Allowance kNodes = {2'500, 4};
constexpr Allowance kMatches = {20'000, 32};
constexpr Allowance kChangesOfOneRule = {64, 1};
constexpr int64_t kStepsPerMatch = 100;

// By class: whether only operations that are not worth searching are in it.
std::vector<bool> FindIdleClasses(const ProgramGraph& forms) {
  const rules::Graph& graph = forms.graph();
  std::vector<bool> idle(graph.id_limit());
  if (!IsLong(forms.written())) return idle;
  const auto is_small = [&](ClassId id) {
    return IsSmall(graph.data(id).type);
  };
  for (ClassId id = 0; id < graph.id_limit(); ++id) {
    idle[id] =
        is_small(id) &&
        std::ranges::all_of(rules::Operands(forms.definition(id)), is_small);
  }
  for (ClassId id = 0; id < graph.id_limit(); ++id) {
    if (!idle[id]) idle[graph.Find(id)] = false;
  }
  return idle;
}

class Reporter : public egraph::Observer {
 public:
  Reporter(Tracer& tracer, const Search& search)
      : search_(search), tracer_(tracer) {}

  void OnAttempt(const egraph::Attempt& attempt) override {
    if (!search_.options.trace) return;
    const std::string& rule = search_.matchers().rules[attempt.rule]->name;
    const rules::ClassId root = attempt.match.root;
    const bool is_new = attempt.outcome == egraph::Attempt::Outcome::kChanged;
    tracer_.Refused(rule, root, attempt.failed_condition);
    for (const auto& equality : attempt.equalities) {
      tracer_.Rewrote(rule, equality.matched, equality.built,
                      is_new ? "new" : "known");
    }
  }

  void OnIteration(const egraph::IterationStats& stats) override {
    if (!search_.options.progress) return;
    search_.options.progress(absl::StrCat(
        "saturating: ", search_.stats.nodes + stats.nodes, " nodes"));
  }

  bool ShouldCancel() override { return !CancellableScope::Check().ok(); }

 private:
  const Search& search_;
  Tracer& tracer_;
};

void Accumulate(const egraph::Report& report, const rules::Matchers& matchers,
                Stats& stats) {
  std::string reason(Name(report.stop_reason));
  if (report.stop_reason != egraph::StopReason::kSaturated) {
    reason += ", using the best program so far";
  }
  ++stats.stop_reasons[reason];
  stats.iterations.resize(
      std::max(stats.iterations.size(), report.iterations.size()));
  for (size_t i = 0; i < report.iterations.size(); ++i) {
    stats.iterations[i].nodes += report.iterations[i].nodes;
    stats.iterations[i].classes += report.iterations[i].classes;
    stats.iterations[i].matches += report.iterations[i].matches;
  }
  for (size_t i = 0; i < report.rules.size(); ++i) {
    if (report.rules[i].matches == 0) continue;
    Stats::Rule& counts = stats.rules[matchers.rules[i]->name];
    counts.matches += report.rules[i].matches;
    counts.changes += report.rules[i].changes;
  }
}

}  // namespace

absl::StatusOr<bool> Saturate(ProgramGraph& forms, Search& search) {
  const Stopwatch watch;
  const rules::Matchers& matchers = search.matchers();
  rules::Graph& graph = forms.graph();
  Reporter reporter(forms.tracer(), search);
  const std::vector<bool> idle = FindIdleClasses(forms);
  const int64_t size = CountWorthSearching(forms.written());
  const egraph::Report report =
      egraph::Runner(graph, matchers.compiled)
          .Run({.limits = {.iterations = kMaxIterations,
                           .nodes = graph.num_nodes() + kNodes.For(size),
                           .matches = kMatches.For(size),
                           .search_steps = kStepsPerMatch * kMatches.For(size)},
                .back_off = {{kChangesOfOneRule.For(size), /*iterations=*/1}},
                .observer = &reporter,
                .focus = [&](ClassId id) {
                  return id >= idle.size() || !idle[id];
                }});
  YOLK_RETURN_IF_ERROR(graph.analysis().mistake());
  YOLK_RETURN_IF_ERROR(CancellableScope::Check());

  Stats& stats = search.stats;
  Accumulate(report, matchers, stats);
  stats.nodes += graph.num_nodes();
  stats.classes += graph.num_classes();
  stats.saturation_seconds += watch.seconds();
  return report.stop_reason == egraph::StopReason::kSaturated;
}

}  // namespace yolk::optimizer
