// The greedy strategy on a long program. It plans all of a program for each
// rewrite that it weighs, so it takes a part at a time. Internal.

#ifndef YOLK_OPTIMIZER_SEARCH_SWEEPS_H_
#define YOLK_OPTIMIZER_SEARCH_SWEEPS_H_

#include "absl/status/status.h"
#include "ir/program.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// Whether it is small enough for RewriteGreedily.
bool IsOnePart(const ir::Program& program);

// Rewrites `best` part by part, with the cuts in other places each time, for as
// long as that helps. Equal parts, such as the layers of a network, are
// rewritten once.
absl::Status SweepGreedily(Candidate& best, Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_SWEEPS_H_
