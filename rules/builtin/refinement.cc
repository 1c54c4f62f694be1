#include "rules/builtin/refinement.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::rules {

using ir::Dims;
using ir::Extent;
using ir::Shape;

bool Splits(const Shape& coarse, const Shape& fine) {
  const auto* next = fine.begin();
  for (Extent extent : coarse) {
    if (extent == 0) return false;
    while (extent != 1) {
      if (next == fine.end()) return false;
      const std::optional<Extent> rest = ExactQuotient(extent, *next++);
      if (!rest) return false;
      extent = *rest;
    }
  }
  return std::all_of(next, fine.end(), [](Extent e) { return e == 1; });
}

std::optional<Refinement> Refinement::Of(const Shape& shape, const Dims& axes,
                                         const Shape& other) {
  if (ir::IsEmpty(shape)) return std::nullopt;
  const std::optional<Shape> common =
      ir::CommonRefinement(ir::Gather(shape, axes), other);
  if (!common) return std::nullopt;

  absl::InlinedVector<Shape, 8> factors(shape.size());
  const auto* next = common->begin();
  for (const int64_t axis : axes) {
    for (Extent rest = shape[axis]; rest != 1;
         rest = *ExactQuotient(rest, *next++)) {
      factors[axis].push_back(*next);
    }
  }
  Refinement refinement;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (factors[axis].empty()) factors[axis] = {shape[axis]};
    for (const Extent factor : factors[axis]) {
      refinement.shape_.push_back(factor);
      refinement.coarse_axes_.push_back(axis);
    }
  }
  if (refinement.shape_.size() == shape.size()) return std::nullopt;
  return refinement;
}

Dims Refinement::Axes(const Dims& axes) const {
  Dims fine;
  for (const int64_t axis : axes) {
    for (size_t i = 0; i < coarse_axes_.size(); ++i) {
      if (coarse_axes_[i] == axis) fine.push_back(i);
    }
  }
  return fine;
}

Shape Refinement::Extents(const Dims& axes) const {
  return ir::Gather(shape_, Axes(axes));
}

}  // namespace yolk::rules
