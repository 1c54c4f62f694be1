#ifndef YOLK_OPTIMIZER_OPTIONS_H_
#define YOLK_OPTIMIZER_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "backend/plan/target.h"
#include "rules/rule_set.h"

namespace yolk::optimizer {

enum class Strategy : uint8_t {
  kNone,     // Only shares equal values and folds constants.
  kGreedy,   // Rewrites in place for as long as that lowers the cost.
  kEGraph,   // Saturates, then extracts.
  kSolvers,  // Takes what the solvers propose, and searches no further.
};

// "none", "greedy", "egraph" or "solvers".
absl::string_view Name(Strategy strategy);

enum class Extraction : uint8_t { kHeuristic, kExact };

// How far the arithmetic may depart from what is written. See
// docs/floating-point.md.
enum class Math : uint8_t {
  kStrict,   // Exact rules only.
  kChecked,  // Regrouping too, where it pays, under guards at run time.
  kFast,     // All rules, and no guards.
};

// Is given one line of text, with no newline.
using LineSink = std::function<void(absl::string_view line)>;

struct Options {
  Strategy strategy = Strategy::kEGraph;
  Extraction extraction = Extraction::kHeuristic;
  rules::RuleSet rules;
  plan::Target target;  // What the cost model predicts for.
  Math math = Math::kChecked;

  // The rest only observe: they never change the result.

  // What positions in traces and explanations call the source file.
  std::string file_name = "<program>";
  // If set, is told of each rule that is tried, and what came of it.
  LineSink trace;
  // If not empty, the only rules to trace. An unknown name is an error.
  std::vector<std::string> traced_rules;
  // If set, is told often how far the work has come.
  LineSink progress;
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_OPTIONS_H_
