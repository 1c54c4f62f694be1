#include "backend/plan/planner.h"

#include <utility>
#include <vector>

#include "backend/plan/cost/cost.h"
#include "backend/plan/lower/lowering.h"
#include "backend/plan/lower/transforms.h"
#include "backend/plan/schedule/arena.h"
#include "backend/plan/schedule/hints.h"
#include "backend/plan/schedule/schedule.h"
#include "backend/plan/schedule/steps.h"

namespace yolk::plan {

namespace {

// Storing takes more memory than computing again, so it has to be this much
// faster.
constexpr double kLeastGainFromStoring = 1.05;

void ScheduleKernels(std::vector<Kernel> kernels, Plan& plan) {
  ExposeLinesOfTransforms(kernels, plan);
  FormSteps(std::move(kernels), plan);
  for (Step& step : plan.steps) {
    for (Kernel& kernel : step.kernels) {
      if (kernel.generated())
        kernel.schedule = ChooseSchedule(kernel, plan.target.cpu);
      if (const int64_t bytes = kernel.schedule.scratch_bytes; bytes > 0) {
        kernel.scratch = plan.buffers.size();
        plan.buffers.push_back({.space = kYolkArena,
                                .dtype = ir::DType::kF64,
                                .elements = step.tasks * bytes / 8,
                                .per_strip = true});
      }
    }
  }
  LayOutArena(plan);
  AddMemoryHints(plan);
}

}  // namespace

Plan MakePlan(const ir::Program& program, const Target& target,
              OutputBindings bindings) {
  Plan plan{.target = target};
  Lowered lowered =
      LowerToKernels(program, bindings, Recompute::kWhereLight, plan);
  ScheduleKernels(std::move(lowered.kernels), plan);
  if (!lowered.recomputes) return plan;

  Plan storing{.target = target};
  ScheduleKernels(
      LowerToKernels(program, bindings, Recompute::kNo, storing).kernels,
      storing);
  if (kLeastGainFromStoring * Predict(storing).seconds < Predict(plan).seconds)
    return storing;
  return plan;
}

}  // namespace yolk::plan
