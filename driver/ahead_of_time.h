// `yolk build`: a program as a C function that needs neither LLVM nor yolk.

#ifndef YOLK_DRIVER_AHEAD_OF_TIME_H_
#define YOLK_DRIVER_AHEAD_OF_TIME_H_

#include <string>

#include "absl/status/status.h"
#include "driver/c_details.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "optimizer/optimizer.h"

namespace yolk::driver {

// Optimizes `program`, and writes it to `path` (NAME.so or NAME.o) as the
// function NAME, with NAME.h beside it. Runs the system's C compiler: $CC, or
// `cc`. A failure leaves both files as they were. A program with a foreign call
// is refused.
absl::Status BuildLibrary(const ir::Program& program,
                          const optimizer::Options& options,
                          const std::string& path);
absl::Status BuildLibrary(const ir::Procedure& procedure,
                          const optimizer::Options& options,
                          const std::string& path,
                          const CDetails& details = {});

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_AHEAD_OF_TIME_H_
