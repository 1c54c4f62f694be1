// Whether the elements of a new addition cancel by chance alone. Internal.
//
// Among many sums of either sign some are always tiny, in any grouping. Then
// there are also many that are merely small, of both signs. A tail probability
// that comes out as 1 - 1, or data less its mean, has no such neighbours, and
// its digits are lost to the regrouping. No norm tells the two apart, since one
// outlier sets the norm.

#ifndef YOLK_OPTIMIZER_GUARD_CANCELLATION_H_
#define YOLK_OPTIMIZER_GUARD_CANCELLATION_H_

#include "ir/program.h"
#include "optimizer/guard/error_analysis.h"
#include "optimizer/guard/formula.h"

namespace yolk::guard {

// Which operand of `addition` takes less to read. Where they cancel both are
// large, so either will show it.
int CheaperAddend(ir::ValueId addition, ErrorAnalysis& analysis);

// At most one if chance explains how far the elements of `addition` cancel.
Quantity Cancellation(ir::ValueId addition, ErrorAnalysis& analysis);

// The same of its diagonal, where variances lie among covariances of either
// sign. Zero if it is not square.
Quantity DiagonalCancellation(ir::ValueId addition, ErrorAnalysis& analysis);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_CANCELLATION_H_
