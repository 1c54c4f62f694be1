// Turns a program into kernels, with layout operations as strides.

#ifndef YOLK_BACKEND_PLAN_LOWER_LOWERING_H_
#define YOLK_BACKEND_PLAN_LOWER_LOWERING_H_

#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/plan.h"
#include "ir/program.h"

namespace yolk::plan {

// The kernels that compute `program`, unscheduled, in an order that can be run.
// Adds their buffers and constants to `plan`. A buffer may have several
// writers.
std::vector<Kernel> LowerToKernels(const ir::Program& program, Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_LOWERING_H_
