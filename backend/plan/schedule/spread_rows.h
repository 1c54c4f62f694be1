// Zen 5 reads an array fastest as several streams that never break off. So
// there a tile or a strip may take one row from each of a few equal parts of
// the array, and each row then continues one that was just read.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_

#include <cstdint>

#include "backend/plan/plan.h"
#include "backend/plan/schedule/grouping.h"

namespace yolk::plan {

// Gives such tiles to a scheduled fold that reads several long rows side by
// side. Leaves any other kernel alone, and one whose rows do not divide evenly.
void SpreadRows(Kernel& kernel);

// The rows in such a strip.
inline constexpr int64_t kSpreadRows = 8;

// Whether several kernels run faster in such strips, each unit being one row.
bool GainsFromSpreadRows(const Group& group, const Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_SPREAD_ROWS_H_
