#include "backend/plan/planner.h"

#include "backend/plan/lower/lowering.h"
#include "backend/plan/schedule/arena.h"
#include "backend/plan/schedule/hints.h"
#include "backend/plan/schedule/schedule.h"
#include "backend/plan/schedule/steps.h"

namespace yolk::plan {

Plan MakePlan(const ir::Program& program, const Target& target) {
  Plan plan{.target = target};
  FormSteps(LowerToKernels(program, plan), plan);
  for (Step& step : plan.steps) {
    for (Kernel& kernel : step.kernels) {
      if (!kernel.generated()) continue;
      kernel.schedule = ChooseSchedule(kernel, target.cpu);
      if (const int64_t bytes = kernel.schedule.scratch_bytes; bytes > 0) {
        kernel.scratch = plan.buffers.size();
        plan.buffers.push_back({.space = Buffer::kArena,
                                .dtype = ir::DType::kF64,
                                .elements = step.tasks * bytes / 8,
                                .per_strip = true});
      }
    }
  }
  LayOutArena(plan);
  AddMemoryHints(plan);
  return plan;
}

}  // namespace yolk::plan
