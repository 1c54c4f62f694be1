// What the next operations do with a value. Each answer comes from a fixed
// number of them, so that the work stays linear. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_LOOKAHEAD_H_
#define YOLK_OPTIMIZER_GUARD_LOOKAHEAD_H_

#include "ir/program.h"

namespace yolk::guard {

// Whether two values that both come from `value` are soon added, subtracted or
// divided, as in a centring or a normalization.
bool IsComparedWithItself(const ir::Program& program, ir::ValueId value);

// Whether `value` is no result, and soon goes into another addition with
// nothing but a scale in between, as the gradient does in a step of descent.
bool IsOnlyAnAddend(const ir::Program& program, ir::ValueId value);

// Whether a reduction or a product of matrices soon runs along one of these
// axes of `value`, or of what is made of it without a solve.
bool IsFoldedAlong(const ir::Program& program, ir::ValueId value,
                   const ir::Dims& axes);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_LOOKAHEAD_H_
