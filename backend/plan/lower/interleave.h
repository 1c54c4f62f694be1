#ifndef YOLK_BACKEND_PLAN_LOWER_INTERLEAVE_H_
#define YOLK_BACKEND_PLAN_LOWER_INTERLEAVE_H_

#include <vector>

#include "backend/plan/kernel.h"

namespace yolk::plan {

// Makes one kernel of neighbours whose results take turns in memory, as the
// pieces of a join along an inner axis do. It then stores whole vectors and
// whole lines, and reads what the pieces share once.
std::vector<Kernel> InterleavePieces(std::vector<Kernel> kernels);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_INTERLEAVE_H_
