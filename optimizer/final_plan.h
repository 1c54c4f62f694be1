// Internal.

#ifndef YOLK_OPTIMIZER_FINAL_PLAN_H_
#define YOLK_OPTIMIZER_FINAL_PLAN_H_

#include "backend/plan/planner.h"
#include "ir/program.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

// The plan that `program` is compiled from. The search prices plans with no
// paired terms, since only a call's data decides whether they gain.
inline plan::Plan FinalPlan(const ir::Program& program,
                            const Options& options) {
  const bool strict = options.arithmetic() == Math::kStrict;
  return plan::MakePlan(
      program, options.target,
      strict ? plan::Terms::kAsWritten : plan::Terms::kMayPair);
}

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_FINAL_PLAN_H_
