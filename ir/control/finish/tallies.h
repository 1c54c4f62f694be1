// Finds the integers that only ever move by small steps, as `count += 1` does.
// No call lasts long enough for one to overflow. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_TALLIES_H_
#define YOLK_IR_CONTROL_FINISH_TALLIES_H_

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Removes the tests that fail if such a tally is near an end of i64. Returns
// whether there was one.
bool DropTestsOfTallies(Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_TALLIES_H_
