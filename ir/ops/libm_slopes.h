// The derivatives of the functions of libm. Internal.

#ifndef YOLK_IR_OPS_LIBM_SLOPES_H_
#define YOLK_IR_OPS_LIBM_SLOPES_H_

#include "ir/derivative/cotangent.h"
#include "ir/function.h"
#include "ir/ops/operation.h"

namespace yolk::ir::internal {

// Elementwise::PullBack, for a row from Function::kFirstExtern on.
CotangentOr PullBackLibm(Function function, const derivative::Cotangent& g,
                         const derivative::Site& at);

// The slope of `abs`: 1, -1, and 0 at zero.
derivative::Value Sign(derivative::Value x);

// Whether the function that gives `x` has an infinite slope somewhere, as a
// root does at zero.
bool MayBeSteep(derivative::Value x);

}  // namespace yolk::ir::internal

#endif  // YOLK_IR_OPS_LIBM_SLOPES_H_
