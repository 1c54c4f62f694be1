#include "ir/numpy/selection.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

template <typename... Pieces>
absl::Status IndexError(const Pieces&... pieces) {
  return absl::OutOfRangeError(absl::StrCat(pieces...));
}

// Turns `start:stop:step` into a start and a count, along an axis of `length`.
//
// A backward range is a forward one along the reversed axis. There the start
// needs clamping only from below and the stop only from above, since a range
// that is empty may lie anywhere. So `x[1:]` and `x[:-1]` both have the length
// max(n - 1, 0), which is one symbol.
class RangeResolver {
 public:
  RangeResolver(ArrayBuilder& b, Extent length, int64_t step)
      : b_(b), length_(length), step_(step) {}

  absl::StatusOr<std::pair<Extent, Extent>> Resolve(const Range& range) {
    Extent start = 0, stop = length_;
    if (range.start) {
      YOLK_ASSIGN_OR_RETURN(start, Place(*range.start, /*is_start=*/true));
    }
    if (range.stop) {
      YOLK_ASSIGN_OR_RETURN(stop, Place(*range.stop, /*is_start=*/false));
    }
    YOLK_ASSIGN_OR_RETURN(const Extent count,
                          RangeLength(b_, start, stop, std::abs(step_)));
    return std::pair(Mirrored(start), count);
  }

 private:
  Extent Mirrored(Extent place) const {
    return step_ > 0 ? place : length_ - 1 - place;
  }

  // How far along the direction of the range `bound` lies.
  ExtentOr Place(const Range::Bound& bound, bool is_start) {
    const auto* array = std::get_if<IndexArray>(&bound);
    std::optional<Extent> written =
        array ? AsExtent(b_, array->value) : std::get<Extent>(bound);
    if (!written) return PlaceInCall(array->value, is_start);
    if (written->is_constant()) {
      written =
          std::clamp(written->constant(), -kMaxElements - 1, kMaxElements);
    }
    const auto from_front = Decide(b_, Relation::kAtMost, 0, *written);
    if (!from_front) return PlaceInCall(ValueOf(b_, *written), is_start);
    const Extent place = Mirrored(*from_front ? *written : *written + length_);
    return is_start ? Maximum(b_, place, 0) : Minimum(b_, place, length_);
  }

  ExtentOr PlaceInCall(ValueId bound, bool is_start) {
    using enum Function;
    if (b_.rank(bound) != 0 || !IsInteger(b_.dtype(bound))) {
      return IndexError("the bound of a slice is an integer, not ",
                        ToString(b_.type(bound)));
    }
    const auto f = [&](Function function, auto... operands) {
      return b_.Emit(Elementwise{function}, {operands...});
    };
    bound = Cast(b_, bound, DType::kI64);
    const ValueId zero = ValueOf(b_, 0), length = ValueOf(b_, length_);
    const ValueId is_negative = f(kLess, bound, zero);
    ValueId place = f(kWhere, is_negative, f(kAdd, bound, length), bound);
    if (step_ < 0) {
      place = f(kMaximum, place, ValueOf(b_, -1));  // So as not to overflow.
      place = f(kSubtract, ValueOf(b_, length_ - 1), place);
    }
    // With nothing to go by, expect the middle third.
    return Define(b_, f(kMaximum, f(kMinimum, place, length), zero),
                  (is_start ? 1 : 2) * TypicalLength(length_) / 3);
  }

  ArrayBuilder& b_;
  Extent length_;
  int64_t step_;
};

// Takes the subscripts in order, each for the next axes of the array.
class Selector {
 public:
  Selector(ArrayBuilder& b, const Type& type) : b_(b), type_(type) {}

  absl::StatusOr<Selection> Select(Subscripts subscripts) && {
    int64_t indexed = 0;
    for (const Subscript& subscript : subscripts) indexed += Width(subscript);
    if (indexed > type_.rank()) {
      return IndexError("too many indices for ", ToString(type_), ": ", indexed,
                        ", where its rank is ", type_.rank());
    }
    unindexed_ = type_.rank() - indexed;
    for (const Subscript& subscript : subscripts) {
      ++place_;
      YOLK_RETURN_IF_ERROR(
          std::visit([&](const auto& which) { return Add(which); }, subscript));
    }
    while (axis() < type_.rank()) AddRange(0, 1, extent());
    selection_.slice = selection_.slice.Normalized();
    if (!arrays_.empty()) YOLK_RETURN_IF_ERROR(PlanLookup());
    YOLK_RETURN_IF_ERROR(CheckShape(selection_.shape));
    return std::move(selection_);
  }

 private:
  // The next axis of the array.
  int axis() const { return selection_.slice.shape.size(); }
  Extent extent() const { return type_.shape[axis()]; }

  // How many axes of the array `subscript` stands for.
  int Width(const Subscript& subscript) const {
    if (const auto* array = std::get_if<IndexArray>(&subscript)) {
      return b_.dtype(array->value) == DType::kBool ? b_.rank(array->value) : 1;
    }
    return std::holds_alternative<Extent>(subscript) ||
           std::holds_alternative<Range>(subscript);
  }

  void Cut(Extent start, int64_t step, Extent count) {
    selection_.slice.start.push_back(start);
    selection_.slice.step.push_back(step);
    selection_.slice.shape.push_back(count);
  }

  void AddRange(Extent start, int64_t step, Extent count) {
    ranged_axes_.push_back(axis());
    selection_.shape.push_back(count);
    Cut(start, step, count);
  }

  // Beside an array, an integer counts as one in placing the indices' axes.
  void NoteAdvanced() {
    if (last_advanced_ == 0) {
      axes_before_ = selection_.shape.size();
      ranges_before_ = ranged_axes_.size();
    } else if (place_ > last_advanced_ + 1) {
      axes_before_ = ranges_before_ = 0;
    }
    last_advanced_ = place_;
  }

  absl::Status OutOfRange(Extent index, int axis) const {
    return IndexError("index ", ToString(index), " is out of range for axis ",
                      axis, " of ", ToString(type_));
  }

  // Where `index` is along `axis`, or nullopt if only the call can tell.
  absl::StatusOr<std::optional<Extent>> Locate(Extent index, int axis) const {
    const Extent length = type_.shape[axis];
    const auto from_front = Decide(b_, Relation::kAtMost, 0, index);
    if (!from_front) return std::nullopt;
    const std::optional<bool> fits =
        *from_front ? Decide(b_, Relation::kAtMost, index, length - 1)
                    : Decide(b_, Relation::kAtMost, -length, index);
    if (!fits) return std::nullopt;
    if (*fits) return *from_front ? index : index + length;
    return OutOfRange(index, axis);
  }

  absl::Status Add(Extent index) {
    YOLK_ASSIGN_OR_RETURN(const std::optional<Extent> place,
                          Locate(index, axis()));
    if (place) {
      NoteAdvanced();
      Cut(*place, 1, 1);
    } else {
      AddArray(ValueOf(b_, index));
    }
    return absl::OkStatus();
  }

  absl::Status Add(const Range& range) {
    const int64_t step =
        std::clamp(range.step.value_or(1), -kMaxElements, kMaxElements);
    if (step == 0) {
      return Refuse("the step of a slice of ", ToString(type_), " cannot be 0");
    }
    YOLK_ASSIGN_OR_RETURN(const auto run,
                          RangeResolver(b_, extent(), step).Resolve(range));
    AddRange(run.first, step, run.second);
    return absl::OkStatus();
  }

  absl::Status Add(NewAxis) {
    selection_.shape.push_back(1);
    return absl::OkStatus();
  }

  absl::Status Add(Ellipsis) {
    if (std::exchange(has_ellipsis_, true)) {
      return IndexError("an index of ", ToString(type_),
                        " can have only one '...'");
    }
    for (int i = 0; i < unindexed_; ++i) AddRange(0, 1, extent());
    return absl::OkStatus();
  }

  absl::Status Add(const IndexArray& array) {
    const Type type = b_.type(array.value);
    if (type.dtype == DType::kBool) return AddMask(array.value);
    if (!IsInteger(type.dtype)) {
      return IndexError("the indices of ", ToString(type_),
                        " must be integers, not ", Name(type.dtype));
    }
    if (const auto index = AsExtent(b_, array.value)) return Add(*index);
    AddArray(Cast(b_, array.value, DType::kI64));
    return absl::OkStatus();
  }

  // With a `width` above 1, they are row-major positions among so many axes,
  // and are in range.
  void AddArray(ValueId indices, int width = 1) {
    NoteAdvanced();
    arrays_.push_back(indices);
    array_axes_.emplace_back();
    for (int i = 0; i < width; ++i) {
      array_axes_.back().push_back(axis());
      indexed_axes_.push_back(axis());
      Cut(0, 1, extent());
    }
  }

  // A mask stands for the positions of its true elements.
  absl::Status AddMask(ValueId mask) {
    const Shape shape = b_.shape(mask);
    absl::Status mismatch =
        IndexError("the mask ", ToString(b_.type(mask)), " does not match ",
                   ToString(type_), " from axis ", axis());
    if (shape.empty()) return mismatch;
    for (int next = axis(); const Extent length : shape) {
      YOLK_RETURN_IF_ERROR(
          Require(b_, Relation::kEqual, length, type_.shape[next++], mismatch));
    }
    const bool is_known = b_.Known(mask).has_value();
    if (!is_known && b_.sizes() == nullptr) {
      return Refuse("the shape of what a mask selects from ", ToString(type_),
                    " would depend on the data; use 'where'");
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<ValueId> positions,
                          Nonzero(b_, is_known ? mask : Flatten(b_, mask)));
    for (const ValueId indices : positions)
      AddArray(indices, is_known ? 1 : std::ssize(shape));
    return absl::OkStatus();
  }

  // Checks the indices that are known. Returns whether all are sure to be in
  // range, and to count from the front.
  absl::StatusOr<bool> CheckKnown(ValueId indices, int axis) {
    if (const auto* range = b_.node(indices).As<ir::Arange>()) {
      const std::optional<bool> fits =
          Decide(b_, Relation::kAtMost, range->count, type_.shape[axis]);
      if (fits == false) return OutOfRange(range->count - 1, axis);
      return fits.has_value();
    }
    const std::optional<Tensor> known = b_.Known(indices);
    if (!known) return false;
    // An error names the first that is out of range. Of a length with symbols,
    // only the extremes are asked, since each answer may cost a guard.
    int64_t least = 0, most = 0;
    for (int64_t i = 0; i < known->size(); ++i) {
      const int64_t index = known->GetInteger(i);
      least = std::min(least, index);
      most = std::max(most, index);
      if (type_.shape[axis].is_constant())
        YOLK_RETURN_IF_ERROR(Locate(index, axis).status());
    }
    if (least < 0) return false;
    YOLK_ASSIGN_OR_RETURN(const auto place, Locate(most, axis));
    return place.has_value();
  }

  // The row-major positions, among the indexed axes, that the arrays name.
  ValueOr MergeIndices(const Shape& shape) {
    if (IsEmpty(shape)) {
      return BroadcastTo(b_, b_.Scalar(DType::kI64, 0), shape);
    }
    std::optional<ValueId> merged;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      const Dims& axes = array_axes_[i];
      ValueId indices = arrays_[i];
      YOLK_ASSIGN_OR_RETURN(
          const bool is_plain,
          axes.size() > 1 ? true : CheckKnown(indices, axes[0]));
      if (arrays_.size() > 1 && !is_plain) {
        indices = b_.Emit(WrapIndices{type_.shape, axes[0]}, {indices});
      }
      if (merged) {
        const ValueId width =
            ValueOf(b_, NumElements(Gather(type_.shape, axes)));
        YOLK_ASSIGN_OR_RETURN(const ValueId rows,
                              Map(b_, Function::kMultiply, {*merged, width}));
        YOLK_ASSIGN_OR_RETURN(indices,
                              Map(b_, Function::kAdd, {rows, indices}));
      }
      merged = indices;
    }
    return *merged;
  }

  absl::Status PlanLookup() {
    const absl::StatusOr<Shape> common = CommonShape(b_, "[...]", arrays_);
    if (!common.ok()) return IndexError(common.status().message());
    YOLK_RETURN_IF_ERROR(CheckShape(*common));
    Lookup& lookup = selection_.lookup.emplace();
    YOLK_ASSIGN_OR_RETURN(lookup.indices, MergeIndices(*common));

    // The indexed axes gather where the first of them stands.
    const Shape& sliced = selection_.slice.shape;
    const Dims kept = Sorted(Concat(ranged_axes_, indexed_axes_));
    lookup.split = Gather(sliced, kept);
    lookup.axis = IndexOf(kept, indexed_axes_[0]);
    lookup.gathering =
        Positions(kept, Inserted(ranged_axes_, lookup.axis, indexed_axes_));
    const Shape ranges = Gather(sliced, ranged_axes_);
    lookup.merged = Inserted(ranges, lookup.axis,
                             {NumElements(Gather(sliced, indexed_axes_))});
    lookup.found = Inserted(ranges, lookup.axis, *common);

    Dims index_axes = Iota(common->size());
    for (int64_t& axis : index_axes) axis += lookup.axis;
    lookup.placing = Inserted(Complement(index_axes, lookup.found.size()),
                              ranges_before_, index_axes);
    selection_.shape = Inserted(selection_.shape, axes_before_, *common);
    return absl::OkStatus();
  }

  template <typename List>
  static List Inserted(List outer, int place, const List& inner) {
    outer.insert(outer.begin() + place, inner.begin(), inner.end());
    return outer;
  }

  ArrayBuilder& b_;
  const Type& type_;
  Selection selection_;
  int unindexed_ = 0;  // The axes that `...` stands for.
  bool has_ellipsis_ = false;

  Dims ranged_axes_;
  Dims indexed_axes_;
  ValueIds arrays_;
  std::vector<Dims> array_axes_;  // By array, its part of `indexed_axes_`.

  // The indices' axes stand where the arrays do if those are neighbours, and
  // otherwise first. Subscripts are counted from 1.
  int place_ = 0;
  int last_advanced_ = 0;
  int axes_before_ = 0;    // In the result.
  int ranges_before_ = 0;  // The same, less the new axes.
};

}  // namespace

absl::StatusOr<Selection> Select(ArrayBuilder& b, const Type& type,
                                 Subscripts subscripts) {
  return Selector(b, type).Select(subscripts);
}

}  // namespace yolk::ir::numpy
