// Guards on factorizations that the written program does not make. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_MATRICES_H_
#define YOLK_OPTIMIZER_GUARD_MATRICES_H_

#include "ir/form.h"
#include "optimizer/guard/ledger.h"

namespace yolk::guard {

// As the functions of forms.h.
MaybeNoise NoiseOf(const ir::form::Routine& routine, ir::ValueId value,
                   Ledger& ledger);

// `noise`, which is that of `value`, less what its excuse allows, if it has
// one. That may set a guard.
Noise Excused(ir::ValueId value, Noise noise, Ledger& ledger);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_MATRICES_H_
