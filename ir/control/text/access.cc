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
using spelling::Spelled;

// `sum + factor * x`. An empty sum is zero.
Phrase Plus(const Phrase& sum, Phrase x, Extent factor) {
  const bool subtracts = factor.typical() < 0;
  if (subtracts) factor = -factor;
  if (factor != 1) x = Infix(Spelled(factor), "*", x);
  if (sum.text.empty()) return subtracts ? spelling::Prefix("-", x) : x;
  return Infix(sum, subtracts ? "-" : "+", x);
}

ValueId Permuted(Builder& builder, ValueId x, const Dims& permutation) {
  return IsSorted(permutation) ? x : builder.Emit(Transpose{permutation}, {x});
}

ValueId Reshaped(Builder& builder, ValueId x, const Shape& shape) {
  return builder.type(x).shape == shape ? x : builder.Emit(Reshape{shape}, {x});
}

}  // namespace

Access::Access(const Window& window, const Shape& whole, const Bounds& bounds)
    : window_(window), whole_(whole) {
  const auto is_empty = [](const Shift& shift) { return shift.extent == 0; };
  if (IsEmpty(window.view.shape) || IsEmpty(whole) ||
      std::ranges::any_of(window.shifts, is_empty)) {
    whole_ = {0};
    return;
  }
  std::optional<std::vector<Subscript>> split = Split(bounds);
  is_flat_ = !split;
  if (is_flat_) whole_ = {NumElements(whole)};
  subscripts_ = is_flat_ ? std::vector{Flat()} : *std::move(split);
}

Access::Subscript Access::Flat() const {
  Subscript flat = {.start = window_.view.offset};
  const auto& [shape, strides, offset] = window_.view;
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (shape[i] != 1 && strides[i] != 0) flat.axes.push_back({i, strides[i]});
  }
  for (int i = 0; i < std::ssize(window_.shifts); ++i) {
    const Shift& shift = window_.shifts[i];
    if (shift.extent != 1 && shift.stride != 0)
      flat.shifts.push_back({i, shift.stride});
  }
  return flat;
}

std::optional<std::vector<Access::Subscript>> Access::Split(
    const Bounds& bounds) const {
  const Shape units = View::Dense(whole_).strides;
  std::vector<Subscript> subscripts;
  Shape low;
  Extent offset = window_.view.offset;
  for (const Extent unit : units) {
    Division division = Divide(offset, unit);
    if (SurelyLess(division.remainder, 0)) {
      division = {division.quotient - 1, division.remainder + unit};
    }
    low.push_back(division.quotient);
    subscripts.push_back({.start = division.quotient});
    offset = division.remainder;
  }
  Shape high = low;
  // A stride belongs to the first axis of whose unit it is a multiple.
  const auto place = [&](auto movers, const Mover& mover, Extent count) {
    for (size_t axis = 0; axis < units.size(); ++axis) {
      const std::optional<Extent> step = ExactQuotient(mover.step, units[axis]);
      if (!step) continue;
      (subscripts[axis].*movers).push_back({mover.source, *step});
      (step->typical() < 0 ? low : high)[axis] += *step * (count - 1);
      return step->is_constant() && subscripts[axis].axes.size() <= 1;
    }
    return false;
  };
  const Subscript flat = Flat();
  for (const Mover& axis : flat.axes) {
    if (!place(&Subscript::axes, axis, window_.view.shape[axis.source]))
      return std::nullopt;
  }
  for (const Mover& shift : flat.shifts) {
    if (!place(&Subscript::shifts, shift, window_.shifts[shift.source].extent))
      return std::nullopt;
  }
  // The window is inside the array, so the first axis fits if the others do.
  for (size_t axis = 1; axis < units.size(); ++axis) {
    if (!bounds.AtMost(0, low[axis], window_.view.shape) ||
        !bounds.AtMost(high[axis] + 1, whole_[axis], window_.view.shape))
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
                        absl::Span<const Phrase> indices, Extent start) {
  Phrase sum;
  for (const auto& [shift, step] : subscript.shifts) {
    sum = Plus(sum, indices[shift], step);
  }
  return start == 0 && !sum.text.empty() ? sum : Plus(sum, Spelled(start), 1);
}

std::string Access::SpellSlice(int axis,
                               absl::Span<const Phrase> indices) const {
  const Subscript& subscript = subscripts_[axis];
  const Extent count = window_.view.shape[subscript.axes[0].source];
  const int64_t step = subscript.axes[0].step.constant();
  const int64_t stride = std::abs(step);
  const Extent first =
      subscript.start + std::min<int64_t>(step, 0) * (count - 1);
  // With no elements there is no last one to stop after.
  const Extent stop =
      first + (MayBeEmpty({count}) ? stride * count : stride * (count - 1) + 1);
  const bool moves = !subscript.shifts.empty();
  const auto bound = [&](Extent at, bool is_edge) {
    return is_edge && !moves ? "" : Position(subscript, indices, at).text;
  };
  std::vector<std::string> parts = {bound(first, first == 0),
                                    bound(stop, stop == whole_[axis])};
  if (stride > 1) parts.push_back(absl::StrCat(stride));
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
      Phrase lane = spelling::Call(arange, Spelled(window_.view.shape[axis]));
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

Shape Access::PickedShape() const {
  return Gather(window_.view.shape, WindowAxes());
}

bool Access::PicksFixedPart() const {
  for (size_t axis = 0; !is_flat_ && axis < subscripts_.size(); ++axis) {
    for (const Mover& mover : subscripts_[axis].axes) {
      if (window_.view.shape[mover.source].is_constant() &&
          !whole_[axis].is_constant()) {
        return true;
      }
    }
  }
  return false;
}

ValueId Access::Reversed(Builder& builder, ValueId picked) const {
  Slice slice = {.shape = PickedShape()};
  for (const int64_t axis : WindowAxes()) {
    const bool descends = !is_flat_ && window_.view.strides[axis].typical() < 0;
    slice.start.push_back(descends ? window_.view.shape[axis] - 1 : 0);
    slice.step.push_back(descends ? -1 : 1);
  }
  return Contains(slice.step, -1) ? builder.Emit(slice, {picked}) : picked;
}

ValueId Access::ToWindow(Builder& builder, ValueId picked) const {
  const Dims axes = WindowAxes();
  const Shape& shape = window_.view.shape;
  const ValueId x = Permuted(builder, Reversed(builder, picked), ArgSort(axes));
  return NumElements(builder.type(x).shape) == NumElements(shape)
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
