// Chooses a kernel's loops, tile and vectors.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_SCHEDULE_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_SCHEDULE_H_

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"

namespace yolk::plan {

// The quickest of one schedule per lane axis, and one per way to see the kernel
// as a matrix product.
Schedule ChooseSchedule(const Kernel& kernel, const Cpu& cpu);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_SCHEDULE_H_
