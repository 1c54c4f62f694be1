#ifndef YOLK_BACKEND_PLAN_PRINTER_H_
#define YOLK_BACKEND_PLAN_PRINTER_H_

#include <string>

#include "backend/plan/plan.h"

namespace yolk::plan {

// What `--emit=plan` prints: buffers, kernels and library calls, each kernel
// with its predicted time. Ends in a newline.
std::string ToString(const Plan& plan);

// Parts of that.
std::string FormatSteps(const Plan& plan);
std::string FormatSeconds(double seconds);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_PRINTER_H_
