#ifndef YOLK_DRIVER_INTERPRETED_H_
#define YOLK_DRIVER_INTERPRETED_H_

#include "driver/executable.h"
#include "ir/program.h"
#include "optimizer/procedure.h"

namespace yolk::driver {

// An executable whose calls run the reference interpreter.
Executable Interpreted(ir::Program program);
// A block that would need guards runs in its exact form.
Executable Interpreted(optimizer::OptimizedProcedure optimized);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_INTERPRETED_H_
