// Lifting: independent turns of a loop become an axis of its arrays. A loop
// inside them then runs for all those turns at once, each in a vector lane,
// until the last has left it. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_LIFT_H_
#define YOLK_OPTIMIZER_LOOPS_LIFT_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "optimizer/loops/context.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"
#include "optimizer/loops/turn.h"

namespace yolk::loops {

struct Lifted {
  Steps steps;                // The tests, and the inner loops.
  std::vector<ValueId> ends;  // What the turns leave in each phi.
  int64_t points = 0;         // The elements of the largest array.
  bool walks_array = false;   // See Stacker.
};

// The turns of `loop` in `span`, less those in which the condition `when` of
// its counter is false. `phis` are all its own, with what the first turn gets.
// An error says why they must stay a loop.
absl::StatusOr<Lifted> Lift(Context& context, const Step& loop,
                            const Span& span, ValueId when,
                            const std::vector<Carried>& phis);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_LIFT_H_
