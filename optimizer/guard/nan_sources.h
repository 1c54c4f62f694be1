// Where a NaN is certain to spread. A result that is NaN throughout, however it
// is grouped, needs no second attempt. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_NAN_SOURCES_H_
#define YOLK_OPTIMIZER_GUARD_NAN_SOURCES_H_

#include <vector>

#include "ir/program.h"

namespace yolk::guard {

// For each value, a few earlier ones of which a single NaN makes all its
// elements NaN. They are among those that are not `regrouped`, and so are the
// same in the written program.
std::vector<ir::ValueIds> FindNanSources(const ir::Program& program,
                                         const std::vector<bool>& regrouped);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_NAN_SOURCES_H_
