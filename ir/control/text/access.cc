#include "ir/control/text/access.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"

namespace yolk::ir::text {
namespace {

using spelling::Infix;
using spelling::Phrase;

// `sum + factor * x`. An empty sum is zero.
Phrase Plus(const Phrase& sum, Phrase x, int64_t factor) {
  if (std::abs(factor) != 1)
    x = Infix({absl::StrCat(std::abs(factor))}, "*", x);
  if (sum.text.empty()) return factor < 0 ? spelling::Prefix("-", x) : x;
  return Infix(sum, factor < 0 ? "-" : "+", x);
}

ValueId Permuted(Builder& builder, ValueId x, const Dims& permutation) {
  return IsSorted(permutation) ? x : builder.Emit(Transpose{permutation}, {x});
}

ValueId Reshaped(Builder& builder, ValueId x, const Dims& shape) {
  return builder.type(x).shape == shape ? x : builder.Emit(Reshape{shape}, {x});
}

}  // namespace

Access::Access(const Window& window, const Dims& whole)
    : window_(window), whole_(whole) {
  const auto is_empty = [](const Shift& shift) { return shift.extent == 0; };
  if (NumElements(window.view.shape) == 0 ||
      std::ranges::any_of(window.shifts, is_empty)) {
    whole_ = {0};
    return;
  }
  std::optional<std::vector<Subscript>> split = Split(whole);
  is_flat_ = !split || std::ranges::any_of(*split, [](const Subscript& x) {
    return x.axes.size() > 1;
  });
  if (is_flat_) whole_ = {NumElements(whole)};
  subscripts_ = is_flat_ ? *Split(whole_) : *std::move(split);
}

std::optional<std::vector<Access::Subscript>> Access::Split(
    const Dims& shape) const {
  const View& view = window_.view;
  const Dims units = View::Dense(shape).strides;
  std::vector<Subscript> subscripts;
  Dims low;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    low.push_back(view.offset / units[axis] % shape[axis]);
    subscripts.push_back({.start = low.back()});
  }
  Dims high = low;
  const auto place = [&](auto movers, int source, int64_t stride,
                         int64_t count) {
    if (count == 1 || stride == 0) return true;
    int axis = 0;
    while (units[axis] > std::abs(stride)) ++axis;
    const int64_t step = stride / units[axis];
    (subscripts[axis].*movers).push_back({source, step});
    (step < 0 ? low : high)[axis] += step * (count - 1);
    return stride % units[axis] == 0 && low[axis] >= 0 &&
           high[axis] < shape[axis];
  };
  for (int i = 0; i < std::ssize(view.shape); ++i) {
    if (!place(&Subscript::axes, i, view.strides[i], view.shape[i]))
      return std::nullopt;
  }
  for (int i = 0; i < std::ssize(window_.shifts); ++i) {
    const Shift& shift = window_.shifts[i];
    if (!place(&Subscript::shifts, i, shift.stride, shift.extent))
      return std::nullopt;
  }
  return subscripts;
}

bool Access::IsPlainIndex(int shift) const {
  for (size_t axis = 0; axis < subscripts_.size(); ++axis) {
    const std::vector<Mover>& shifts = subscripts_[axis].shifts;
    if (shifts.size() == 1 && shifts[0].source == shift) {
      return shifts[0].step == 1 &&
             window_.shifts[shift].extent == whole_[axis];
    }
  }
  return false;
}

Phrase Access::Position(const Subscript& subscript,
                        absl::Span<const Phrase> indices, int64_t start) {
  Phrase sum;
  for (const auto& [shift, step] : subscript.shifts) {
    sum = Plus(sum, indices[shift], step);
  }
  return start == 0 && !sum.text.empty() ? sum
                                         : Plus(sum, {absl::StrCat(start)}, 1);
}

std::string Access::SpellSlice(int axis,
                               absl::Span<const Phrase> indices) const {
  const Subscript& subscript = subscripts_[axis];
  const auto [source, step] = subscript.axes[0];
  const int64_t reach = step * (window_.view.shape[source] - 1);
  const int64_t first = subscript.start + std::min<int64_t>(reach, 0);
  const int64_t stop = first + std::abs(reach) + 1;
  const bool moves = !subscript.shifts.empty();
  const auto bound = [&](int64_t at, bool is_edge) {
    return is_edge && !moves ? "" : Position(subscript, indices, at).text;
  };
  std::vector<std::string> parts = {bound(first, first == 0),
                                    bound(stop, stop == whole_[axis])};
  if (std::abs(step) > 1) parts.push_back(absl::StrCat(std::abs(step)));
  return absl::StrJoin(parts, moves ? " : " : ":");
}

std::string Access::Spell(absl::Span<const Phrase> indices,
                          absl::string_view arange) const {
  if (subscripts_.empty()) return "";
  if (is_flat_) {
    const Subscript& flat = subscripts_[0];
    Phrase sum = Position(flat, indices, flat.start);
    if (sum.text == "0" && !flat.axes.empty()) sum = {};
    size_t later = flat.axes.size();
    for (const auto& [axis, step] : flat.axes) {
      Phrase lane =
          spelling::Call(arange, {absl::StrCat(window_.view.shape[axis])});
      const std::vector<absl::string_view> units(--later, "None");
      if (later > 0) lane.text += "[:, " + absl::StrJoin(units, ", ") + "]";
      sum = Plus(sum, lane, step);
    }
    return "[" + sum.text + "]";
  }
  std::vector<std::string> items;
  for (int axis = 0; axis < std::ssize(subscripts_); ++axis) {
    const Subscript& subscript = subscripts_[axis];
    items.push_back(subscript.axes.empty()
                        ? Position(subscript, indices, subscript.start).text
                        : SpellSlice(axis, indices));
  }
  while (items.size() > 1 && items.back() == ":") items.pop_back();
  return "[" + absl::StrJoin(items, ", ") + "]";
}

Dims Access::WindowAxes() const {
  Dims axes;
  for (const Subscript& subscript : subscripts_) {
    for (const Mover& axis : subscript.axes) axes.push_back(axis.source);
  }
  return axes;
}

Dims Access::PickedShape() const {
  return Gather(window_.view.shape, WindowAxes());
}

ValueId Access::Reversed(Builder& builder, ValueId picked) const {
  Slice slice = {.shape = PickedShape()};
  for (const int64_t axis : WindowAxes()) {
    const bool descends = !is_flat_ && window_.view.strides[axis] < 0;
    slice.start.push_back(descends ? window_.view.shape[axis] - 1 : 0);
    slice.step.push_back(descends ? -1 : 1);
  }
  return Contains(slice.step, -1) ? builder.Emit(slice, {picked}) : picked;
}

ValueId Access::ToWindow(Builder& builder, ValueId picked) const {
  const Dims axes = WindowAxes();
  const Dims& shape = window_.view.shape;
  const ValueId x = Permuted(builder, Reversed(builder, picked), ArgSort(axes));
  return builder.type(x).elements() == NumElements(shape)
             ? Reshaped(builder, x, shape)
             : builder.Emit(Broadcast{shape, Sorted(axes)}, {x});
}

ValueId Access::ToPicked(Builder& builder, ValueId elements) const {
  const Dims axes = WindowAxes();
  const ValueId x =
      Reshaped(builder, elements, Gather(window_.view.shape, Sorted(axes)));
  return Reversed(builder, Permuted(builder, x, Inverse(ArgSort(axes))));
}

}  // namespace yolk::ir::text
