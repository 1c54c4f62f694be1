// Internal. Reductions. With no axes they reduce all.

#ifndef YOLK_IR_NUMPY_REDUCTIONS_H_
#define YOLK_IR_NUMPY_REDUCTIONS_H_

#include <cstdint>
#include <optional>

#include "ir/function.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

// `ufunc.reduce`, in the element type of `x`: sum, prod, max and min, and any
// and all as the `or` and the `and` of booleans.
ValueOr Reduce(ArrayBuilder& b, Function function, ValueId x,
               const std::optional<Dims>& axes, bool keepdims);

// Requires floats.
ValueOr Mean(ArrayBuilder& b, ValueId x, const std::optional<Dims>& axes,
             bool keepdims);

// `argmax` for kMaximum and `argmin` for kMinimum. The result is i64.
ValueOr ArgReduce(ArrayBuilder& b, Function function, ValueId x,
                  std::optional<int64_t> axis, bool keepdims);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_REDUCTIONS_H_
