#include "optimizer/loops/emitter.h"

#include "ir/axes.h"
#include "ir/control/sizes.h"
#include "support/status_macros.h"

namespace yolk::loops {

ValueId Emitter::Emit(ir::Op op, const ValueIds& operands) {
  return ssa_.Emit(std::move(op), operands, {position_}, time_);
}

absl::StatusOr<ValueId> Emitter::Add(ir::Op op, const ValueIds& operands,
                                     const ir::Origin& origin) {
  absl::InlinedVector<const ir::Type*, 3> types;
  for (const ValueId x : operands) types.push_back(&values().type(x));
  if (!ir::InferType(op, types).ok()) {
    return Obstacle("an array for all its turns would be too large");
  }
  return ssa_.Emit(std::move(op), operands, origin, time_);
}

ValueId Emitter::Read(ValueId array, const Window& window) {
  return ssa_.Read(array, window, {position_}, time_);
}

ValueId Emitter::Write(ValueId array, const Window& window, ValueId elements) {
  return ssa_.Write(array, window, elements, {position_}, time_);
}

ValueId Emitter::Phi(ir::Label label, const ir::Type& type,
                     absl::string_view name) {
  return ssa_.values.AddPhi(label, type, {position_, std::string(name)});
}

ValueId Emitter::Unset(const ir::Type& type) {
  if (!ir::IsFlexible(type)) return ssa_.values.Unset(type);
  return Widened(Constant(ir::Tensor::Scalar(type.dtype, 0)), type.shape);
}

ValueId Emitter::Constant(ir::Tensor tensor) {
  return Emit(ir::Constant{std::move(tensor)}, {});
}

ValueId Emitter::Truth(bool truth) {
  return Constant(ir::Tensor::Scalar(DType::kBool, truth));
}

ValueId Emitter::Map(Function function, ValueIds operands) {
  Shape common;
  for (const ValueId x : operands) {
    if (type(x).rank() > 0) common = shape(x);
  }
  for (ValueId& x : operands) x = Widened(x, common);
  return Emit(ir::Elementwise{function}, operands);
}

ValueId Emitter::Reshaped(ValueId x, const Shape& new_shape) {
  return shape(x) == new_shape ? x : Emit(ir::Reshape{new_shape}, {x});
}

ValueId Emitter::Widened(ValueId x, const Shape& new_shape) {
  if (shape(x) == new_shape) return x;
  return Emit(ir::Broadcast{new_shape, ir::Iota(type(x).rank())}, {x});
}

ValueId Emitter::Repeated(ValueId x, Extent count) {
  return Emit(ir::Broadcast{ir::Concat(Shape{count}, shape(x)),
                            ir::Complement({0}, type(x).rank() + 1)},
              {x});
}

ValueId Emitter::Both(ValueId a, ValueId b) {
  if (a == b || b == Truth(true)) return a;
  return a == Truth(true) ? b : Map(Function::kAnd, {a, b});
}

ValueId Emitter::Either(ValueId a, ValueId b) {
  if (a == b || b == Truth(false)) return a;
  return a == Truth(false) ? b : Map(Function::kOr, {a, b});
}

ValueId Emitter::Not(ValueId a) {
  if (values().node(a).Applies(Function::kNot)) return values().operands(a)[0];
  return Map(Function::kNot, {a});
}

ValueId Emitter::Choose(ValueId condition, ValueId then, ValueId otherwise) {
  if (condition == Truth(true) || then == otherwise) return then;
  return Map(Function::kWhere, {condition, then, otherwise});
}

Step Emitter::NewStep(Step::Kind kind, ValueIds operands) const {
  return {.kind = kind,
          .position = position_,
          .operands = std::move(operands),
          .begin = time_,
          .middle = time_,
          .end = time_};
}

ValueId WithoutBroadcast(const Values& values, ValueId x) {
  const ir::Node& node = values.node(x);
  const auto* broadcast = node.As<ir::Broadcast>();
  return broadcast != nullptr && broadcast->kept.empty() ? node.operands[0] : x;
}

}  // namespace yolk::loops
