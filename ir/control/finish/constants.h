// Sparse conditional constant propagation, of single elements. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_CONSTANTS_H_
#define YOLK_IR_CONTROL_FINISH_CONSTANTS_H_

#include <vector>

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Removes the steps that constants keep control from, and returns for each
// value the constant that can replace it, or kNone. It assumes the best of a
// phi until that proves wrong, so it sees a flag stay false through a loop.
std::vector<ValueId> FoldConstants(Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_CONSTANTS_H_
