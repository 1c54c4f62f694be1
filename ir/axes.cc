#include "ir/axes.h"

#include <functional>
#include <numeric>
#include <utility>

namespace yolk::ir {

Dims Iota(int64_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims Gather(const Dims& values, const Dims& indices) {
  Dims gathered;
  for (const int64_t index : indices) gathered.push_back(values[index]);
  return gathered;
}

Dims Complement(const Dims& axes, int64_t rank) {
  Dims others;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!Contains(axes, axis)) others.push_back(axis);
  }
  return others;
}

Dims Inverse(const Dims& permutation) {
  Dims inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Dims ArgSort(const Dims& values) {
  Dims order = Iota(values.size());
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return std::pair(values[a], a) < std::pair(values[b], b);
  });
  return order;
}

Dims Sorted(Dims values) {
  std::sort(values.begin(), values.end());
  return values;
}

Dims Concat(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Dims Union(const Dims& a, const Dims& b) { return Concat(a, Difference(b, a)); }

Dims Intersection(const Dims& a, const Dims& b) {
  Dims both;
  for (const int64_t value : a) {
    if (Contains(b, value)) both.push_back(value);
  }
  return both;
}

Dims Difference(const Dims& a, const Dims& b) {
  Dims only;
  for (const int64_t value : a) {
    if (!Contains(b, value)) only.push_back(value);
  }
  return only;
}

Dims Positions(const Dims& values, const Dims& wanted) {
  Dims positions;
  for (const int64_t value : wanted)
    positions.push_back(IndexOf(values, value));
  return positions;
}

bool AscendsBelow(const Dims& axes, int64_t rank) {
  return axes.empty() ||
         (axes.front() >= 0 && axes.back() < rank &&
          std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end());
}

}  // namespace yolk::ir
