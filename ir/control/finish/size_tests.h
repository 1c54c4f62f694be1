// Puts tests of sizes before the work that relies on them. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_SIZE_TESTS_H_
#define YOLK_IR_CONTROL_FINISH_SIZE_TESTS_H_

#include "ir/control/finish/code.h"
#include "ir/control/finish/values.h"

namespace yolk::ir::control {

// A block's other tests follow all its work, so that they do not cut it in two.
// One such as `n == m` needs only scalars, and says better what is wrong than
// the work on `n` would, so that work waits for it. The code has no rounds yet.
void PutSizeTestsFirst(const Values& values, Code& code);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_SIZE_TESTS_H_
