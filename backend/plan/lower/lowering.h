// Turns a program into kernels, with layout operations as strides.

#ifndef YOLK_BACKEND_PLAN_LOWER_LOWERING_H_
#define YOLK_BACKEND_PLAN_LOWER_LOWERING_H_

#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/lower/fusion.h"
#include "backend/plan/lower/output_binding.h"
#include "backend/plan/plan.h"
#include "ir/program.h"

namespace yolk::plan {

struct Lowered {
  std::vector<Kernel> kernels;  // Unscheduled, in an order that can be run.
  bool recomputes;  // Whether Recompute::kNo would store more large arrays.
};

// Adds the kernels' buffers and constants to `plan`. A buffer may have several
// writers.
Lowered LowerToKernels(const ir::Program& program, OutputBindings bindings,
                       Recompute recompute, Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_LOWERING_H_
