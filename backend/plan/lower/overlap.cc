#include "backend/plan/lower/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ir/axes.h"

namespace yolk::plan {
namespace {

// A range that has each position of `view`, less some multiple of `modulus`. It
// starts below `modulus`.
std::pair<int64_t, int64_t> Residues(ir::View view, int64_t modulus) {
  for (int64_t& stride : view.strides) {
    if (stride % modulus == 0) stride = 0;
  }
  const int64_t low = view.Lowest() % modulus;
  return {low, low + view.Highest() - view.Lowest()};
}

}  // namespace

bool AreDisjoint(const ir::View& a, const ir::View& b) {
  if (a.Highest() < b.Lowest() || b.Highest() < a.Lowest()) return true;
  // Two columns, say, are apart within each row.
  return std::ranges::any_of(
      ir::Concat(a.strides, b.strides), [&](int64_t stride) {
        const int64_t modulus = std::abs(stride);
        if (modulus < 2) return false;
        const auto [a_low, a_high] = Residues(a, modulus);
        const auto [b_low, b_high] = Residues(b, modulus);
        return a_high < modulus && b_high < modulus &&
               (a_high < b_low || b_high < a_low);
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
                                                   const Dims& shape) {
  ir::View rest = ir::View::Dense(shape);
  if (window.strides != rest.strides) return std::nullopt;
  std::vector<ir::View> margins;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto add = [&](int64_t start, int64_t extent) {
      if (extent == 0) return;
      ir::View& margin = margins.emplace_back(rest);
      margin.offset += start * rest.strides[axis];
      margin.shape[axis] = extent;
    };
    const int64_t start = window.offset / rest.strides[axis] % shape[axis];
    const int64_t end = start + window.shape[axis];
    add(0, start);
    add(end, shape[axis] - end);
    rest.offset += start * rest.strides[axis];
    rest.shape[axis] = window.shape[axis];
  }
  return margins;
}

}  // namespace yolk::plan
