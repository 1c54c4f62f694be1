// The C text that runs the kernels of a program that is built ahead of time.

#ifndef YOLK_DRIVER_C_RUNNER_H_
#define YOLK_DRIVER_C_RUNNER_H_

#include <string>

#include "absl/strings/string_view.h"
#include "optimizer/guard/formula.h"

namespace yolk::driver {

// Both follow runtime::StandaloneSource, and define
//
//   static int64_t yolk_fallback_count;
//   static int (*yolk_should_stop)(void);
//   static int YolkRun(const void* const* inputs, void* const* outputs,
//                      struct YolkFailure* failure);
//
// which is as YolkCallProgram. A symbol is that of an object which
// codegen::EmitObject made.
std::string CRunner(absl::string_view symbol);

// What driver::Checked does. `num_outputs` leaves out the readings.
std::string CheckedCRunner(absl::string_view symbol, int num_outputs,
                           const guard::Formula& verdict,
                           absl::string_view fallback_symbol);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_C_RUNNER_H_
