// Lets a batch of Fourier transforms run strip by strip with the kernels around
// it, so that no array between them goes through main memory.

#ifndef YOLK_BACKEND_PLAN_LOWER_TRANSFORMS_H_
#define YOLK_BACKEND_PLAN_LOWER_TRANSFORMS_H_

#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/plan.h"

namespace yolk::plan {

// Gives each transform of many contiguous lines an axis over those lines, and
// an access for each real and imaginary part. Where it can, it also gives each
// part of a temporary its own buffer, which strips then go through in order.
void ExposeLinesOfTransforms(std::vector<Kernel>& kernels, Plan& plan);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_TRANSFORMS_H_
