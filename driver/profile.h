// Where the time of a call goes, by the cost model. Internal.

#ifndef YOLK_DRIVER_PROFILE_H_
#define YOLK_DRIVER_PROFILE_H_

#include <map>

#include "backend/plan/target.h"
#include "driver/run_counts.h"
#include "optimizer/procedure.h"
#include "support/position.h"

namespace yolk::driver {

struct Profile {
  RunCounts counts;
  double seconds = 0;
  std::map<Position, double> seconds_at;  // These add up to `seconds`.
};

// Of `optimized`, which must outlive the result.
Profile ProfileOf(const optimizer::OptimizedProcedure& optimized,
                  const plan::Target& target);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_PROFILE_H_
