#ifndef YOLK_OPTIMIZER_SEARCH_GREEDY_H_
#define YOLK_OPTIMIZER_SEARCH_GREEDY_H_

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// Rewrites in place: normalizes layouts, then takes the rewrite that lowers the
// price most, until none does. Each rewrite is judged after normalizing again,
// so it is credited with all the layouts that it lets cancel. The result is
// never dearer than `program`, which must be small. Internal.
absl::StatusOr<Candidate> RewriteGreedily(const ir::Program& program,
                                          Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_GREEDY_H_
