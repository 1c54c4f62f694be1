#ifndef YOLK_EGRAPH_EXTRACT_EXACT_H_
#define YOLK_EGRAPH_EXTRACT_EXACT_H_

#include <cstdint>
#include <functional>
#include <limits>

#include "absl/status/statusor.h"
#include "egraph/extract/flat_graph.h"

namespace yolk::egraph {

struct ExactOptions {
  // Bounds the search in units of about one sparse simplex iteration, some tens
  // of microseconds, which is repeatable,
  int64_t work = 200'000;
  // and in time, which is not.
  double seconds = std::numeric_limits<double>::infinity();
  // Called often with the best cost and the lower bound so far. Returning false
  // ends the search.
  std::function<bool(double cost, double bound)> progress;
};

struct ExactResult {
  Choices choices;  // As complete as ExtractDag's, and never costlier.
  double cost = 0;
  double lower_bound = 0;
  bool optimal = false;  // Proved, to a relative 1e-6.
  int64_t work = 0;      // What was spent, which may be a little over.
};

// Minimizes DagCost with an integer program. Prints nothing. Fails only if a
// root has no finite term, or Clp is not installed or has no memory.
absl::StatusOr<ExactResult> ExtractExact(const FlatGraph& graph,
                                         const ExactOptions& options = {});

}  // namespace yolk::egraph

#endif  // YOLK_EGRAPH_EXTRACT_EXACT_H_
