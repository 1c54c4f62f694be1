// The shape rules that Toy takes from NumPy and that the IR leaves explicit.

#ifndef YOLK_IR_NUMPY_SHAPES_H_
#define YOLK_IR_NUMPY_SHAPES_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ir/type.h"

namespace yolk::ir {

// The shape to which both broadcast, if there is one for all values of their
// symbols.
inline std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Extent& extent = shape[shape.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != extent && shorter[i] != 1) return std::nullopt;
  }
  return shape;
}

// What `keepdims` leaves of `shape` when `axes` are reduced.
inline Shape WithUnitAxes(Shape shape, const Dims& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

}  // namespace yolk::ir

#endif  // YOLK_IR_NUMPY_SHAPES_H_
