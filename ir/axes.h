// Lists of axes and permutations.

#ifndef YOLK_IR_AXES_H_
#define YOLK_IR_AXES_H_

#include <algorithm>
#include <concepts>
#include <cstdint>

#include "ir/type.h"

namespace yolk::ir {

// {0, 1, ..., count - 1}.
Dims Iota(int64_t count);

// {values[indices[0]], values[indices[1]], ...}.
Dims Gather(const Dims& values, const Dims& indices);
template <std::same_as<Shape> Extents>
Shape Gather(const Extents& values, const Dims& indices) {
  Shape gathered;
  for (const int64_t index : indices) gathered.push_back(values[index]);
  return gathered;
}

// The axes of `rank` that are not in `axes`, ascending.
Dims Complement(const Dims& axes, int64_t rank);

// The permutation that undoes `permutation`.
Dims Inverse(const Dims& permutation);

// The permutation p for which Gather(values, p) ascends. Stable.
Dims ArgSort(const Dims& values);

Dims Sorted(Dims values);

Dims Concat(Dims front, const Dims& back);
template <std::same_as<Shape> Extents>
Shape Concat(Extents front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// These three keep the order of `a`, and then of `b`.
Dims Union(const Dims& a, const Dims& b);
Dims Intersection(const Dims& a, const Dims& b);
Dims Difference(const Dims& a, const Dims& b);

// Where each of `wanted` stands in `values`, which must have them all.
Dims Positions(const Dims& values, const Dims& wanted);

// The first position of `value`, or -1.
inline int IndexOf(const Dims& values, int64_t value) {
  const auto found = std::find(values.begin(), values.end(), value);
  return found == values.end() ? -1 : static_cast<int>(found - values.begin());
}

inline bool Contains(const Dims& values, int64_t value) {
  return IndexOf(values, value) >= 0;
}

inline bool IsSorted(const Dims& values) {
  return std::is_sorted(values.begin(), values.end());
}

// Whether `axes` are distinct axes of `rank`, in ascending order.
bool AscendsBelow(const Dims& axes, int64_t rank);

}  // namespace yolk::ir

#endif  // YOLK_IR_AXES_H_
