// Cuts each basic block into as few programs as can be. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_ROUNDS_H_
#define YOLK_IR_CONTROL_FINISH_ROUNDS_H_

#include "ir/control/finish/code.h"
#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Sizes, and a window's array and indices, must be in variables before the
// round that uses them, and what is written is there only after its round.
// Everything goes to the last round that this allows, except that an array is
// read before it is overwritten. So lengths and indices come first, and the
// work on arrays stays together.
void FormRounds(const Ssa& ssa, Code& code);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_ROUNDS_H_
