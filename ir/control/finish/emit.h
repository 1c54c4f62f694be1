// Writes the statements, once every value has its place and its variable.
// Internal.

#ifndef YOLK_IR_CONTROL_FINISH_EMIT_H_
#define YOLK_IR_CONTROL_FINISH_EMIT_H_

#include "ir/control/finish/code.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/ssa.h"
#include "ir/control/finish/variables.h"
#include "ir/control/procedure.h"

namespace yolk::ir::control {

Procedure Emit(const Ssa& ssa, const FlowGraph& graph, const Code& code,
               Variables variables);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_EMIT_H_
