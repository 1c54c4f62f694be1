#include "ir/derivative/value.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "ir/axes.h"

namespace yolk::ir::derivative {
namespace {

Value Emit(Emitter& emitter, const Op& op, absl::Span<const ValueId> operands) {
  return {emitter, emitter.builder.Emit(op, operands, {emitter.position})};
}

}  // namespace

std::optional<double> Value::Uniform() const {
  Value source = *this;
  while (IsLayout(source.node().op)) source = source.operand(0);
  const auto* constant = source.node().As<Constant>();
  return constant != nullptr ? constant->value.Uniform() : std::nullopt;
}

Value Apply(const Op& op, absl::Span<const Value> operands) {
  ValueIds ids;
  for (const Value& operand : operands) ids.push_back(operand.id());
  return Emit(operands[0].emitter(), op, ids);
}

Value Fill(Emitter& emitter, const Type& type, double number) {
  const Constant scalar{Tensor::Scalar(type.dtype, number)};
  return Spread(Emit(emitter, scalar, {}), type.shape, {});
}

Value FillLike(Value x, double number) {
  return Fill(x.emitter(), x.type(), number);
}

Value ValueOf(Emitter& emitter, Extent extent) {
  return Emit(emitter, Size{extent}, {});
}

Value Enumerate(Emitter& emitter, const Shape& shape) {
  return Reshaped(Emit(emitter, Arange{NumElements(shape)}, {}), shape);
}

Function Addition(DType dtype) {
  return dtype == DType::kBool ? Function::kOr : Function::kAdd;
}

Value operator-(Value x) {
  return x.node().Applies(Function::kNegate) ? x.operand(0)
                                             : Map(Function::kNegate, x);
}

Value operator+(Value x, Value y) { return Map(Addition(x.dtype()), x, y); }
Value operator-(Value x, Value y) { return Map(Function::kSubtract, x, y); }
Value operator*(Value x, Value y) { return Map(Function::kMultiply, x, y); }
Value operator/(Value x, Value y) { return Map(Function::kDivide, x, y); }

Value Cast(Value x, DType dtype) {
  return x.dtype() == dtype ? x : Map(CastTo(dtype), x);
}

Value Transposed(Value x, const Dims& permutation) {
  return IsSorted(permutation) ? x : Apply(Transpose{permutation}, {x});
}

Value Reshaped(Value x, const Shape& shape) {
  return x.shape() == shape ? x : Apply(Reshape{shape}, {x});
}

Value Spread(Value x, const Shape& shape, const Dims& kept) {
  const bool repeats = NumElements(shape) != NumElements(x.shape());
  return repeats ? Apply(Broadcast{shape, kept}, {x}) : Reshaped(x, shape);
}

Value Reduced(Function function, Value x, const Dims& axes) {
  return axes.empty() ? x : Apply(Reduce{function, axes}, {x});
}

Value Sliced(Value x, const Slice& slice) {
  const Slice normal = slice.Normalized();
  return normal == Everything(x.shape()) ? x : Apply(normal, {x});
}

Value Embedded(Value x, const Slice& slice, const Shape& shape) {
  Slice window = slice.Normalized();
  Shape after;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (window.step[axis] < 0) {
      x = Flipped(x, static_cast<int64_t>(axis));
      window.start[axis] += window.step[axis] * (window.shape[axis] - 1);
      window.step[axis] = -window.step[axis];
    }
    after.push_back(shape[axis] - window.start[axis] - window.shape[axis]);
  }
  if (window.shape == shape) return x;
  if (std::ranges::max(window.step) == 1 && SurelyHasMargins(window, shape)) {
    return Apply(Pad{window.start, after},
                 {x, Fill(x.emitter(), {x.dtype(), {}}, 0)});
  }
  return Apply(Update{window.start, window.step},
               {Fill(x.emitter(), {x.dtype(), shape}, 0), x});
}

Value Flipped(Value x, int64_t axis) {
  Slice backwards = Everything(x.shape());
  backwards.start[axis] = backwards.shape[axis] - 1;
  backwards.step[axis] = -1;
  return Sliced(x, backwards);
}

Slice Everything(const Shape& shape) {
  return {Shape(shape.size(), 0), Dims(shape.size(), 1), shape};
}

Slice Part(const Shape& shape, int64_t axis, Extent start, Extent count) {
  Slice part = Everything(shape);
  part.start[axis] = start;
  part.shape[axis] = count;
  return part;
}

bool SurelyHasMargins(const Slice& box, const Shape& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!SurelyAtMost(0, box.start[axis]) ||
        !SurelyAtMost(box.start[axis] + box.shape[axis], shape[axis])) {
      return false;
    }
  }
  return true;
}

}  // namespace yolk::ir::derivative
