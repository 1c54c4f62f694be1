// Gives a size to what is unset. A fixed variable has its memory from the
// start, but a flexible one has none until it is assigned. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_UNSET_H_
#define YOLK_IR_CONTROL_FINISH_UNSET_H_

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

ValueId Zeros(Ssa& ssa, const Type& type);

// On each edge that does not feed it, a phi that defines a symbol gets the
// symbol's least value, and a phi with a symbol in its type gets zeros.
void FeedUnsetSizes(Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_UNSET_H_
