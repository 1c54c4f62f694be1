#include "frontend/subscripts.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/arguments.h"
#include "frontend/linear_form.h"
#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/selection.h"
#include "ir/view.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

namespace numpy = ir::numpy;
using ir::DType;
using ir::ValueId;

// `low : high : step`, or backward `high : low : step`, where only the call
// knows the bounds but `high - low` is `distance`.
struct MovingSlice {
  int place;    // Among the subscripts.
  int operand;  // Its start. Its stop is the next.
  TensorValue low;
  int64_t distance;
  int64_t step;

  // From `low` to the last element, where `high` may lie further on.
  int64_t reach() const {
    return step > 0 ? (distance - 1) / step * step : distance;
  }
};

// Lowers in two steps: a window of the array, then NumPy's indexing of that
// with the subscripts that are left. Either may have nothing to do.
class IndexLowering {
 public:
  IndexLowering(TensorBuilder& tensors, const IndexContext& context,
                const ast::Index& index, absl::Span<const TensorValue> operands,
                Position position)
      : tensors_(tensors),
        b_(tensors.arrays()),
        context_(context),
        index_(index),
        position_(position),
        type_(b_.type(operands[0].id)),
        role_("a bound of a slice of " + ToString(type_)),
        a_(tensors, index.method, operands) {
    a_.set_role(role_);
  }

  absl::StatusOr<TensorValue> Run() && {
    for (const ast::Subscript& subscript : index_.subscripts) {
      subscripts_.push_back(Lower(subscript));
    }
    ClampWhatCannotMove();
    YOLK_RETURN_IF_ERROR(a_.status());
    if (!type_.shape.is_constant() && index_.method.empty()) NoteUnits();
    return a_.Finish(index_.method.empty() ? Read() : Write());
  }

 private:
  numpy::ValueOr Read() {
    ValueId x = a_.Tensor(0);
    YOLK_ASSIGN_OR_RETURN(const std::optional<ir::Window> window, TakeWindow());
    if (window) x = Checked(context_.procedure.Read(x, *window), *window);
    return numpy::Index(b_, x, subscripts_);
  }

  numpy::ValueOr Write() {
    auto [x, values] = a_.ArrayAndValues(0, next_);
    YOLK_ASSIGN_OR_RETURN(const std::optional<ir::Window> window, TakeWindow());
    const ValueId old = window ? context_.procedure.Read(x, *window) : x;
    if (!b_.shape(values).is_constant() && !has_arrays_) {
      YOLK_ASSIGN_OR_RETURN(const numpy::Selection part,
                            numpy::Select(b_, b_.type(old), subscripts_));
      values = a_.Stretched(values, part.shape);
    }
    YOLK_ASSIGN_OR_RETURN(
        const ValueId changed,
        numpy::ApplyAt(b_, index_.combiner, old, subscripts_, values));
    if (!window) return changed;
    return Checked(context_.procedure.Write(x, *window, changed), *window);
  }

  // Tests the indices where they are written. A read that had to wait for its
  // first use would keep the old array alive past any write in between.
  ValueId Checked(ValueId access, const ir::Window& window) {
    if (!window.shifts.empty()) context_.paths.Require(access);
    return access;
  }

  // Takes what it needs of the operands.
  numpy::Subscript Lower(const ast::Subscript& subscript) {
    const auto bound = [&](int which) {
      return subscript.has_bound[which] ? a_.Bound(next_++) : std::nullopt;
    };
    switch (subscript.form) {
      case ast::Subscript::Form::kValue:
        return LowerValue();
      case ast::Subscript::Form::kRange:
        if (TakeMovingSlice(subscript)) return numpy::Range{};
        return numpy::Range{
            bound(0), bound(1),
            subscript.has_bound[2] ? Step(next_++) : std::nullopt};
      case ast::Subscript::Form::kEllipsis:
        return numpy::Ellipsis{};
      case ast::Subscript::Form::kNewAxis:
        return numpy::NewAxis{};
    }
    YOLK_UNREACHABLE();
  }

  numpy::IndexArray LowerValue() {
    const int operand = next_++;
    const ir::Type type = b_.type(a_[operand].id);
    const bool is_mask = type.dtype == DType::kBool && type.rank() > 0;
    const ValueId x = is_mask ? a_.Mask(operand) : a_.Indices(operand);
    has_arrays_ |= b_.rank(x) > 0 || !IsInteger(b_.dtype(x));
    return {x};
  }

  std::optional<int64_t> Step(int operand) {
    const std::string role = "the step of a slice of " + ToString(type_);
    a_.set_role(role);
    const std::optional<int64_t> step = a_.Step(operand);
    a_.set_role(role_);
    return step;
  }

  bool IsRunTimeScalar(int operand) {
    return b_.rank(a_[operand].id) == 0 && a_.IsRunTimeInteger(operand);
  }

  bool TakeMovingSlice(const ast::Subscript& subscript) {
    const auto [has_start, has_stop, has_step] = subscript.has_bound;
    if (!has_start || !has_stop || !IsRunTimeScalar(next_) ||
        !IsRunTimeScalar(next_ + 1)) {
      return false;
    }
    const int64_t step = has_step ? Step(next_ + 2).value_or(1) : 1;
    const TensorValue& low = a_[next_ + (step < 0)];
    const TensorValue& high = a_[next_ + (step >= 0)];
    LinearForm distance;
    ++distance.factors[high.id];
    --distance.factors[low.id];
    distance = Expand(b_, distance);
    if (step == 0 || !distance.factors.empty() || distance.constant <= 0) {
      return false;
    }
    slices_.push_back({static_cast<int>(subscripts_.size()), next_, low,
                       static_cast<int64_t>(distance.constant), step});
    next_ += 2 + has_step;
    return true;
  }

  // Whether a window may stand for it, and fail if it is not inside its axis.
  bool CanMove(const MovingSlice& slice, int axis) {
    if (!type_.shape[axis].is_constant()) return false;
    const int64_t extent = type_.shape[axis].constant();
    const int64_t places = extent - slice.reach();
    const Interval lows = IntervalOf(slice.low.id);
    const bool is_inside =
        (lows.least >= 0 && lows.greatest < places) ||
        (lows.least >= -extent && lows.greatest + slice.distance < 0);
    return places > 0 && type_.elements() > 0 && (is_inside || !lows.is_tight);
  }

  // Gives the other moving slices a length that depends on their place.
  void ClampWhatCannotMove() {
    if (slices_.empty()) return;
    const ir::Dims axes = Axes();
    if (axes.back() > type_.rank()) return;
    std::erase_if(slices_, [&](const MovingSlice& slice) {
      if (CanMove(slice, axes[slice.place])) return false;
      if (slice.distance == 1) unit_slices_.push_back(slice.place);
      subscripts_[slice.place] = numpy::Range{
          a_.Bound(slice.operand), a_.Bound(slice.operand + 1), slice.step};
      return true;
    });
  }

  // Whether it is as `:1`, `3:4` or `-1:` are.
  static bool HasFixedUnitLength(const numpy::Range& range) {
    const auto number = [](const std::optional<numpy::Range::Bound>& bound)
        -> std::optional<int64_t> {
      if (!bound) return 0;
      const auto* extent = std::get_if<ir::Extent>(&*bound);
      return extent ? std::optional(extent->constant()) : std::nullopt;
    };
    const std::optional<int64_t> start = number(range.start);
    return range.step.value_or(1) > 0 && start &&
           number(range.stop) == *start + 1;
  }

  // Lets the slices of one element broadcast, though their axes may be empty.
  void NoteUnits() {
    const ir::Dims axes = Axes();
    for (int i = 0; axes.back() <= type_.rank() && i < std::ssize(subscripts_);
         ++i) {
      const auto* range = std::get_if<numpy::Range>(&subscripts_[i]);
      if (range == nullptr ||
          !(HasFixedUnitLength(*range) || ir::Contains(unit_slices_, i)))
        continue;
      const auto part =
          numpy::Select(b_, {type_.dtype, {type_.shape[axes[i]]}}, {*range});
      if (part.ok() && !part->shape.is_constant())
        tensors_.NoteUnit(part->shape[0]);
    }
  }

  // Moves subscripts from `subscripts_` into a window, if one is called for.
  absl::StatusOr<std::optional<ir::Window>> TakeWindow() {
    const bool takes_all = !has_arrays_ && type_.elements() > 0;
    if (slices_.empty() && !(takes_all && context_.paths.is_conditional())) {
      return std::nullopt;
    }
    const ir::Dims axes = Axes();
    if (axes.back() > type_.rank()) return std::nullopt;  // Index will say so.

    ir::Window window;
    std::vector<numpy::Subscript> at_zero =
        takes_all ? subscripts_
                  : std::vector<numpy::Subscript>(type_.rank(), numpy::Range{});
    for (const MovingSlice& slice : slices_) {
      const int axis = axes[slice.place];
      YOLK_ASSIGN_OR_RETURN(window.shifts.emplace_back(), ShiftOf(slice, axis));
      at_zero[takes_all ? slice.place : axis] =
          slice.step > 0 ? numpy::Range{0, slice.distance, slice.step}
                         : numpy::Range{slice.distance, 0, slice.step};
    }
    ir::Type selected = type_;
    for (size_t i = 0; takes_all && i < at_zero.size(); ++i) {
      const auto* index = std::get_if<numpy::IndexArray>(&at_zero[i]);
      if (index == nullptr || IsKnownInRange(index->value, axes[i])) continue;
      window.shifts.push_back(
          ShiftBy(numpy::Cast(b_, index->value, DType::kI64), axes[i]));
      at_zero[i] = ir::Extent(0);
      selected.shape[axes[i]] = 1;  // The shift tests that it has an element.
    }
    YOLK_ASSIGN_OR_RETURN(const numpy::Selection selection,
                          numpy::Select(b_, selected, at_zero));
    const auto& [start, step, shape] = selection.slice;
    window.view = *ir::View::Dense(type_.shape)
                       .Sliced(start, step, shape)
                       .Reshaped(selection.shape);
    if (window.shifts.empty() && !GainsFromWindow(window.view)) {
      return std::nullopt;
    }
    if (takes_all) subscripts_.clear();
    return window;
  }

  // For each subscript, the first axis that it stands for; then the next axis.
  ir::Dims Axes() const {
    const auto width = [&](const numpy::Subscript& subscript) -> int {
      const auto* array = std::get_if<numpy::IndexArray>(&subscript);
      if (array == nullptr)
        return std::holds_alternative<numpy::Range>(subscript);
      return b_.dtype(array->value) == DType::kBool ? b_.rank(array->value) : 1;
    };
    int rest = type_.rank();
    for (const numpy::Subscript& subscript : subscripts_)
      rest -= width(subscript);
    ir::Dims axes = {0};
    for (const numpy::Subscript& subscript : subscripts_) {
      const bool is_ellipsis =
          std::holds_alternative<numpy::Ellipsis>(subscript);
      axes.push_back(axes.back() + (is_ellipsis
                                        ? std::max(std::exchange(rest, 0), 0)
                                        : width(subscript)));
    }
    return axes;
  }

  bool IsKnownInRange(ValueId index, int axis) {
    const std::optional<ir::Tensor> known = b_.Known(index);
    return known && SurelyAtMost(-type_.shape[axis], known->GetInteger(0)) &&
           SurelyLess(known->GetInteger(0), type_.shape[axis]);
  }

  // At a fixed place, a window spares a write its copy and keeps an element in
  // a register. It would hide a constant, or a larger slice, from the
  // optimizer.
  bool GainsFromWindow(const ir::View& view) {
    const ir::Extent count = ir::NumElements(view.shape);
    if (count == 0 || count == ir::NumElements(type_.shape)) return false;
    if (index_.method.empty()) return count == 1 && !IsConstant(a_[0]);
    return !IsConstant(a_[0]) || !IsConstant(a_[next_]);
  }

  bool IsConstant(const TensorValue& x) {
    return x.is_literal() ? !x.varies : b_.Known(x.id).has_value();
  }

  ir::Shift ShiftBy(ValueId index, int axis) const {
    return {.index = index,
            .stride = ir::View::Dense(type_.shape).strides[axis],
            .extent = type_.shape[axis],
            .axis = axis,
            .position = position_};
  }

  absl::StatusOr<ir::Shift> ShiftOf(const MovingSlice& slice, int axis) {
    const int64_t extent = type_.shape[axis].constant();
    YOLK_ASSIGN_OR_RETURN(ValueId low, tensors_.Cast(slice.low, DType::kI64));
    if (IntervalOf(slice.low.id).least < 0) {
      // Only two negative bounds keep their distance when they wrap.
      using enum ir::Function;
      const auto number = [&](int64_t n) { return b_.Scalar(DType::kI64, n); };
      const ValueId wraps =
          b_.Emit(ir::Elementwise{kLess}, {low, number(-slice.distance)});
      const ValueId wrapped =
          b_.Emit(ir::Elementwise{kAdd}, {low, number(extent)});
      low = b_.Emit(ir::Elementwise{kWhere}, {wraps, wrapped, low});
    }
    ir::Shift shift = ShiftBy(low, axis);
    shift.extent = extent - slice.reach();
    shift.wraps = false;
    return shift;
  }

  Interval IntervalOf(ValueId x) {
    const LinearForm form = Expand(b_, {{{x, 1}}});
    Interval sum{form.constant, form.constant, /*is_tight=*/true};
    for (const auto& [term, factor] : form.factors) {
      const Interval part = IntervalOfTerm(term);
      sum.least += factor * (factor > 0 ? part.least : part.greatest);
      sum.greatest += factor * (factor > 0 ? part.greatest : part.least);
      sum.is_tight &= part.is_tight;
    }
    return sum;
  }

  Interval IntervalOfTerm(ValueId x) {
    if (b_.node(x).Applies(ir::Function::kModulo)) {
      const std::optional<ir::Tensor> divisor =
          b_.Known(b_.node(x).operands[1]);
      if (divisor && divisor->Get(0) > 0) return {0, divisor->Get(0) - 1};
    }
    return context_.interval_of(x);
  }

  TensorBuilder& tensors_;
  numpy::ArrayBuilder& b_;
  const IndexContext& context_;
  const ast::Index& index_;
  const Position position_;
  const ir::Type type_;  // Of the array.
  const std::string role_;
  Arguments a_;
  int next_ = 1;  // The first operand that no subscript has taken.

  std::vector<numpy::Subscript> subscripts_;  // With `:` for a moving slice.
  std::vector<MovingSlice> slices_;
  ir::Dims unit_slices_;  // The places of those such as `i : i + 1` that are
                          // clamped.
  bool has_arrays_ = false;
};

}  // namespace

absl::StatusOr<TensorValue> LowerIndex(TensorBuilder& tensors,
                                       const IndexContext& context,
                                       const ast::Index& index,
                                       absl::Span<const TensorValue> operands,
                                       Position position) {
  return IndexLowering(tensors, context, index, operands, position).Run();
}

}  // namespace yolk::frontend
