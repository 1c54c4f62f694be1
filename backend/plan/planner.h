#ifndef YOLK_BACKEND_PLAN_PLANNER_H_
#define YOLK_BACKEND_PLAN_PLANNER_H_

#include <cstdint>

#include "backend/plan/plan.h"
#include "backend/plan/target.h"
#include "ir/program.h"

namespace yolk::plan {

// Whether large products may take their terms in pairs, which regroups them.
enum class Terms : uint8_t { kAsWritten, kMayPair };

// Fuses `program` into kernels, hands the target's library its share, and lays
// out the temporaries. Deterministic, and linear in the size of the program.
// The plan does not refer to `program`.
Plan MakePlan(const ir::Program& program, const Target& target,
              Terms terms = Terms::kAsWritten);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_PLANNER_H_
