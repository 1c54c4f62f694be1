// Plans one block, so that its outputs go straight to their places wherever
// that spoils nothing which it has yet to read.

#ifndef YOLK_BACKEND_PLAN_FLOW_LEAF_H_
#define YOLK_BACKEND_PLAN_FLOW_LEAF_H_

#include <optional>

#include "absl/types/span.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/flow/planner.h"
#include "backend/plan/flow/procedure.h"
#include "backend/plan/flow/variables.h"
#include "ir/control/procedure.h"

namespace yolk::plan::flow {

// It may take the buffers of `last_uses`, and adds to `variables`.
Leaf PlanLeaf(const ir::Compute& compute, const std::optional<Guards>& guards,
              absl::Span<const VariableId> last_uses, const Target& target,
              Variables& variables);

// Its seconds and flops, if no guard fails.
Cost Predict(const Leaf& leaf, const Target& target);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_LEAF_H_
