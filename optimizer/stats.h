// What the optimizer did, in numbers.

#ifndef YOLK_OPTIMIZER_STATS_H_
#define YOLK_OPTIMIZER_STATS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace yolk::optimizer {

// A program may be searched in parts, and more than once. Counts are totals.
struct Stats {
  // The size of the saturated e-graph, attributes included.
  int64_t nodes = 0;
  int64_t classes = 0;
  // With exact extraction, whether the solver proved its answer optimal.
  std::optional<bool> proved_optimal;

  // The rest is for FormatStats, and may change.
  struct Iteration {
    int64_t nodes = 0;
    int64_t classes = 0;
    int64_t matches = 0;
  };
  struct Rule {
    int64_t matches = 0;
    int64_t changes = 0;
  };
  double pass_seconds = 0;
  double solver_seconds = 0;  // Normalizing included.
  double greedy_seconds = 0;
  double saturation_seconds = 0;
  double extraction_seconds = 0;
  double guard_seconds = 0;  // The search for the fallback included.
  int64_t guards = 0;
  int64_t plans_priced = 0;
  std::vector<Iteration> iterations;
  std::map<std::string, Rule> rules;
  std::map<std::string, int> stop_reasons;
  std::string winner;
};

// As `--stats` prints them. Ends in a newline.
std::string FormatStats(const Stats& stats);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_STATS_H_
