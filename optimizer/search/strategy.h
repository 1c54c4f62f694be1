#ifndef YOLK_OPTIMIZER_SEARCH_STRATEGY_H_
#define YOLK_OPTIMIZER_SEARCH_STRATEGY_H_

#include "absl/status/status.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// Replaces the program in `best` with the cheapest that the greedy or the
// e-graph strategy finds, and appends the steps. Internal.
absl::Status Improve(Candidate& best, Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_STRATEGY_H_
