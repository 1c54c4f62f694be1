#ifndef YOLK_BACKEND_PLAN_FLOW_PLANNER_H_
#define YOLK_BACKEND_PLAN_FLOW_PLANNER_H_

#include <optional>

#include "absl/types/span.h"
#include "backend/plan/flow/procedure.h"
#include "backend/plan/target.h"
#include "backend/runtime/verdict.h"
#include "ir/control/procedure.h"
#include "ir/program.h"

namespace yolk::plan::flow {

// What stands in for a block's program, as in guard::Guarded.
struct Guards {
  const ir::Program* regrouped;  // It has a further output for each reading.
  absl::Span<const YolkTerm> verdict;
  double verdict_seconds;
  const ir::Program* fallback;
};

// `guards` is empty, or has an entry for each block in the order of
// ir::ForEachCompute. Deterministic.
Procedure MakePlan(const ir::Procedure& procedure, const Target& target,
                   absl::Span<const std::optional<Guards>> guards = {});

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_PLANNER_H_
