#include "driver/planning.h"

#include <optional>
#include <vector>

#include "backend/plan/flow/planner.h"
#include "optimizer/guard/guards.h"

namespace yolk::driver {

plan::flow::Procedure MakePlan(const optimizer::OptimizedProcedure& optimized,
                               const plan::Target& target) {
  std::vector<std::optional<plan::flow::Guards>> guards;
  for (const auto& guarded : optimized.guarded) {
    auto& entry = guards.emplace_back();
    if (guarded == nullptr) continue;
    entry = {&guarded->program, guarded->verdict.terms,
             guarded->verdict.Seconds(), &guarded->fallback};
  }
  return plan::flow::MakePlan(optimized.procedure, target, guards);
}

}  // namespace yolk::driver
