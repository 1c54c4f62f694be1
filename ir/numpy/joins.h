// Internal. Arrays put side by side. The parts have one element type.

#ifndef YOLK_IR_NUMPY_JOINS_H_
#define YOLK_IR_NUMPY_JOINS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

ValueOr Concatenate(ArrayBuilder& b, absl::Span<const ValueId> parts,
                    int64_t axis);

ValueOr Stack(ArrayBuilder& b, absl::Span<const ValueId> parts, int64_t axis);

// Surrounds `x` with the scalar `value`. `before` and `after` each have a width
// for every axis, or one for all.
ValueOr Pad(ArrayBuilder& b, ValueId x, const Shape& before, const Shape& after,
            ValueId value);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_JOINS_H_
