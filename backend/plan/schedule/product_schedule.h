// Schedules for matrix products, and for any fold with their pattern of reuse,
// such as distances between two sets of points.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_PRODUCT_SCHEDULE_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_PRODUCT_SCHEDULE_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"

namespace yolk::plan {

// The narrowest vector that holds `extent` elements, or else the native one.
inline int LanesFor(int64_t extent, int native_lanes) {
  return std::bit_ceil<uint64_t>(std::min<int64_t>(extent, native_lanes));
}

// The longest free axis m for which the fold loads things that vary along m,
// and things that vary along `n`, but nothing that does both. May be kNone.
int RowAxisOfProduct(const Kernel& kernel, int n);

// A tile of a few rows along `m` by a few vectors along `n`.
Schedule ScheduleProduct(const Kernel& kernel, int m, int n, int native_lanes,
                         const Cpu& cpu);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_PRODUCT_SCHEDULE_H_
