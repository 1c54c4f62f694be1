// Splits a loop that has to stay one: a product that it does not carry becomes
// one product for all turns, before the loop or after it. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_SPLIT_H_
#define YOLK_OPTIMIZER_LOOPS_SPLIT_H_

#include <vector>

#include "optimizer/loops/context.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"

namespace yolk::loops {

struct Split {
  // Tests for the caller to put around the loop.
  Steps before, after;
  // Of the products that have left it.
  std::vector<Position> moved_before, moved_after;
};

// Changes `loop`, whose turns are `span`, unless it has a branch.
Split SplitLoop(Context& context, Step& loop, const Span& span);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_SPLIT_H_
