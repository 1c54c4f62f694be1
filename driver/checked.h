// Running a regrouped program under its guards.

#ifndef YOLK_DRIVER_CHECKED_H_
#define YOLK_DRIVER_CHECKED_H_

#include <functional>

#include "absl/status/statusor.h"
#include "driver/executable.h"
#include "optimizer/guard/formula.h"

namespace yolk::driver {

// Gives the program as written. Several threads may call it at once.
using FallbackCompiler = std::function<absl::StatusOr<Executable>()>;

// Runs `regrouped`, whose last outputs are the readings of `verdict`, and whose
// others are those of the result. If the verdict does not hold, or the program
// fails, it runs the fallback, which is compiled when first needed.
Executable Checked(Executable regrouped, guard::Formula verdict,
                   FallbackCompiler fallback);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_CHECKED_H_
