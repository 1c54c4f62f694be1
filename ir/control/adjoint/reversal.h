// Goes through the turns of a loop backwards. Internal.

#ifndef YOLK_IR_CONTROL_ADJOINT_REVERSAL_H_
#define YOLK_IR_CONTROL_ADJOINT_REVERSAL_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/control/adjoint/cotangents.h"
#include "ir/control/adjoint/region.h"
#include "ir/control/builder.h"

namespace yolk::ir::adjoint {

// Pulls the cotangents of a path back, until each key is from outside the loop
// or is a phi of it.
using PullBackTurn =
    absl::FunctionRef<void(Cotangents& path, Carrier& carrier)>;

// Turns the cotangents of the loop's phis after its last complete turn into
// those before its first, and adds to those of the values that it reads. Where
// the states of all turns would take much memory, it keeps about the square
// root of their number, and computes the others again.
absl::Status Reverse(const Step& loop, const Region& region,
                     ProcedureBuilder& control, Cotangents& cotangents,
                     PullBackTurn pull_back);

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_REVERSAL_H_
