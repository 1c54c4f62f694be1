// Finds the kernels that gain from running strip by strip: each does its part
// of a large array while that part is still in cache from the kernel before.

#ifndef YOLK_BACKEND_PLAN_SCHEDULE_GROUPING_H_
#define YOLK_BACKEND_PLAN_SCHEDULE_GROUPING_H_

#include <cstdint>
#include <vector>

#include "backend/plan/plan.h"

namespace yolk::plan {

// The busiest thread may have this many times an even share.
inline constexpr double kMaxImbalance = 1.15;

// Kernels that will share a step. If there are several, each has its strip
// axis.
struct Group {
  std::vector<Kernel> kernels;
  // The greatest common divisor of the extents of those axes. A strip is a
  // whole number of these units. Zero if no other kernel may join.
  Extent units = 0;
};

// The groups, in an order that can be run.
std::vector<Group> GroupKernels(std::vector<Kernel> kernels, const Plan& plan);

// Whether strips along `axis` take consecutive pieces of the access's buffer,
// and nothing outside their own piece.
bool GoesThroughInOrder(const Plan& plan, const Kernel& kernel,
                        const Access& access, int axis);

// Whether a fold has so few results that each task can afford its own copy of
// them. This never holds for the kernel that adds up those copies.
bool HasFewResults(const Kernel& kernel, int threads);

// Whether strips along `axis` would make a product pack a factor once for each.
bool CutsProduct(const Kernel& kernel, int axis);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_SCHEDULE_GROUPING_H_
