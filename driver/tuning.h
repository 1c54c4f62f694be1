// Choosing among plans by the clock. Internal.

#ifndef YOLK_DRIVER_TUNING_H_
#define YOLK_DRIVER_TUNING_H_

#include "absl/status/statusor.h"
#include "driver/compile.h"
#include "ir/program.h"

namespace yolk::driver {

// `options`, or a variation of them under which `program` ran faster here, on
// random inputs. It allows no more arithmetic, threads or libraries than they
// do. If the program fails on such inputs, nothing is varied.
absl::StatusOr<optimizer::Options> Tune(const ir::Program& program,
                                        const optimizer::Options& options);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_TUNING_H_
