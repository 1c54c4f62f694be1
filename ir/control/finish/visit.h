// A walk over the values behind one. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_VISIT_H_
#define YOLK_IR_CONTROL_FINISH_VISIT_H_

#include "absl/functional/function_ref.h"
#include "ir/control/finish/values.h"

namespace yolk::ir::control {

// Calls `visit` with `root` and all that it needs, each after its needs, but
// goes into nothing that `is_done`. A visit must make its value so.
void VisitNeedsFirst(const Values& values, ValueId root,
                     absl::FunctionRef<bool(ValueId)> is_done,
                     absl::FunctionRef<void(ValueId)> visit);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_VISIT_H_
