#ifndef YOLK_BACKEND_PLAN_SCHEDULE_SPLIT_FOLD_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_SPLIT_FOLD_H_

#include "backend/plan/kernel.h"
#include "backend/plan/plan.h"

namespace yolk::plan {

// Lets `tasks` share a reduced axis. Leaves `kernel` to fold into a new buffer
// with a part for each task, and returns the kernel that combines the parts and
// does what came after the fold.
Kernel SplitFold(Kernel& kernel, int tasks, Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_SPLIT_FOLD_H_
