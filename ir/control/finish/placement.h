// Chooses the basic blocks in which each value is computed. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_PLACEMENT_H_
#define YOLK_IR_CONTROL_FINISH_PLACEMENT_H_

#include "absl/status/statusor.h"
#include "ir/control/finish/code.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// A value is computed as late as it can be without being computed more often
// than it was written, and before the arrays that it reads are overwritten.
// Work on arrays leaves the loops that it does not depend on. Views and
// patterns are repeated wherever they are used.
//
// The code has no rounds yet. Fails if a phi or a counter is used where it has
// no value.
absl::StatusOr<Code> PlaceValues(const Ssa& ssa, const FlowGraph& graph);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_PLACEMENT_H_
