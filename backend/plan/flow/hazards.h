// Whether a plan can write an output where one of its inputs lies.

#ifndef YOLK_BACKEND_PLAN_FLOW_HAZARDS_H_
#define YOLK_BACKEND_PLAN_FLOW_HAZARDS_H_

#include "backend/plan/flow/footprint.h"
#include "backend/plan/plan.h"

namespace yolk::plan::flow {

// An input or an output of a plan, and where it lies.
struct Operand {
  int number;
  const Footprint& footprint;
};

// Whether `plan` may write an element of `output` that it has yet to read as
// part of `input`.
bool MaySpoil(const Plan& plan, Operand output, Operand input);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_HAZARDS_H_
