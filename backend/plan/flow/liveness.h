// Where the contents of a large variable are needed for the last time.

#ifndef YOLK_BACKEND_PLAN_FLOW_LIVENESS_H_
#define YOLK_BACKEND_PLAN_FLOW_LIVENESS_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/control/procedure.h"

namespace yolk::plan::flow {

// For each block, the large variables that it reads, and that nothing reads
// afterwards until they have been assigned as a whole.
using LastUses =
    absl::flat_hash_map<const ir::Compute*, std::vector<ir::VariableId>>;

LastUses FindLastUses(const ir::Procedure& procedure);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_LIVENESS_H_
