// Tells kernels what only the whole plan knows about their memory.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_HINTS_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_HINTS_H_

#include "backend/plan/plan.h"

namespace yolk::plan {

// Has kernels fetch what they read next while they work on what is in cache,
// and sends stores that no cache could keep straight to memory. Requires
// schedules and the arena's size. Changes no result.
void AddMemoryHints(Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_HINTS_H_
