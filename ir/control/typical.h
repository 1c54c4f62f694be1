// Guesses what an integer will be when its procedure runs. Internal.

#ifndef YOLK_IR_CONTROL_TYPICAL_H_
#define YOLK_IR_CONTROL_TYPICAL_H_

#include <cstdint>

#include "ir/control/finish/recording.h"

namespace yolk::ir::control {

// What a length that has just been made comes to, with each counter halfway
// through its range, and `guess` for each value of which nothing is known.
int64_t TypicalValue(const Recording& recording, ValueId length, int64_t guess);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_TYPICAL_H_
