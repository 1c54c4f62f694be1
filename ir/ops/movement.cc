#include "ir/ops/movement.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <utility>

#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Site;
using internal::Refuse;

View Whole(OperandTypes operands) { return View::Dense(operands[0]->shape); }

// False if some position of `view` is sure to be outside [0, limit). Its
// numbers may be huge.
bool MayStayBelow(const View& view, Extent limit) {
  if (MayBeEmpty(view.shape)) return true;
  const int64_t most = limit.is_constant() ? limit.constant() : kMaxElements;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Extent stride = view.strides[axis], extent = view.shape[axis];
    if (!stride.is_constant() || !extent.is_constant()) continue;
    const double span = 1.0 * stride.constant() * (extent.constant() - 1);
    if (std::abs(span) >= most) return false;
  }
  return !SurelyLess(view.offset, 0) && !SurelyAtMost(most, view.offset) &&
         !SurelyLess(view.Lowest(), 0) && !SurelyAtMost(limit, view.Highest());
}

// A view in which each axis steps along one axis of the array, as sliding
// windows do.
struct Windows {
  Dims owners;  // By axis of the view. -1 if it stays in place.
  Dims steps;
  Slice reach;  // The part of the array that it spans.
};

// An axis of the view whose length has symbols must step by one, and be the
// only such axis of its owner.
std::optional<Windows> AsWindows(const Restride& view, const Shape& array) {
  const Shape dense = View::Dense(array).strides;
  Windows windows{.reach = derivative::Everything(Shape(array.size(), 1))};
  Slice& reach = windows.reach;
  Extent offset = view.offset;
  for (size_t axis = 0; axis < array.size(); ++axis) {
    const Division division = Divide(offset, dense[axis]);
    reach.start[axis] = division.quotient;
    offset = division.remainder;
  }
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Extent length = view.shape[axis];
    const Extent stride = length == 1 ? 0 : view.strides[axis];
    windows.owners.push_back(-1);
    windows.steps.push_back(1);
    if (stride == 0) continue;
    if (dense.empty()) return std::nullopt;
    int64_t owner = 0;
    while (!ExactQuotient(stride, dense[owner])) ++owner;
    const Extent step = Divide(stride, dense[owner]).quotient;
    if (!step.is_constant() ||
        (!length.is_constant() &&
         (step != 1 || !reach.shape[owner].is_constant()))) {
      return std::nullopt;
    }
    windows.owners.back() = owner;
    windows.steps.back() = step.constant();
    if (step.constant() < 0) reach.start[owner] += step * (length - 1);
    reach.shape[owner] += std::abs(step.constant()) * (length - 1);
  }
  if (!derivative::SurelyHasMargins(reach, array)) return std::nullopt;
  return windows;
}

// Whether `a` should slide along `b`, and not the other way round.
bool IsNarrower(Extent a, Extent b) {
  return a.is_constant() && (!b.is_constant() || SurelyLess(a, b));
}

Cotangent OfWindows(Cotangent g, Windows windows, const Shape& array) {
  Dims& owners = windows.owners;
  // With zeros between its elements, every axis steps by one.
  Slice spaced = derivative::Everything(g.type().shape);
  Shape spans;
  Dims repeats;
  for (int64_t axis = 0; axis < std::ssize(owners); ++axis) {
    spaced.step[axis] = windows.steps[axis];
    const Extent span = std::abs(spaced.step[axis]) * (spaced.shape[axis] - 1);
    if (spaced.step[axis] < 0) spaced.start[axis] = span;
    spans.push_back(span + 1);
    if (owners[axis] < 0) repeats.push_back(axis);
  }
  g = g.Embedded(spaced, spans).Summed(repeats);
  owners = Difference(owners, {-1});
  for (int64_t axis = std::ssize(owners) - 1; axis > 0; --axis) {
    int64_t shorter = IndexOf(owners, owners[axis]);
    int64_t longer = axis;
    if (shorter == longer) continue;
    if (!IsNarrower(g.type().shape[shorter], g.type().shape[longer]))
      std::swap(shorter, longer);
    g = g.Overlapped(longer, shorter);
    owners.erase(owners.begin() + shorter);
  }
  return g.Transposed(ArgSort(owners))
      .Reshaped(windows.reach.shape)
      .Embedded(windows.reach, array);
}

}  // namespace

absl::StatusOr<Type> Transpose::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  if (Sorted(permutation) != Iota(x.rank())) {
    return Refuse(ToString(permutation),
                  " is not a permutation of the axes of ", ToString(x));
  }
  return Type{x.dtype, Gather(x.shape, permutation)};
}

Form Transpose::AsForm(OperandTypes operands) const {
  return form::Movement{Whole(operands).Transposed(permutation)};
}

CotangentOr Transpose::PullBack(const Cotangent& g, const Site&) const {
  return g.Transposed(Inverse(permutation));
}

absl::StatusOr<Type> Reshape::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  if (NumElements(shape) != NumElements(x.shape)) {
    return Refuse("cannot reshape ", ToString(x), " (",
                  ToString(NumElements(x.shape)), " elements) to ",
                  ToString(shape), " (", ToString(NumElements(shape)), ")");
  }
  return Type{x.dtype, shape};
}

Form Reshape::AsForm(OperandTypes) const {
  return form::Movement{View::Dense(shape)};
}

CotangentOr Reshape::PullBack(const Cotangent& g, const Site& at) const {
  return g.Reshaped(at.operand().shape());
}

absl::StatusOr<Type> Broadcast::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  if (!AscendsBelow(kept, shape.size()) || Gather(shape, kept) != x.shape) {
    return Refuse("cannot broadcast ", ToString(x), " to ", ToString(shape));
  }
  return Type{x.dtype, shape};
}

Form Broadcast::AsForm(OperandTypes operands) const {
  return form::Movement{Whole(operands).Broadcast(shape, kept)};
}

CotangentOr Broadcast::PullBack(const Cotangent& g, const Site&) const {
  return g.Summed(Complement(kept, g.type().rank()));
}

Slice Slice::Normalized() const {
  Slice normal = *this;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (SurelyLess(shape[axis], 2)) normal.step[axis] = 1;
    if (SurelyLess(shape[axis], 1)) normal.start[axis] = 0;
  }
  return normal;
}

absl::StatusOr<Type> Slice::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  const size_t rank = x.rank();
  bool fits =
      start.size() == rank && step.size() == rank && shape.size() == rank;
  for (size_t axis = 0; fits && axis < rank; ++axis) {
    fits =
        step[axis] != 0 && !SurelyLess(shape[axis], 0) &&
        MayStayBelow({{shape[axis]}, {step[axis]}, start[axis]}, x.shape[axis]);
  }
  if (!fits) {
    return Refuse(ToString(x), " has no slice of shape ", ToString(shape),
                  " from ", ToString(start), " in steps of ", ToString(step));
  }
  return internal::Checked({x.dtype, shape});
}

Form Slice::AsForm(OperandTypes operands) const {
  return form::Movement{Whole(operands).Sliced(start, step, shape)};
}

CotangentOr Slice::PullBack(const Cotangent& g, const Site& at) const {
  return g.Embedded(*this, at.operand().shape());
}

absl::StatusOr<Type> Diagonal::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  if (!AscendsBelow({first, second}, x.rank()) ||
      x.shape[first] != x.shape[second]) {
    return Refuse(ToString(x), " has no diagonal along axes ", first, " and ",
                  second);
  }
  return Type{x.dtype, Gather(x.shape, Complement({second}, x.rank()))};
}

Form Diagonal::AsForm(OperandTypes operands) const {
  View view = Whole(operands);
  view.strides[first] += view.strides[second];
  return form::Movement{
      view.Transposed(Complement({second}, view.shape.size()))};
}

CotangentOr Diagonal::PullBack(const Cotangent& g, const Site&) const {
  return g.OnDiagonal(first, second);
}

absl::StatusOr<Type> Restride::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  if (strides.size() != shape.size() ||
      !MayStayBelow({shape, strides, offset}, NumElements(x.shape))) {
    return Refuse(ToString(x), " has no view of shape ", ToString(shape),
                  " with strides ", ToString(strides), " from element ",
                  ToString(offset));
  }
  return Type{x.dtype, shape};
}

Form Restride::AsForm(OperandTypes) const {
  // Infer does not bound a stride that is never used.
  if (IsEmpty(shape)) return form::Movement{View::Dense(shape)};
  View view{shape, strides, offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) view.strides[axis] = 0;
  }
  return form::Movement{view};
}

CotangentOr Restride::PullBack(const Cotangent& g, const Site& at) const {
  const Type x = at.operand().type();
  if (IsEmpty(shape) || IsEmpty(x.shape)) return Zero(g, at);
  if (const std::optional<Windows> windows = AsWindows(*this, x.shape)) {
    return OfWindows(g, *windows, x.shape);
  }
  const derivative::Value places =
      Apply(*this, {Enumerate(at.result.emitter(), x.shape)});
  return g.Scattered(places, 0, {NumElements(x.shape)}).Reshaped(x.shape);
}

absl::StatusOr<Type> Keep::Infer(OperandTypes operands) const {
  return *operands[0];
}

Form Keep::AsForm(OperandTypes operands) const {
  return form::Movement{Whole(operands)};
}

CotangentOr Keep::PullBack(const Cotangent& g, const Site&) const { return g; }

}  // namespace yolk::ir
