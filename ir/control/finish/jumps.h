// Tidies the statements that are left when phis have become variables.
// Internal.

#ifndef YOLK_IR_CONTROL_FINISH_JUMPS_H_
#define YOLK_IR_CONTROL_FINISH_JUMPS_H_

#include "ir/control/procedure.h"

namespace yolk::ir::control {

// Removes the jumps to where control would go anyway, and then the blocks that
// no jump leaves and the branches with nothing in them.
void RemoveNeedlessJumps(Statements& statements);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_JUMPS_H_
