#ifndef YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_

#include "backend/plan/kernel.h"

namespace yolk::plan {

// Where a scheduled fold reads several long rows side by side, makes it take
// them from evenly spaced parts of the array. Each row then continues one from
// the tile before, so the processor's prefetcher never starts anew. Leaves any
// other kernel alone, and one whose rows do not divide into such parts.
void SpreadRows(Kernel& kernel);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_
