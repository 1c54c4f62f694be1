// Finds the arrays that a loop fills without reading them. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_INITIAL_VALUES_H_
#define YOLK_IR_CONTROL_FINISH_INITIAL_VALUES_H_

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Leaves such an array unset on entering its loop, so that in
// `out = zeros(n); for i in range(n): out[i] = f(i)` no zero is stored. The
// ranges must be constant, and the indices their counters. Returns whether
// anything changed.
bool DropOverwrittenInitialValues(Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_INITIAL_VALUES_H_
