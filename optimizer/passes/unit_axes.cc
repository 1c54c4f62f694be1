#include <algorithm>
#include <vector>

#include "ir/axes.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Gather;
using ir::Shape;
using ir::ValueId;

Shape Squeezed(const Shape& shape) {
  Shape squeezed;
  for (const Extent extent : shape) {
    if (extent != 1) squeezed.push_back(extent);
  }
  return squeezed;
}

// `axes` of `shape`, as axes of Squeezed(shape).
Dims SqueezedAxes(const Dims& axes, const Shape& shape) {
  Dims squeezed;
  for (const int64_t axis : axes) {
    if (shape[axis] == 1) continue;
    squeezed.push_back(axis - std::count(shape.begin(), &shape[axis], 1));
  }
  return squeezed;
}

// `value` in `shape`, by at most one reshape.
ValueId Reshaped(ir::Builder& builder, ValueId value, const Shape& shape,
                 const ir::Origin& origin) {
  if (builder.type(value).shape == shape) return value;
  const auto* constant = builder.node(value).As<ir::Constant>();
  if (constant != nullptr && shape.is_constant()) {
    return builder.Emit(ir::Constant{constant->value.Reshaped(shape)}, {},
                        origin);
  }
  if (builder.node(value).As<ir::Reshape>()) {
    return Reshaped(builder, builder.node(value).operands[0], shape, origin);
  }
  return builder.Emit(ir::Reshape{shape}, {value}, origin);
}

// Builds one node without unit axes, on operands that have none. A row that is
// sliced out, joined or written has one only next to that operation.
class Squeezer {
 public:
  Squeezer(ir::Builder& builder, const ir::Program& program,
           const ir::Node& node, const ir::ValueIds& operands)
      : builder_(builder),
        program_(program),
        node_(node),
        operands_(operands),
        shape_(Squeezed(node.type.shape)) {}

  ValueId operator()(const ir::Input& op) {
    return Emit(ir::Input{op.index, {op.type.dtype, shape_}}, {});
  }

  ValueId operator()(const ir::Constant& op) {
    return Emit(ir::Constant{op.value.Reshaped(shape_)}, {});
  }

  ValueId operator()(const ir::Reshape&) {
    return Reshape(operands_[0], shape_);
  }

  ValueId operator()(const ir::Transpose& op) {
    const Dims permutation = SqueezedAxes(op.permutation, WrittenShape(0));
    if (ir::IsSorted(permutation)) return operands_[0];
    return Emit(ir::Transpose{permutation}, operands_);
  }

  ValueId operator()(const ir::Broadcast& op) {
    return Broadcast(operands_[0], SqueezedAxes(op.kept, op.shape));
  }

  ValueId operator()(const ir::Reduce& op) {
    const Dims axes = SqueezedAxes(op.axes, WrittenShape(0));
    if (!axes.empty()) return Emit(ir::Reduce{op.function, axes}, operands_);
    return op.function == ir::Function::kAdd ? SumOfOne(operands_[0])
                                             : operands_[0];
  }

  ValueId operator()(const ir::Contract& op) {
    const Shape extents = op.Extents(WrittenShape(0), WrittenShape(1));
    const Dims lhs = SqueezedAxes(op.lhs, extents);
    const Dims rhs = SqueezedAxes(op.rhs, extents);
    if (Squeezed(extents).size() > shape_.size()) {
      return Emit(ir::Contract::Of(lhs, rhs, ir::Iota(shape_.size())),
                  operands_);
    }
    return SumOfOne(Emit(ir::Elementwise{ir::Function::kMultiply},
                         {Align(operands_[0], lhs), Align(operands_[1], rhs)}));
  }

  ValueId operator()(const ir::Elementwise& op) { return Emit(op, operands_); }
  ValueId operator()(const ir::Keep& op) { return Emit(op, operands_); }

  ValueId operator()(const ir::Slice& op) {
    const Dims axes = AxesInUse(1);
    if (axes.empty()) return operands_[0];
    return EmitOn(axes,
                  ir::Slice{Gather(op.start, axes), Gather(op.step, axes),
                            Gather(op.shape, axes)},
                  1);
  }

  ValueId operator()(const ir::Join& op) {
    const Dims axes = AxesInUse(2);
    return EmitOn(axes, ir::Join{ir::IndexOf(axes, op.axis)}, 2);
  }

  ValueId operator()(const ir::Pad& op) {
    const Dims axes = AxesInUse(1);
    if (axes.empty()) return operands_[0];
    return EmitOn(axes,
                  ir::Pad{Gather(op.before, axes), Gather(op.after, axes)}, 1);
  }

  ValueId operator()(const ir::Update& op) {
    const Dims axes = AxesInUse(2);
    if (axes.empty()) return operands_[1];
    return EmitOn(axes,
                  ir::Update{Gather(op.start, axes), Gather(op.step, axes)}, 2);
  }

  ValueId operator()(const ir::Take& op) {
    if (WrittenShape(0)[op.axis] == 1) return AsWritten();
    const int64_t axis = SqueezedAxes({op.axis}, WrittenShape(0))[0];
    return Emit(ir::Take{axis}, operands_);
  }

  ValueId operator()(const ir::Solve& op) {
    const Shape& sides = WrittenShape(1);
    if (sides[op.axis] == 1) return AsWritten();
    const int64_t axis = SqueezedAxes({op.axis}, sides)[0];
    return Emit(ir::Solve{op.given, op.transposed, axis}, operands_);
  }

  ValueId operator()(const ir::Factorize&) { return OnMatrices(); }
  ValueId operator()(const ir::Cholesky&) { return OnMatrices(); }
  ValueId operator()(const ir::Invert&) { return OnMatrices(); }
  ValueId operator()(const ir::Determinant&) { return OnMatrices(); }

  ValueId operator()(const auto&) { return AsWritten(); }

 private:
  // Right for any operation: it gets its unit axes back for the while.
  ValueId AsWritten() {
    ir::ValueIds operands;
    for (const ValueId operand : operands_) {
      operands.push_back(Reshape(operand, WrittenShape(operands.size())));
    }
    return Reshape(Emit(node_.op, operands), shape_);
  }

  // A batch loses its unit axes, but a matrix of one element keeps them.
  ValueId OnMatrices() {
    const Extent order = WrittenShape(0).back();
    return order == 0 || order == 1 ? AsWritten() : Emit(node_.op, operands_);
  }

  // For an operation whose first `count` operands have the axes of its result:
  // those that are no unit in one of them or in the result.
  Dims AxesInUse(int count) const {
    Dims axes;
    for (int axis = 0; axis < node_.type.rank(); ++axis) {
      bool is_unit = node_.type.shape[axis] == 1;
      for (int i = 0; i < count; ++i) is_unit &= WrittenShape(i)[axis] == 1;
      if (!is_unit) axes.push_back(axis);
    }
    return axes;
  }

  // Applies `op` with just `axes` on its first `count` operands.
  ValueId EmitOn(const Dims& axes, ir::Op op, int count) {
    ir::ValueIds operands = operands_;
    for (int i = 0; i < count; ++i) {
      operands[i] = Reshape(operands[i], Gather(WrittenShape(i), axes));
    }
    return Reshape(Emit(std::move(op), operands), shape_);
  }

  const Shape& WrittenShape(int operand) const {
    return program_.type(node_.operands[operand]).shape;
  }

  ValueId Emit(ir::Op op, absl::Span<const ValueId> operands) {
    return builder_.Emit(std::move(op), operands, {node_.origin.position});
  }

  ValueId Reshape(ValueId value, const Shape& shape) {
    return Reshaped(builder_, value, shape, {node_.origin.position});
  }

  ValueId Broadcast(ValueId value, const Dims& kept) {
    if (kept.size() == shape_.size()) return value;
    return Emit(ir::Broadcast{shape_, kept}, {value});
  }

  // Makes axis i of `value` axis `axes[i]` of the result.
  ValueId Align(ValueId value, const Dims& axes) {
    if (!ir::IsSorted(axes)) {
      value = Emit(ir::Transpose{ir::ArgSort(axes)}, {value});
    }
    return Broadcast(value, ir::Sorted(axes));
  }

  // A sum starts from +0, which turns a term of -0 into +0.
  ValueId SumOfOne(ValueId term) {
    if (!ir::IsFloat(node_.type.dtype)) return term;
    const ValueId zero =
        Emit(ir::Constant{ir::Tensor::Scalar(node_.type.dtype, 0)}, {});
    return Emit(ir::Elementwise{ir::Function::kAdd},
                {term, Broadcast(zero, {})});
  }

  ir::Builder& builder_;
  const ir::Program& program_;
  const ir::Node& node_;
  const ir::ValueIds& operands_;
  const Shape shape_;
};

std::vector<ValueId> Outputs(const ir::Program& program,
                             const std::vector<ValueId>& values) {
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = values[output];
  return outputs;
}

ir::ValueIds Operands(const ir::Node& node,
                      const std::vector<ValueId>& values) {
  ir::ValueIds operands = node.operands;
  for (ValueId& operand : operands) operand = values[operand];
  return operands;
}

}  // namespace

ir::Program DropUnitAxes(const ir::Program& program) {
  std::vector<ir::Parameter> parameters = program.parameters;
  for (auto& [name, type] : parameters) type.shape = Squeezed(type.shape);
  ir::Builder builder(std::move(parameters));
  std::vector<ValueId> values;
  for (const ir::Node& node : program.nodes) {
    const ir::ValueIds operands = Operands(node, values);
    values.push_back(
        std::visit(Squeezer(builder, program, node, operands), node.op));
    builder.SetName(values.back(), node.origin.name);
  }
  return builder.Finish(Outputs(program, values), program.num_printed);
}

ir::Program RestoreUnitAxes(const ir::Program& program,
                            const ir::Program& like) {
  ir::Builder builder(like.parameters);
  std::vector<ValueId> values;
  for (const ir::Node& node : program.nodes) {
    const ir::ValueIds operands = Operands(node, values);
    if (const auto* input = node.As<ir::Input>()) {
      const ir::Input whole{input->index, like.parameters[input->index].type};
      values.push_back(Reshaped(builder, builder.Emit(whole, {}, node.origin),
                                node.type.shape, {node.origin.position}));
    } else if (node.As<ir::Reshape>()) {
      values.push_back(
          Reshaped(builder, operands[0], node.type.shape, node.origin));
    } else {
      values.push_back(builder.Emit(node.op, operands, node.origin));
    }
  }
  std::vector<ValueId> outputs = Outputs(program, values);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ir::Node& written = like.nodes[like.outputs[i]];
    outputs[i] = Reshaped(builder, outputs[i], written.type.shape,
                          {written.origin.position});
  }
  return builder.Finish(outputs, program.num_printed);
}

}  // namespace yolk::optimizer
