// A measure of work that a call can evaluate, for where its sizes decide how
// long something takes.

#ifndef YOLK_BACKEND_PLAN_FLOW_WORK_H_
#define YOLK_BACKEND_PLAN_FLOW_WORK_H_

#include <cstdint>

#include "backend/plan/flow/procedure.h"
#include "backend/plan/plan.h"
#include "backend/plan/target.h"

namespace yolk::plan::flow {

// The points of its kernels over all strips, the innermost turns of its
// routines, and the elements that it copies.
Extent CountPoints(const Step& step);
Extent CountPoints(const Leaf& leaf);

// Its own, or else those of its routine.
int CountTasks(const Step& step);

// How many of the step's points repay the start of a thread.
int64_t PointsPerThread(const Step& step, const Cpu& cpu);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_WORK_H_
