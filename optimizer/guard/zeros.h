// Regrouping skips the zeros of a diagonal, a triangle or a pad. As written,
// each makes NaN of an infinity or a NaN that it multiplies. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_ZEROS_H_
#define YOLK_OPTIMIZER_GUARD_ZEROS_H_

#include "ir/program.h"
#include "optimizer/guard/error_analysis.h"

namespace yolk::guard {

bool MultipliesZeros(const ir::Program& program);

// Requires what such zeros multiply to be finite, unless the regrouped program
// multiplies it by them too, or has it in new arithmetic, which is guarded.
void GuardSkippedZeros(ErrorAnalysis& analysis);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_ZEROS_H_
