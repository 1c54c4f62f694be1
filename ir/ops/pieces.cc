#include "ir/ops/pieces.h"

#include <algorithm>
#include <cstddef>

#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/program.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::ir {

using derivative::Cotangent;
using derivative::Site;
using derivative::Value;
using internal::Refuse;

absl::StatusOr<Type> Join::Infer(OperandTypes operands) const {
  const Type& a = *operands[0];
  const Type& b = *operands[1];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, a));
  YOLK_RETURN_IF_ERROR(internal::CheckSameDType(name(), a, b));
  Type result = a;
  if (b.rank() == a.rank()) result.shape[axis] = b.shape[axis];
  if (result != b) {
    return Refuse("cannot join ", ToString(a), " and ", ToString(b),
                  " along axis ", axis, ": their other axes differ");
  }
  result.shape[axis] += a.shape[axis];
  return internal::Checked(result);
}

Form Join::AsForm(OperandTypes) const {
  return form::Pieces{static_cast<int>(axis)};
}

CotangentOr Join::PullBack(const Cotangent& g, const Site& at) const {
  const Extent start = at.index == 0 ? 0 : at.other().shape()[axis];
  return g.Sliced(derivative::Part(g.type().shape, axis, start,
                                   at.operand().shape()[axis]));
}

absl::StatusOr<Type> Pad::Infer(OperandTypes operands) const {
  Type result = *operands[0];
  YOLK_RETURN_IF_ERROR(internal::CheckSameDType(name(), result, *operands[1]));
  if (operands[1]->rank() != 0) {
    return Refuse("'pad' fills with a scalar, not ", ToString(*operands[1]));
  }
  const auto are_widths = [&](const Shape& widths) {
    return widths.size() == result.shape.size() &&
           std::ranges::all_of(widths, [](Extent width) {
             return !SurelyLess(width, 0) && !SurelyLess(kMaxElements, width);
           });
  };
  if (!are_widths(before) || !are_widths(after)) {
    return Refuse("cannot pad ", ToString(result), " by ", ToString(before),
                  " before and ", ToString(after), " after");
  }
  for (int axis = 0; axis < result.rank(); ++axis)
    result.shape[axis] += before[axis] + after[axis];
  return internal::Checked(result);
}

// From the last axis out, so that the largest margins are contiguous.
Form Pad::AsForm(OperandTypes) const {
  return form::Composite{
      [*this](Builder& builder, absl::Span<const ValueId> operands) {
        ValueId x = operands[0];
        for (int64_t axis = std::ssize(before) - 1; axis >= 0; --axis) {
          const auto margin = [&](Extent width) {
            Shape shape = builder.type(x).shape;
            shape[axis] = width;
            return builder.Emit(Broadcast{shape, {}}, {operands[1]});
          };
          if (before[axis] != 0)
            x = builder.Emit(Join{axis}, {margin(before[axis]), x});
          if (after[axis] != 0)
            x = builder.Emit(Join{axis}, {x, margin(after[axis])});
        }
        return x;
      }};
}

CotangentOr Pad::PullBack(const Cotangent& g, const Site& at) const {
  const Value x = at.operands[0];
  const Slice inside{before, Dims(x.rank(), 1), x.shape()};
  if (at.index == 0) return g.Sliced(inside);
  return g.Cleared(inside).Summed(Iota(x.rank()));
}

absl::StatusOr<Type> Update::Infer(OperandTypes operands) const {
  YOLK_RETURN_IF_ERROR(
      internal::CheckSameDType(name(), *operands[0], *operands[1]));
  YOLK_RETURN_IF_ERROR(
      (Slice{start, step, operands[1]->shape}.Infer(operands).status()));
  return *operands[0];
}

Form Update::AsForm(OperandTypes operands) const {
  return form::Overwrite{
      View::Dense(operands[0]->shape).Sliced(start, step, operands[1]->shape)};
}

CotangentOr Update::PullBack(const Cotangent& g, const Site& at) const {
  const Slice written{start, step, at.operands[1].shape()};
  if (at.index == 1) return g.Sliced(written);
  return at.has_unit_slopes ? g.Cleared(written) : g.Outside(written);
}

}  // namespace yolk::ir
