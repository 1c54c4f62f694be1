#include "ir/numpy/joins.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// As a balanced tree, so that a part is few joins away from the whole.
ValueOr JoinAll(ArrayBuilder& b, absl::Span<const ValueId> parts,
                int64_t axis) {
  if (parts.size() == 1) return parts[0];
  const size_t half = (parts.size() + 1) / 2;
  YOLK_ASSIGN_OR_RETURN(const ValueId front,
                        JoinAll(b, parts.first(half), axis));
  YOLK_ASSIGN_OR_RETURN(const ValueId back,
                        JoinAll(b, parts.subspan(half), axis));
  return b.Add(Join{axis}, {front, back});
}

// The shape that `parts` have, if they agree.
Shape FirmestShape(const ArrayBuilder& b, absl::Span<const ValueId> parts) {
  Shape shape = b.shape(parts[0]);
  for (const ValueId part : parts) {
    const Shape& own = b.node(part).type.shape;
    if (own.size() != shape.size()) continue;
    std::ranges::transform(shape, own, shape.begin(), Firmer);
  }
  return shape;
}

}  // namespace

ValueOr Concatenate(ArrayBuilder& b, absl::Span<const ValueId> parts,
                    int64_t axis) {
  if (parts.empty()) return Refuse("there is nothing to join");
  const Type first = b.type(parts[0]);
  if (first.rank() == 0) {
    return Refuse("cannot join scalars end to end; stack them");
  }
  YOLK_ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, first));
  Shape shape = FirmestShape(b, parts);
  std::vector<ValueId> conformed(parts.begin(), parts.end());
  for (ValueId& part : conformed) {
    const Type own = b.type(part);
    if (own.rank() == first.rank()) shape[axis] = own.shape[axis];
    if (own.shape == shape) continue;
    YOLK_ASSIGN_OR_RETURN(
        part,
        Conform(b, part, shape,
                Refuse("cannot join ", ToString(first), " and ", ToString(own),
                       " along axis ", axis, ": their other axes differ")));
  }
  return JoinAll(b, conformed, axis);
}

ValueOr Stack(ArrayBuilder& b, absl::Span<const ValueId> parts, int64_t axis) {
  if (parts.empty()) return Refuse("there is nothing to stack");
  const Type first = b.type(parts[0]);
  if (axis < -first.rank() - 1 || axis > first.rank()) {
    return absl::NotFoundError(
        absl::StrCat("axis ", axis, " is out of range for a stack of ",
                     ToString(first), ", whose rank is ", first.rank() + 1));
  }
  if (axis < 0) axis += first.rank() + 1;
  const Shape shape = FirmestShape(b, parts);
  Shape layer = shape;
  layer.insert(layer.begin() + axis, 1);
  std::vector<ValueId> layers;
  for (ValueId part : parts) {
    if (b.shape(part) != shape) {
      YOLK_ASSIGN_OR_RETURN(
          part,
          Conform(b, part, shape,
                  Refuse("cannot stack ", ToString(first), " and ",
                         ToString(b.type(part)), ": their shapes differ")));
    }
    YOLK_ASSIGN_OR_RETURN(layers.emplace_back(), Reshape(b, part, layer));
  }
  return JoinAll(b, layers, axis);
}

ValueOr Pad(ArrayBuilder& b, ValueId x, const Shape& before, const Shape& after,
            ValueId value) {
  const auto by_axis = [&](const Shape& widths) {
    return widths.size() == 1 ? Shape(b.rank(x), widths[0]) : widths;
  };
  YOLK_ASSIGN_OR_RETURN(
      const ValueId padded,
      b.Add(ir::Pad{by_axis(before), by_axis(after)}, {x, value}));
  return b.shape(padded) == b.shape(x) ? x : padded;
}

}  // namespace yolk::ir::numpy
