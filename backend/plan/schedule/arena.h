#ifndef YOLK_BACKEND_PLAN_SCHEDULE_ARENA_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_ARENA_H_

#include "backend/plan/plan.h"

namespace yolk::plan {

// Places each temporary, on a cache line, and sets `arena_bytes` and `rooms`.
// Temporaries share memory if no step needs both, or if one can be computed
// over the other.
void LayOutArena(Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_ARENA_H_
