#include "ir/spelling/subscripts.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"

namespace yolk::ir::spelling {
namespace {

// A place in the last third of an axis is counted from the end.
std::string Place(int64_t index, int64_t extent) {
  return absl::StrCat(2 * (extent - index) <= index ? index - extent : index);
}

std::string Range(int64_t start, int64_t step, int64_t count, int64_t extent) {
  if (count == 0) return extent == 0 ? ":" : ":0";
  const int64_t last = start + (count - 1) * step;
  const bool from_edge = start == (step > 0 ? 0 : extent - 1);
  const bool to_edge = last + step < 0 || last + step >= extent;
  return absl::StrCat(from_edge ? "" : Place(start, extent), ":",
                      to_edge ? "" : Place(last + (step > 0 ? 1 : -1), extent),
                      step == 1 ? "" : absl::StrCat(":", step));
}

}  // namespace

std::string Subscripts(const Slice& slice, const Dims& whole,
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
