// How a routine of the runtime is run, and how long that takes.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_ROUTINES_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_ROUTINES_H_

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "ir/form.h"

namespace yolk::plan {

// Matrices go to generated code or to LAPACK, whichever is predicted to be
// faster.
RoutineSchedule ScheduleRoutine(const ir::form::Routine& routine,
                                const Target& target);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_ROUTINES_H_
