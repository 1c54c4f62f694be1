#include "ir/control/windows.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace yolk::ir {
namespace {

// Follows a window through a view. A distance in row-major order is so many
// steps along each of the view's axes, as long as none runs over an edge.
class Composer {
 public:
  Composer(View view, Extent start)
      : view_(std::move(view)), least_(Digits(start)), most_(least_) {}

  Extent offset() const { return view_.offset + Distance(start_); }

  // The stride in the array of an axis that has `count` elements.
  Extent Follow(Extent stride, Extent count) {
    if (SurelyLess(count, 2)) return 0;
    const int64_t sign = stride.typical() < 0 ? -1 : 1;
    const Shape digits = Digits(sign * stride);
    Shape& reach = sign < 0 ? least_ : most_;
    for (size_t axis = 0; axis < digits.size(); ++axis) {
      is_monotone_ &= SurelyAtMost(0, digits[axis]);
      reach[axis] += sign * digits[axis] * (count - 1);
    }
    return sign * Distance(digits);
  }

  // Only a window with an element matters. Then no axis of the view is empty,
  // and the first is not left unless another is.
  bool StaysInside() const {
    for (size_t axis = 1; axis < view_.shape.size(); ++axis) {
      if (!is_monotone_ || !SurelyAtMost(0, least_[axis]) ||
          (most_[axis] != 0 && !SurelyLess(most_[axis], view_.shape[axis]))) {
        return false;
      }
    }
    return true;
  }

 private:
  Shape Digits(Extent position) const {
    Shape digits(view_.shape.size());
    for (int axis = std::ssize(digits) - 1; axis > 0; --axis) {
      const Extent extent = view_.shape[axis];
      const auto [quotient, remainder] = Divide(position, extent);
      // Long division takes `n - 1` for one `n`, less one.
      const int borrowed = SurelyLess(remainder, 0) ? 1 : 0;
      digits[axis] = remainder + borrowed * extent;
      position = quotient - borrowed;
    }
    if (!digits.empty()) digits[0] = position;
    return digits;
  }

  Extent Distance(const Shape& digits) const {
    Extent distance = 0;
    for (size_t axis = 0; axis < digits.size(); ++axis) {
      distance += digits[axis] * view_.strides[axis];
    }
    return distance;
  }

  const View view_;
  Shape least_, most_;  // The corners of the box that the window stays in.
  const Shape start_ = least_;
  bool is_monotone_ = true;  // If not, the box may not hold the window.
};

}  // namespace

std::optional<Extent> Resolve(const Shift& shift, int64_t index) {
  if (index < -kMaxElements || index > kMaxElements) return std::nullopt;
  const Extent steps = index < 0 && shift.wraps ? shift.extent + index : index;
  const bool fits = SurelyAtMost(0, steps) && SurelyLess(steps, shift.extent);
  return fits ? std::optional(steps) : std::nullopt;
}

std::string IndexFailureMessage(const Shift& shift) {
  return absl::StrCat(
      "index $0 is out of range for axis ", shift.axis, ", whose extent is ",
      shift.extent.is_constant() ? ToString(shift.extent) : "$n");
}

std::optional<Window> Compose(const View& view, const Window& window) {
  if (view.IsDense()) return window;
  bool is_empty = IsEmpty(view.shape) || IsEmpty(window.view.shape);
  for (const Shift& shift : window.shifts) is_empty |= shift.extent == 0;
  if (is_empty) return std::nullopt;

  Composer composer(Coalesce(view), window.view.offset);
  Window result = window;
  result.view.offset = composer.offset();
  for (size_t axis = 0; axis < window.view.shape.size(); ++axis) {
    result.view.strides[axis] =
        composer.Follow(window.view.strides[axis], window.view.shape[axis]);
  }
  for (Shift& shift : result.shifts) {
    shift.stride = composer.Follow(shift.stride, shift.extent);
  }
  if (!composer.StaysInside()) return std::nullopt;
  return result;
}

}  // namespace yolk::ir
