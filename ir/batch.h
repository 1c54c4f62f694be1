// An operation, on many sets of operands at once. Internal.

#ifndef YOLK_IR_BATCH_H_
#define YOLK_IR_BATCH_H_

#include <optional>

#include "ir/op.h"

namespace yolk::ir {

// What `op` is if its operands and its result have one more axis, in front, of
// `count` elements. `first` is the shape that its first operand has without.
// A Pad's filling stays a scalar. Nullopt if there is no such operation.
std::optional<Op> Batched(const Op& op, const Shape& first, Extent count);

}  // namespace yolk::ir

#endif  // YOLK_IR_BATCH_H_
