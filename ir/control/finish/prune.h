// Removes the steps that have no effect. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_PRUNE_H_
#define YOLK_IR_CONTROL_FINISH_PRUNE_H_

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Keeps what the outputs need, what may fail, and the loops that may never end.
// Then removes jumps to where control would go anyway, and makes one step of a
// branch that only fails. Returns whether anything changed.
bool Prune(Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_PRUNE_H_
