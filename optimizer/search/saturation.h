#ifndef YOLK_OPTIMIZER_SEARCH_SATURATION_H_
#define YOLK_OPTIMIZER_SEARCH_SATURATION_H_

#include "absl/status/statusor.h"
#include "optimizer/search/program_graph.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// Applies the rules until nothing changes, or the work runs out. Returns
// whether it was the first. Fails if a user's rule gives an ill-typed result.
// Internal.
absl::StatusOr<bool> Saturate(ProgramGraph& forms, Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_SATURATION_H_
