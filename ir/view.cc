#include "ir/view.h"

#include <algorithm>

#include "ir/axes.h"

namespace yolk::ir {

View View::Dense(const Dims& shape) {
  View view{shape, Dims(shape.size())};
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    view.strides[axis] = stride;
    stride *= shape[axis];
  }
  return view;
}

View Coalesce(const View& view) {
  View merged{.offset = view.offset};
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const int64_t extent = view.shape[axis];
    const int64_t stride = view.strides[axis];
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
  int64_t expected = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return offset == 0;
}

int64_t View::Lowest() const {
  int64_t position = offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position += std::min<int64_t>(strides[axis], 0) * (shape[axis] - 1);
  }
  return position;
}

int64_t View::Highest() const {
  int64_t position = offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position += std::max<int64_t>(strides[axis], 0) * (shape[axis] - 1);
  }
  return position;
}

View View::Transposed(const Dims& permutation) const {
  return {Gather(shape, permutation), Gather(strides, permutation), offset};
}

View View::Broadcast(const Dims& new_shape, const Dims& kept) const {
  View result{new_shape, Dims(new_shape.size(), 0), offset};
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    result.strides[kept[axis]] = strides[axis];
  }
  return result;
}

View View::Sliced(const Dims& start, const Dims& step,
                  const Dims& new_shape) const {
  View result{new_shape, strides, offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (new_shape[axis] > 0) result.offset += start[axis] * strides[axis];
    if (new_shape[axis] > 1) result.strides[axis] *= step[axis];
  }
  return result;
}

std::optional<View> View::Reshaped(const Dims& new_shape) const {
  if (NumElements(new_shape) == 0) return Dense(new_shape);
  // From the innermost axis out, each new axis takes a factor of one run.
  View runs = Coalesce(*this);
  View result{new_shape, Dims(new_shape.size(), 1), offset};
  for (int axis = new_shape.size() - 1; axis >= 0; --axis) {
    const int64_t extent = new_shape[axis];
    if (runs.shape.empty()) break;  // Only unit axes are left.
    if (runs.shape.back() % extent != 0) return std::nullopt;
    result.strides[axis] = runs.strides.back();
    runs.strides.back() *= extent;
    runs.shape.back() /= extent;
    if (runs.shape.back() == 1) {
      runs.shape.pop_back();
      runs.strides.pop_back();
    }
  }
  return result;
}

std::optional<Dims> CommonRefinement(const Dims& a, const Dims& b) {
  // An axis boundary is known by the product of the extents before it.
  Dims boundaries;
  for (const Dims* shape : {&a, &b}) {
    int64_t product = 1;
    for (const int64_t extent : *shape) boundaries.push_back(product *= extent);
  }
  Dims refined;
  int64_t previous = 1;
  for (const int64_t boundary : Sorted(std::move(boundaries))) {
    if (boundary % previous != 0) return std::nullopt;
    if (boundary != previous) refined.push_back(boundary / previous);
    previous = boundary;
  }
  return refined;
}

}  // namespace yolk::ir
