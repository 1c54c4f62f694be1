// Proofs that windows of an array have no element in common. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_BOXES_H_
#define YOLK_OPTIMIZER_LOOPS_BOXES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"

namespace yolk::loops {

// The positions that a window covers along one axis of its array, and some that
// it skips.
struct Side {
  Affine end() const { return start + Affine{length}; }

  Affine start;
  Extent length = 1;
};
using Box = std::vector<Side>;

// Nullopt if the window may run from one row of `shape` into the next.
std::optional<Box> BoxOf(const Window& window, const Shape& shape,
                         Indices& indices);

bool AreApartInOneTurn(const Box& a, const Box& b, const Indices& indices);

// Requires that nothing but `counter` moves them from turn to turn.
bool AreApartInOtherTurns(const Box& a, const Box& b, ValueId counter,
                          int64_t step, const Indices& indices);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_BOXES_H_
