// A solve with a diagonal matrix becomes a division, of which a slice may then
// leave out the zero that makes the written program fail. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_DIAGONALS_H_
#define YOLK_OPTIMIZER_GUARD_DIAGONALS_H_

#include "optimizer/guard/error_analysis.h"

namespace yolk::guard {

// Requires that no diagonal matrix that the written program factors has a zero
// on its diagonal.
void GuardWrittenDiagonals(ErrorAnalysis& analysis);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_DIAGONALS_H_
