// The cost model: how long a plan will take.

#ifndef YOLK_BACKEND_PLAN_COST_COST_H_
#define YOLK_BACKEND_PLAN_COST_COST_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "backend/plan/plan.h"
#include "backend/plan/target.h"
#include "ir/op.h"
#include "ir/type.h"

namespace yolk::plan {

// Of one call.
struct Cost {
  double seconds = 0;
  double flops = 0;
  double bytes = 0;  // Read and written by kernels, whatever cache serves them.
  int64_t temporary_bytes = 0;  // The arena.
  int64_t peak_bytes = 0;       // The arena, inputs, outputs and constants.
};

// Deterministic, and linear in the size of the plan.
Cost Predict(const Plan& plan);

// The seconds of each of the plan's steps.
std::vector<double> PredictSteps(const Plan& plan);

// The seconds that one operation adds to a program, guessed without seeing its
// neighbours. Layout operations cost next to nothing.
double EstimateSeconds(const ir::Op& op,
                       absl::Span<const ir::Type* const> operands,
                       const ir::Type& result, const Target& target);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_COST_COST_H_
