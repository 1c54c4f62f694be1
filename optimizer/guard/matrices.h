// Guards on factorizations that the written program does not make. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_MATRICES_H_
#define YOLK_OPTIMIZER_GUARD_MATRICES_H_

#include "ir/form.h"
#include "optimizer/guard/ledger.h"

namespace yolk::guard {

// As the functions of forms.h.
MaybeNoise NoiseOf(const ir::form::Routine& routine, ir::ValueId value,
                   Ledger& ledger);

// Sets a guard if `value` looks like V times a solve with a matrix that has U V
// in it, and returns whether it does.
bool GuardProjection(ir::ValueId value, const Excuse& excuse, Ledger& ledger);

// Uses up the excuse that `noise` has, if any, on the addition `value`.
void ApplyExcuse(ir::ValueId value, Noise& noise, Ledger& ledger);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_MATRICES_H_
