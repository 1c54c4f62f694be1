#include "optimizer/search/saturation.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "egraph/runner.h"
#include "optimizer/explain/tracer.h"
#include "rules/conversion.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

constexpr int64_t kMaxIterations = 60;
constexpr egraph::BackOff kBackOff = {.changes = 64, .iterations = 1};

class Reporter : public egraph::Observer {
 public:
  Reporter(const ProgramGraph& forms, const Search& search)
      : search_(search),
        tracer_(search.options, Strategy::kEGraph, forms.graph, forms.written) {
  }

  void OnAttempt(const egraph::Attempt& attempt) override {
    if (!search_.options.trace) return;
    const std::string& rule = search_.matchers().rules[attempt.rule]->name;
    const rules::ClassId root = attempt.match.root;
    const bool is_new = attempt.outcome == egraph::Attempt::Outcome::kChanged;
    tracer_.Refused(rule, root, attempt.failed_condition);
    for (const auto& equality : attempt.equalities) {
      tracer_.Rewrote(rule, root, equality.built, is_new ? "new" : "known");
    }
  }

  void OnIteration(const egraph::IterationStats& stats) override {
    if (!search_.options.progress) return;
    search_.options.progress(absl::StrCat(
        "saturating: ", search_.stats.nodes + stats.nodes, " nodes"));
  }

 private:
  const Search& search_;
  Tracer tracer_;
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

ProgramGraph::ProgramGraph(const ir::Program& program, const Search& search)
    : written(program) {
  if (search.explains) graph.EnableProofs();
  roots = rules::Import(graph, program);
  graph.Rebuild();
}

absl::StatusOr<bool> Saturate(ProgramGraph& forms, Search& search) {
  const Stopwatch watch;
  const rules::Matchers& matchers = search.matchers();
  Reporter reporter(forms, search);
  const int64_t allowance = search.Allowance();
  const egraph::Report report =
      egraph::Runner(forms.graph, matchers.compiled)
          .Run({.limits = {.iterations = kMaxIterations,
                           .nodes = forms.graph.num_nodes() + allowance / 8,
                           .matches = allowance,
                           .search_steps = 100 * allowance},
                .back_off = kBackOff,
                .observer = &reporter});
  YOLK_RETURN_IF_ERROR(forms.graph.analysis().mistake());

  for (const auto& rule : report.rules) search.work += rule.matches;
  Stats& stats = search.stats;
  Accumulate(report, matchers, stats);
  stats.nodes += forms.graph.num_nodes();
  stats.classes += forms.graph.num_classes();
  stats.saturation_seconds += watch.seconds();
  return report.stop_reason == egraph::StopReason::kSaturated;
}

}  // namespace yolk::optimizer
