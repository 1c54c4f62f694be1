#include "ir/control/windows.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"

namespace yolk::ir {
namespace {

// Follows a window through a view. A distance in row-major order is so many
// steps along each of the view's axes, as long as none runs over an edge.
class Composer {
 public:
  Composer(View view, int64_t start)
      : view_(std::move(view)), least_(Digits(start)), most_(least_) {}

  int64_t offset() const { return view_.offset + Distance(start_); }

  // The stride in the array of an axis that has `count` elements.
  int64_t Follow(int64_t stride, int64_t count) {
    if (count < 2) return 0;
    const Dims digits = Digits(std::abs(stride));
    const int64_t sign = stride < 0 ? -1 : 1;
    Dims& reach = stride < 0 ? least_ : most_;
    for (size_t axis = 0; axis < digits.size(); ++axis) {
      reach[axis] += sign * digits[axis] * (count - 1);
    }
    return sign * Distance(digits);
  }

  bool StaysInside() const {
    for (size_t axis = 0; axis < view_.shape.size(); ++axis) {
      if (least_[axis] < 0 || most_[axis] >= view_.shape[axis]) return false;
    }
    return true;
  }

 private:
  Dims Digits(int64_t position) const {
    Dims digits(view_.shape.size());
    for (int axis = digits.size() - 1; axis >= 0; --axis) {
      digits[axis] = position % view_.shape[axis];
      position /= view_.shape[axis];
    }
    return digits;
  }

  int64_t Distance(const Dims& digits) const {
    int64_t distance = 0;
    for (size_t axis = 0; axis < digits.size(); ++axis) {
      distance += digits[axis] * view_.strides[axis];
    }
    return distance;
  }

  const View view_;
  Dims least_, most_;  // The corners of the box that the window stays in.
  const Dims start_ = least_;
};

}  // namespace

std::optional<int64_t> Resolve(const Shift& shift, int64_t index) {
  if (index < 0 && shift.wraps) index += shift.extent;
  if (index < 0 || index >= shift.extent) return std::nullopt;
  return index;
}

std::string IndexFailureMessage(const Shift& shift) {
  return absl::StrCat("index $0 is out of range for axis ", shift.axis,
                      ", whose extent is ", shift.extent);
}

std::optional<Window> Compose(const View& view, const Window& window) {
  if (view.IsDense()) return window;
  bool is_empty = NumElements(window.view.shape) == 0;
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
