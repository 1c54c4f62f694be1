// Replaces values by simpler ones. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_SIMPLIFY_H_
#define YOLK_IR_CONTROL_FINISH_SIMPLIFY_H_

#include <vector>

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Puts each value's entry of `replacements` in its place, unless that is kNone,
// and for a phi that is fed one value besides itself, that value. Then shortens
// what the optimizer will not see: reads, writes, and the logic of conditions.
// Returns whether anything changed.
bool Simplify(Ssa& ssa, std::vector<ValueId> replacements);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_SIMPLIFY_H_
