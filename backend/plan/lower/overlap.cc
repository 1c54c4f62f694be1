#include "backend/plan/lower/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ir/axes.h"

namespace yolk::plan {
namespace {

// A range that has each position of `view`, less some multiple of `modulus`.
std::pair<Extent, Extent> Residues(ir::View view, Extent modulus) {
  for (Extent& stride : view.strides) {
    if (IsMultiple(stride, modulus)) stride = 0;
  }
  const Extent low = ir::Divide(view.Lowest(), modulus).remainder;
  return {low, low + view.Highest() - view.Lowest()};
}

}  // namespace

bool AreDisjoint(const ir::View& a, const ir::View& b) {
  if (SurelyLess(a.Highest(), b.Lowest()) ||
      SurelyLess(b.Highest(), a.Lowest())) {
    return true;
  }
  // Two columns, say, are apart within each row.
  return std::ranges::any_of(
      ir::Concat(a.strides, b.strides), [&](Extent stride) {
        const Extent modulus = stride.typical() < 0 ? -stride : stride;
        if (modulus == 0 || modulus == 1) return false;
        const auto precedes = [&](const auto& first, const auto& second) {
          return SurelyAtMost(0, first.first) &&
                 SurelyLess(first.second, second.first) &&
                 SurelyLess(second.second, modulus);
        };
        const auto of_a = Residues(a, modulus), of_b = Residues(b, modulus);
        return precedes(of_a, of_b) || precedes(of_b, of_a);
      });
}

bool MayReadOverwritten(const Kernel& kernel, const ir::View& window) {
  const Access& store = kernel.store();
  return std::any_of(kernel.accesses.begin() + 1, kernel.accesses.end(),
                     [&](const Access& load) {
                       // A point loads before it stores, unless a fold leaves
                       // partial results.
                       if (load.buffer != store.buffer ||
                           (load.LiesLike(store) && kernel.fold == kNone))
                         return false;
                       return load.indexed() ||
                              !AreDisjoint(
                                  {kernel.extents, load.strides, load.offset},
                                  window);
                     });
}

std::optional<std::vector<ir::View>> MarginsAround(const ir::View& window,
                                                   const Shape& shape) {
  ir::View rest = ir::View::Dense(shape);
  if (window.strides != rest.strides) return std::nullopt;
  Extent offset = window.offset;
  std::vector<ir::View> margins;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto add = [&](Extent start, Extent extent) {
      if (extent == 0) return;
      ir::View& margin = margins.emplace_back(rest);
      margin.offset += start * rest.strides[axis];
      margin.shape[axis] = extent;
    };
    const auto [start, within] = ir::Divide(offset, rest.strides[axis]);
    const Extent end = start + window.shape[axis];
    if (!SurelyAtMost(0, start) || !SurelyAtMost(end, shape[axis]))
      return std::nullopt;
    offset = within;
    add(0, start);
    add(end, shape[axis] - end);
    rest.offset += start * rest.strides[axis];
    rest.shape[axis] = window.shape[axis];
  }
  return margins;
}

}  // namespace yolk::plan
