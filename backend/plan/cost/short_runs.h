#ifndef YOLK_BACKEND_PLAN_COST_SHORT_RUNS_H_
#define YOLK_BACKEND_PLAN_COST_SHORT_RUNS_H_

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"

namespace yolk::plan {

// The wait for large arrays that a fold goes through in short runs, from more
// places at once than the hardware's prefetchers follow.
double ShortRunCycles(const Kernel& kernel, const Schedule& schedule,
                      const Cpu& cpu);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_COST_SHORT_RUNS_H_
