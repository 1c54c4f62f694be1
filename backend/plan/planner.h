#ifndef YOLK_BACKEND_PLAN_PLANNER_H_
#define YOLK_BACKEND_PLAN_PLANNER_H_

#include "backend/plan/lower/output_binding.h"
#include "backend/plan/plan.h"
#include "backend/plan/target.h"
#include "ir/program.h"

namespace yolk::plan {

// Fuses `program` into kernels, hands the target's library its share, and lays
// out the temporaries. Deterministic, and linear in the size of the program.
// The plan does not refer to `program`.
Plan MakePlan(const ir::Program& program, const Target& target,
              OutputBindings bindings = {});

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_PLANNER_H_
