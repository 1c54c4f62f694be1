// Strided views: the one kind of index map that every movement is. Internal.

#ifndef YOLK_IR_VIEW_H_
#define YOLK_IR_VIEW_H_

#include <cstdint>
#include <optional>

#include "ir/type.h"

namespace yolk::ir {

// Where a tensor's elements lie in a buffer that it does not own. Distances are
// in elements.
struct View {
  // Row-major, with no gaps.
  static View Dense(const Shape& shape);

  // Whether it is Dense(shape), but for the strides of unit axes.
  bool IsDense() const;

  // The first and the last position that it covers, if it has an element. They
  // take each stride to have the sign of its typical value, as a multiple of a
  // product of extents does.
  Extent Lowest() const;
  Extent Highest() const;

  // The views that the operations of these names give.
  View Transposed(const Dims& permutation) const;
  View Broadcast(const Shape& new_shape, const Dims& kept) const;
  View Sliced(const Shape& start, const Dims& step,
              const Shape& new_shape) const;
  // Nullopt if no strides can express it, as when flattening a transpose.
  std::optional<View> Reshaped(const Shape& new_shape) const;

  bool operator==(const View&) const = default;

  Shape shape;
  Shape strides;  // Zero on a broadcast axis, and negative on a reversed one.
  Extent offset = 0;
};

// The same elements in the same order on the fewest axes: unit axes dropped,
// and neighbours merged where one stride can serve both.
View Coalesce(const View& view);

// The coarsest shape from which both `a` and `b` follow by merging neighbouring
// axes: {6,4} and {2,12} give {2,3,4}. It has no unit axes. Nullopt if there is
// none, as for {2,3} and {3,2}. Requires equal, nonzero element counts.
std::optional<Shape> CommonRefinement(const Shape& a, const Shape& b);

}  // namespace yolk::ir

#endif  // YOLK_IR_VIEW_H_
