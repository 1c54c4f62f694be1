#include "ir/view.h"

#include "ir/axes.h"

namespace yolk::ir {
namespace {

bool GoesBackward(Extent stride) {
  if (SurelyAtMost(0, stride)) return false;
  return SurelyAtMost(stride, 0) || stride.typical() < 0;
}

}  // namespace

View View::Dense(const Shape& shape) {
  View view{shape, Shape(shape.size())};
  Extent stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    view.strides[axis] = stride;
    stride *= shape[axis];
  }
  return view;
}

View Coalesce(const View& view) {
  View merged{.offset = view.offset};
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Extent extent = view.shape[axis];
    const Extent stride = view.strides[axis];
    if (extent == 1) continue;
    if (!merged.shape.empty() && merged.strides.back() == extent * stride) {
      merged.shape.back() *= extent;
      merged.strides.back() = stride;
    } else {
      merged.shape.push_back(extent);
      merged.strides.push_back(stride);
    }
  }
  return merged;
}

bool View::IsDense() const {
  Extent expected = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return offset == 0;
}

Extent View::Lowest() const {
  Extent position = offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (GoesBackward(strides[axis]))
      position += strides[axis] * (shape[axis] - 1);
  }
  return position;
}

Extent View::Highest() const {
  Extent position = offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!GoesBackward(strides[axis]))
      position += strides[axis] * (shape[axis] - 1);
  }
  return position;
}

View View::Transposed(const Dims& permutation) const {
  return {Gather(shape, permutation), Gather(strides, permutation), offset};
}

View View::Broadcast(const Shape& new_shape, const Dims& kept) const {
  View result{new_shape, Shape(new_shape.size(), 0), offset};
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    result.strides[kept[axis]] = strides[axis];
  }
  return result;
}

View View::Sliced(const Shape& start, const Dims& step,
                  const Shape& new_shape) const {
  View result{new_shape, strides, offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (new_shape[axis] == 0) continue;
    result.offset += start[axis] * strides[axis];
    if (new_shape[axis] != 1) result.strides[axis] *= step[axis];
  }
  return result;
}

std::optional<View> View::Reshaped(const Shape& new_shape) const {
  if (IsEmpty(new_shape)) return Dense(new_shape);
  // From the innermost axis out, each new axis takes a factor of one run.
  View runs = Coalesce(*this);
  View result{new_shape, Shape(new_shape.size(), 1), offset};
  for (int axis = new_shape.size() - 1; axis >= 0; --axis) {
    const Extent extent = new_shape[axis];
    if (runs.shape.empty()) break;  // Only unit axes are left.
    const std::optional<Extent> rest = ExactQuotient(runs.shape.back(), extent);
    if (!rest) return std::nullopt;
    result.strides[axis] = runs.strides.back();
    runs.strides.back() *= extent;
    runs.shape.back() = *rest;
    if (runs.shape.back() == 1) {
      runs.shape.pop_back();
      runs.strides.pop_back();
    }
  }
  return result;
}

std::optional<Shape> CommonRefinement(const Shape& a, const Shape& b) {
  // The next axis is whichever of the two divides what is left of the other.
  Shape refined;
  Extent left = 1, right = 1;
  for (size_t i = 0, j = 0;;) {
    while (left == 1 && i < a.size()) left = a[i++];
    while (right == 1 && j < b.size()) right = b[j++];
    if (left == 1 || right == 1) return refined;
    const Extent extent = ExactQuotient(right, left) ? left : right;
    const std::optional<Extent> rest = ExactQuotient(left, extent);
    if (!rest) return std::nullopt;
    refined.push_back(extent);
    left = *rest;
    right = *ExactQuotient(right, extent);
  }
}

}  // namespace yolk::ir
