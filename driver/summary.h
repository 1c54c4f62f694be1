// What a reader of `explain` wants first: where the time goes, and what saved
// the most. Internal.

#ifndef YOLK_DRIVER_SUMMARY_H_
#define YOLK_DRIVER_SUMMARY_H_

#include <vector>

#include "backend/plan/target.h"
#include "driver/profile.h"
#include "ir/control/procedure.h"
#include "optimizer/explain/explain.h"

namespace yolk::driver {

struct Summary {
  Profile profile;  // Of the optimized procedure.
  double written_seconds = 0;
  // Of rules, and of what was done to loops, each over a whole call.
  std::vector<optimizer::Saving> savings;
};

// `explanation` is that of `written`, and must outlive the result.
Summary Summarize(const optimizer::Explanation& explanation,
                  const ir::Procedure& written, const plan::Target& target);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_SUMMARY_H_
