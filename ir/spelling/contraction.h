// Internal. Contractions in Toy.

#ifndef YOLK_IR_SPELLING_CONTRACTION_H_
#define YOLK_IR_SPELLING_CONTRACTION_H_

#include "ir/op.h"
#include "ir/spelling/phrase.h"
#include "ir/type.h"

namespace yolk::ir::spelling {

// With `@`, or as the sum of an elementwise product. `extents` is by label.
Phrase SpellContraction(const Contract& op, const Phrase& lhs,
                        const Phrase& rhs, Shape extents, DType dtype);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_CONTRACTION_H_
