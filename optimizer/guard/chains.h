// Guards on a chain of products that is begun in the middle. Internal.
//
// Written as (A B) (C D), or in any order that works from one end, a chain
// rounds terms of the sizes |A| |B| |C D| and |A B| |C| |D|. As A (B C) D it
// rounds terms of the sizes |A| |B| |C| |D|. Where a row of A B and a column of
// C D both cancel, it then loses the digits of both, and as written those of
// one. That takes no more than chance if B C is nearly of rank one, as an
// offset or an outlier makes it.

#ifndef YOLK_OPTIMIZER_GUARD_CHAINS_H_
#define YOLK_OPTIMIZER_GUARD_CHAINS_H_

#include "ir/form.h"
#include "ir/program.h"
#include "optimizer/guard/error_analysis.h"

namespace yolk::guard {

// Sets a guard on `product`, a new one, if its operand `side` is the middle of
// such a chain.
void GuardMiddleOfChain(const ir::form::Fold& fold, ir::ValueId product,
                        int side, ErrorAnalysis& analysis);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_CHAINS_H_
