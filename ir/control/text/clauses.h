// Internal. The walk over an outline that both printers share.

#ifndef YOLK_IR_CONTROL_TEXT_CLAUSES_H_
#define YOLK_IR_CONTROL_TEXT_CLAUSES_H_

#include "ir/control/text/outline.h"
#include "ir/control/text/page.h"

namespace yolk::ir::text {

// Afterwards each result is in the variable that the page names for it.
void WriteOutline(const Outline& outline, Page& page);

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_CLAUSES_H_
