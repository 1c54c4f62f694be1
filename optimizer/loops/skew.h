// Time skewing: several steps of a stencil share one trip through memory. A
// strip of rows takes all those steps while it is in the cache. Each assignment
// lags the one before by the stencil's reach, so the rows that it reads are
// ready and not yet overwritten. Every element is computed just as written.
// Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_SKEW_H_
#define YOLK_OPTIMIZER_LOOPS_SKEW_H_

#include <cstdint>
#include <optional>

#include "backend/plan/target.h"
#include "optimizer/loops/context.h"
#include "optimizer/loops/emitter.h"

namespace yolk::loops {

struct Skewed {
  Steps steps;     // What takes the loop's place.
  int64_t turns;   // In one trip.
  int64_t height;  // Of a strip, in rows.
};

// Nullopt unless `loop` is a stencil on more than the nearer caches hold.
std::optional<Skewed> Skew(Context& context, const Step& loop,
                           const plan::Cpu& cpu);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_SKEW_H_
