#include "ir/spelling/subscripts.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"

namespace yolk::ir::spelling {
namespace {

// A place in the last third of an axis is counted from the end. So is one at a
// fixed distance from the end of an axis whose length is not fixed.
std::string Place(Extent index, Extent extent) {
  const Extent back = index - extent;
  const bool is_near_end = extent.is_constant() ? SurelyAtMost(-2 * back, index)
                                                : !index.is_constant();
  return ToString(
      back.is_constant() && SurelyLess(back, 0) && is_near_end ? back : index);
}

std::string Range(Extent start, int64_t step, Extent count, Extent extent) {
  if (count == 0) return extent == 0 ? ":" : ":0";
  const Extent next = start + count * step;
  // With no elements there is no last one to stop after.
  const Extent stop =
      MayBeEmpty({count}) ? next : next - step + (step > 0 ? 1 : -1);
  const bool from_edge = start == (step > 0 ? 0 : extent - 1);
  const bool to_edge =
      step > 0 ? SurelyAtMost(extent, next) : SurelyLess(next, 0);
  // Only counted from the end can a bound lie before the first element.
  const auto bound = [&](Extent index) {
    return step > 0 || SurelyAtMost(0, to_edge ? start : stop)
               ? Place(index, extent)
               : ToString(index - extent);
  };
  return absl::StrCat(from_edge ? "" : bound(start), ":",
                      to_edge ? "" : bound(stop),
                      step == 1 ? "" : absl::StrCat(":", step));
}

}  // namespace

std::string Subscripts(const Slice& slice, const Shape& whole,
                       const Dims& dropped) {
  const auto [start, step, shape] = slice.Normalized();
  std::vector<std::string> items;
  items.reserve(whole.size());
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    items.push_back(Contains(dropped, axis) ? Place(start[axis], whole[axis])
                                            : Range(start[axis], step[axis],
                                                    shape[axis], whole[axis]));
  }
  const auto first = std::ranges::find_if(
      items, [](const std::string& item) { return item != ":"; });
  if (first == items.end()) return "[...]";
  if (first - items.begin() > 1 && items.back() != ":") {
    return absl::StrCat("[..., ", absl::StrJoin(first, items.end(), ", "), "]");
  }
  while (items.back() == ":") items.pop_back();
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string Subscripts(int64_t axis, absl::string_view indices) {
  std::vector<absl::string_view> items(axis, ":");
  // A variable may have this name, which alone means a new axis.
  items.push_back(indices == "None" ? "(None)" : indices);
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

}  // namespace yolk::ir::spelling
