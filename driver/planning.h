#ifndef YOLK_DRIVER_PLANNING_H_
#define YOLK_DRIVER_PLANNING_H_

#include "backend/plan/flow/procedure.h"
#include "backend/plan/target.h"
#include "optimizer/procedure.h"

namespace yolk::driver {

// The plan of a procedure, with each regrouped block under its guards.
// Internal.
plan::flow::Procedure MakePlan(const optimizer::OptimizedProcedure& optimized,
                               const plan::Target& target);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_PLANNING_H_
