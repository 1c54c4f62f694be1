// Guards as branches of a procedure. What they measure of invariants then
// leaves the loop, and the written form's invariants wait until a turn falls
// back. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_GUARDED_H_
#define YOLK_OPTIMIZER_LOOPS_GUARDED_H_

#include <vector>

#include "absl/types/span.h"
#include "ir/control/builder.h"
#include "ir/form.h"
#include "ir/program.h"
#include "optimizer/guard/guards.h"

namespace yolk::loops {

bool MayFail(const ir::Form& form);

// Whether each failure of the regrouped program can be seen coming.
bool CanBranchOn(const guard::Guarded& guarded);

// Adds the regrouped program, or else its fallback, and returns the outputs.
// Requires CanBranchOn.
std::vector<ir::ValueId> AddGuarded(const guard::Guarded& guarded,
                                    absl::Span<const ir::ValueId> inputs,
                                    ir::Builder& values,
                                    ir::ProcedureBuilder& control);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_GUARDED_H_
