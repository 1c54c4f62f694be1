// Internal. A Compute, which assigns all at once, as one line after another.

#ifndef YOLK_IR_CONTROL_TEXT_ASSIGNMENTS_H_
#define YOLK_IR_CONTROL_TEXT_ASSIGNMENTS_H_

#include "ir/control/procedure.h"
#include "ir/control/text/page.h"

namespace yolk::ir::text {

// Checks the indices that the language would not, and uses a temporary only
// where no order of the assignments does without, as in a swap.
void WriteCompute(const Compute& compute, Page& page);

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_ASSIGNMENTS_H_
