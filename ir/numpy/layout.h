// Internal. Axes, and the functions that only rearrange them.

#ifndef YOLK_IR_NUMPY_LAYOUT_H_
#define YOLK_IR_NUMPY_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "ir/function.h"
#include "ir/numpy/array_builder.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {

// Axes of `type`, counted from the front. None may come twice.
absl::StatusOr<int64_t> NormalizeAxis(int64_t axis, const Type& type);
absl::StatusOr<Dims> NormalizeAxes(const Dims& axes, const Type& type);

// One extent may be -1.
ValueOr Reshape(ArrayBuilder& b, ValueId x, const Shape& shape);

ValueId Flatten(ArrayBuilder& b, ValueId x);

// With no `axes`, reverses them.
ValueOr Transpose(ArrayBuilder& b, ValueId x, const std::optional<Dims>& axes);

ValueOr MoveAxes(ArrayBuilder& b, ValueId x, const Dims& from, const Dims& to);

// `x` with only `axes`, which ascend. Requires that the others have extent 1.
ValueOr KeepAxes(ArrayBuilder& b, ValueId x, const Dims& axes);

ValueOr BroadcastTo(ArrayBuilder& b, ValueId x, const Shape& shape);

// Adds `AxisOp{function, axis}`. With no `axis`, it goes along `x` flattened.
template <typename AxisOp>
ValueOr AlongAxis(ArrayBuilder& b, Function function, ValueId x,
                  std::optional<int64_t> axis) {
  if (!axis || b.rank(x) == 0) x = Flatten(b, x);
  YOLK_ASSIGN_OR_RETURN(const int along,
                        NormalizeAxis(axis.value_or(0), b.type(x)));
  return b.Add(AxisOp{function, along}, {x});
}

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_LAYOUT_H_
