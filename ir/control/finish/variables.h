// Gives variables to the stored values, and lets them share. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_VARIABLES_H_
#define YOLK_IR_CONTROL_FINISH_VARIABLES_H_

#include <vector>

#include "ir/control/finish/code.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/ssa.h"
#include "ir/control/procedure.h"

namespace yolk::ir::control {

struct Copy {
  VariableId to, from;
  Type type;  // Of what `from` holds.
  std::vector<SizeBinding> sizes;
};
using Copies = std::vector<Copy>;  // All are made at once.

struct Variables {
  // What is left to do for the feeds of a block, in this order.
  struct Feeding {
    Copies copies;
    Copies rotations;  // Arrays that only change places.
  };

  std::vector<Variable> list;  // The parameters come first.
  // By variable: whether values of different types share it.
  std::vector<bool> changes_type;
  std::vector<VariableId> of;     // By instruction. kNone unless it is stored.
  std::vector<Feeding> feedings;  // By block.
};

// A write shares the variable of the array that it changes, and a phi those of
// its feeds, unless both are needed at once. Inner loops have the first choice.
// A fixed array never shares with a flexible one, so it keeps its fixed memory.
Variables AssignVariables(const Ssa& ssa, const FlowGraph& graph,
                          const Code& code);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_VARIABLES_H_
