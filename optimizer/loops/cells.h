// Takes apart the arrays that a loop writes piece by piece. Each window that a
// turn uses, such as `out[i]` or `force[0]`, is a *cell*, and becomes a value
// by itself. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_CELLS_H_
#define YOLK_OPTIMIZER_LOOPS_CELLS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"
#include "optimizer/loops/turn.h"

namespace yolk::loops {

// Replaces each such array of `turn` by stores, and by a phi for each cell that
// stays in one place. An array that is also used whole stays as it is. Fails if
// a turn may overwrite what another has written.
absl::Status SplitIntoCells(Emitter& emit, Indices& indices, ValueId counter,
                            int64_t step, Turn& turn);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_CELLS_H_
