#include "optimizer/stats.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace yolk::optimizer {
namespace {

// "saturated", or "saturated (3), node limit (1)".
std::string Tally(const std::map<std::string, int>& counts) {
  const bool once = counts.size() == 1 && counts.begin()->second == 1;
  return absl::StrJoin(counts, ", ", [&](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first);
    if (!once) absl::StrAppend(out, " (", entry.second, ")");
  });
}

void AppendIterations(const Stats& stats, std::string& text) {
  if (stats.iterations.empty()) return;
  absl::StrAppend(&text, "\niteration    nodes  classes  matches\n");
  int number = 0;
  for (const auto& [nodes, classes, matches] : stats.iterations) {
    absl::StrAppendFormat(&text, "%9d %8d %8d %8d\n", ++number, nodes, classes,
                          matches);
  }
}

void AppendRules(const Stats& stats, std::string& text) {
  if (stats.rules.empty()) return;
  std::vector<std::pair<std::string, Stats::Rule>> rules(stats.rules.begin(),
                                                         stats.rules.end());
  std::ranges::sort(rules, {}, [](const auto& rule) {
    return std::pair(-rule.second.matches, rule.first);
  });
  absl::StrAppendFormat(&text, "\n%-28s  matches  changes\n", "rule");
  for (const auto& [name, counts] : rules) {
    absl::StrAppendFormat(&text, "%-28s %8d %8d\n", name, counts.matches,
                          counts.changes);
  }
}

}  // namespace

std::string FormatStats(const Stats& stats) {
  std::string text = absl::StrFormat(
      "phases:   passes %.2f ms, solvers %.2f ms, %s %.2f ms, "
      "extraction %.2f ms\n",
      1e3 * stats.pass_seconds, 1e3 * stats.solver_seconds,
      stats.greedy_seconds > 0 ? "greedy" : "saturation",
      1e3 * (stats.greedy_seconds + stats.saturation_seconds),
      1e3 * stats.extraction_seconds);
  if (stats.nodes > 0) {
    absl::StrAppend(&text, "e-graph:  ", stats.nodes, " nodes in ",
                    stats.classes, " classes\n");
  }
  if (!stats.stop_reasons.empty()) {
    absl::StrAppend(&text, "stopped:  ", Tally(stats.stop_reasons), "\n");
  }
  if (!stats.winner.empty()) {
    absl::StrAppend(&text, "winner:   ", stats.winner, ", of ",
                    stats.plans_priced, " plans priced\n");
  }
  if (stats.guard_seconds > 0) {
    absl::StrAppendFormat(&text,
                          "guards:   %d, made in %.2f ms with the fallback\n",
                          stats.guards, 1e3 * stats.guard_seconds);
  }
  if (stats.proved_optimal) {
    absl::StrAppend(&text, "exact:    ", *stats.proved_optimal ? "" : "not ",
                    "proved optimal\n");
  }
  AppendIterations(stats, text);
  AppendRules(stats, text);
  return text;
}

}  // namespace yolk::optimizer
