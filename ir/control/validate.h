// The check that a procedure keeps the promises of ir/control/procedure.h.

#ifndef YOLK_IR_CONTROL_VALIDATE_H_
#define YOLK_IR_CONTROL_VALIDATE_H_

#include "absl/status/status.h"
#include "ir/control/procedure.h"
#include "ir/type.h"

namespace yolk::ir {

// Says which promise is broken, if any. The programs in its leaves are taken to
// be valid, as a Builder makes them.
absl::Status Validate(const Procedure& procedure);

// Whether `window` stays inside an array of `type` wherever its shifts move it,
// and repeats no element if it `is_written`. Its numbers may be huge. Where
// either has a symbol, only a call can tell, as the interpreter does.
absl::Status CheckWindow(const Window& window, const Type& type,
                         bool is_written);

// The error for statements that nest deeper than kMaxStatementDepth.
absl::Status TooDeep();

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_VALIDATE_H_
