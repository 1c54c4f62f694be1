// Guards on factorizations that the written program does not make. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_MATRICES_H_
#define YOLK_OPTIMIZER_GUARD_MATRICES_H_

#include "ir/form.h"
#include "optimizer/guard/error_analysis.h"

namespace yolk::guard {

// As the functions of propagation.h.
MaybeError ErrorOf(const ir::form::Routine& routine, ir::ValueId value,
                   ErrorAnalysis& analysis);
MaybeError ErrorOf(const ir::form::Composite& form, ir::ValueId value,
                   ErrorAnalysis& analysis);

// Sets a guard on `addition`, which adds the correction of Woodbury's identity.
void GuardLeverage(ir::ValueId addition, const LowRankSolve& solve,
                   ErrorAnalysis& analysis);

// `error`, which is that of `value`, less what the written program's solve
// would lose, if it has a `low_rank_solve`. That may set a guard.
ErrorEstimate RelativeToWrittenSolve(ir::ValueId value, ErrorEstimate error,
                                     ErrorAnalysis& analysis);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_MATRICES_H_
