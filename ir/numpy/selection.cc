#include "ir/numpy/selection.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/layout.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

template <typename... Pieces>
absl::Status IndexError(const Pieces&... pieces) {
  return absl::OutOfRangeError(absl::StrCat(pieces...));
}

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
  int64_t extent() const { return type_.shape[axis()]; }

  // How many axes of the array `subscript` stands for.
  int Width(const Subscript& subscript) const {
    if (const auto* array = std::get_if<IndexArray>(&subscript)) {
      return b_.dtype(array->value) == DType::kBool ? b_.rank(array->value) : 1;
    }
    return std::holds_alternative<int64_t>(subscript) ||
           std::holds_alternative<Range>(subscript);
  }

  void Cut(int64_t start, int64_t step, int64_t count) {
    selection_.slice.start.push_back(start);
    selection_.slice.step.push_back(step);
    selection_.slice.shape.push_back(count);
  }

  void AddRange(int64_t start, int64_t step, int64_t count) {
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

  absl::Status CheckIndex(int64_t index, int axis) const {
    if (index >= -type_.shape[axis] && index < type_.shape[axis]) {
      return absl::OkStatus();
    }
    return IndexError("index ", index, " is out of range for axis ", axis,
                      " of ", ToString(type_));
  }

  absl::Status Add(int64_t index) {
    YOLK_RETURN_IF_ERROR(CheckIndex(index, axis()));
    NoteAdvanced();
    Cut(index < 0 ? index + extent() : index, 1, 1);
    return absl::OkStatus();
  }

  absl::Status Add(const Range& range) {
    const int64_t step =
        std::clamp(range.step.value_or(1), -kMaxElements, kMaxElements);
    if (step == 0) {
      return Refuse("the step of a slice of ", ToString(type_), " cannot be 0");
    }
    // A backward range runs from the last element to just before the first.
    const int64_t least = step > 0 ? 0 : -1;
    const int64_t most = least + extent();
    const auto place = [&](std::optional<int64_t> bound, int64_t otherwise) {
      if (!bound) return otherwise;
      return std::clamp(*bound < 0 ? *bound + extent() : *bound, least, most);
    };
    const int64_t start = place(range.start, step > 0 ? least : most);
    const int64_t stop = place(range.stop, step > 0 ? most : least);
    const int64_t count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
    AddRange(start, step, std::max<int64_t>(count, 0));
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
    if (type.rank() == 0) {
      if (const auto known = b_.Known(array.value)) {
        return Add(known->GetInteger(0));
      }
    }
    AddArray(Cast(b_, array.value, DType::kI64));
    return absl::OkStatus();
  }

  void AddArray(ValueId indices) {
    NoteAdvanced();
    arrays_.push_back(indices);
    indexed_axes_.push_back(axis());
    Cut(0, 1, extent());
  }

  // A mask stands for the positions of its true elements along each axis.
  absl::Status AddMask(ValueId value) {
    const Dims shape = b_.shape(value);
    if (shape.empty() ||
        !std::equal(shape.begin(), shape.end(), type_.shape.begin() + axis())) {
      return IndexError("the mask ", ToString(b_.type(value)),
                        " does not match ", ToString(type_), " from axis ",
                        axis());
    }
    const std::optional<Tensor> mask = b_.Known(value);
    if (!mask) {
      return Refuse("the shape of what a mask selects from ", ToString(type_),
                    " would depend on the data; use 'where'");
    }
    for (const int64_t stride : View::Dense(shape).strides) {
      std::vector<int64_t> positions;
      for (int64_t i = 0; i < mask->size(); ++i) {
        if (mask->GetInteger(i)) positions.push_back(i / stride % extent());
      }
      AddArray(b_.Constant(Tensor::OfIntegers(
          {DType::kI64, {std::ssize(positions)}}, positions)));
    }
    return absl::OkStatus();
  }

  // Checks the indices that are known. Returns whether none can be negative.
  absl::StatusOr<bool> CheckKnown(ValueId indices, int axis) {
    if (const auto* range = b_.node(indices).As<ir::Arange>()) {
      YOLK_RETURN_IF_ERROR(CheckIndex(range->count - 1, axis));
      return true;
    }
    const std::optional<Tensor> known = b_.Known(indices);
    bool from_front = known.has_value();
    for (int64_t i = 0; known && i < known->size(); ++i) {
      YOLK_RETURN_IF_ERROR(CheckIndex(known->GetInteger(i), axis));
      from_front &= known->GetInteger(i) >= 0;
    }
    return from_front;
  }

  // The row-major positions, among the indexed axes, that the arrays name.
  ValueOr MergeIndices(const Dims& shape) {
    if (NumElements(shape) == 0) {
      return BroadcastTo(b_, b_.Scalar(DType::kI64, 0), shape);
    }
    std::optional<ValueId> merged;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      const int64_t axis = indexed_axes_[i];
      ValueId indices = arrays_[i];
      YOLK_ASSIGN_OR_RETURN(const bool is_plain, CheckKnown(indices, axis));
      if (arrays_.size() > 1 && !is_plain) {
        indices = b_.Emit(WrapIndices{type_.shape, axis}, {indices});
      }
      if (merged) {
        const ValueId width = b_.Scalar(DType::kI64, type_.shape[axis]);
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
    const absl::StatusOr<Dims> common = CommonShape(b_, "[...]", arrays_);
    if (!common.ok()) return IndexError(common.status().message());
    YOLK_RETURN_IF_ERROR(CheckShape(*common));
    Lookup& lookup = selection_.lookup.emplace();
    YOLK_ASSIGN_OR_RETURN(lookup.indices, MergeIndices(*common));

    // The indexed axes gather where the first of them stands.
    const Dims& sliced = selection_.slice.shape;
    const Dims kept = Sorted(Concat(ranged_axes_, indexed_axes_));
    lookup.split = Gather(sliced, kept);
    lookup.axis = IndexOf(kept, indexed_axes_[0]);
    lookup.gathering =
        Positions(kept, Inserted(ranged_axes_, lookup.axis, indexed_axes_));
    const Dims ranges = Gather(sliced, ranged_axes_);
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

  static Dims Inserted(Dims outer, int place, const Dims& inner) {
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
  ValueIds arrays_;  // One for each of `indexed_axes_`.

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
