#include "rules/builtin/refinement.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::rules {

using ir::Dims;

bool Splits(const Dims& coarse, const Dims& fine) {
  const auto* next = fine.begin();
  for (int64_t extent : coarse) {
    for (; extent > 1; extent /= *next++) {
      if (next == fine.end() || *next == 0 || extent % *next != 0) return false;
    }
    if (extent == 0) return false;
  }
  return std::all_of(next, fine.end(), [](int64_t e) { return e == 1; });
}

std::optional<Refinement> Refinement::Of(const Dims& shape, const Dims& axes,
                                         const Dims& other) {
  if (ir::Contains(shape, 0)) return std::nullopt;
  const std::optional<Dims> common =
      ir::CommonRefinement(ir::Gather(shape, axes), other);
  if (!common) return std::nullopt;

  absl::InlinedVector<Dims, 8> factors(shape.size());
  const auto* next = common->begin();
  for (const int64_t axis : axes) {
    for (int64_t rest = shape[axis]; rest > 1; rest /= *next++) {
      factors[axis].push_back(*next);
    }
  }
  Refinement refinement;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (factors[axis].empty()) factors[axis] = {shape[axis]};
    for (const int64_t factor : factors[axis]) {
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

Dims Refinement::Extents(const Dims& axes) const {
  return ir::Gather(shape_, Axes(axes));
}

}  // namespace yolk::rules
