// Groups kernels into steps, and cuts each step into strips and tasks.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_STEPS_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_STEPS_H_

#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/plan.h"

namespace yolk::plan {

// Fills `plan.steps` from what LowerToKernels gave. Kernels that go through a
// large array in the same order share a step, and a temporary that never leaves
// its step shrinks to one strip.
void FormSteps(std::vector<Kernel> kernels, Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_STEPS_H_
