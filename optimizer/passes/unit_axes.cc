#include <algorithm>
#include <vector>

#include "ir/axes.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

using ir::Dims;
using ir::ValueId;

Dims Squeezed(const Dims& shape) {
  Dims squeezed;
  for (const int64_t extent : shape) {
    if (extent != 1) squeezed.push_back(extent);
  }
  return squeezed;
}

// `axes` of `shape`, as axes of Squeezed(shape).
Dims SqueezedAxes(const Dims& axes, const Dims& shape) {
  Dims squeezed;
  for (const int64_t axis : axes) {
    if (shape[axis] == 1) continue;
    squeezed.push_back(axis - std::count(shape.begin(), &shape[axis], 1));
  }
  return squeezed;
}

// Builds one node without unit axes, on operands that have none.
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

  ValueId operator()(const ir::Reshape&) { return Reshape(operands_[0]); }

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
    const Dims extents = op.Extents(WrittenShape(0), WrittenShape(1));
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

  // Any other operation gets its operands back in their written shapes.
  ValueId operator()(const auto& op) {
    ir::ValueIds operands = operands_;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (builder_.type(operands[i]).shape == WrittenShape(i)) continue;
      operands[i] = Emit(ir::Reshape{WrittenShape(i)}, {operands[i]});
    }
    return Reshape(Emit(op, operands));
  }

 private:
  const Dims& WrittenShape(int operand) const {
    return program_.type(node_.operands[operand]).shape;
  }

  ValueId Emit(ir::Op op, absl::Span<const ValueId> operands) {
    return builder_.Emit(std::move(op), operands, {node_.origin.position});
  }

  ValueId Reshape(ValueId value) {
    if (builder_.type(value).shape == shape_) return value;
    return Emit(ir::Reshape{shape_}, {value});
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
    const ValueId zero =
        Emit(ir::Constant{ir::Tensor::Scalar(node_.type.dtype, 0)}, {});
    return Emit(ir::Elementwise{ir::Function::kAdd},
                {term, Broadcast(zero, {})});
  }

  ir::Builder& builder_;
  const ir::Program& program_;
  const ir::Node& node_;
  const ir::ValueIds& operands_;
  const Dims shape_;
};

// `value` in `shape`, by at most one reshape.
ValueId Reshaped(ir::Builder& builder, ValueId value, const Dims& shape,
                 const ir::Origin& origin) {
  if (builder.type(value).shape == shape) return value;
  if (const auto* constant = builder.node(value).As<ir::Constant>()) {
    return builder.Emit(ir::Constant{constant->value.Reshaped(shape)}, {},
                        origin);
  }
  if (builder.node(value).As<ir::Reshape>()) {
    return Reshaped(builder, builder.node(value).operands[0], shape, origin);
  }
  return builder.Emit(ir::Reshape{shape}, {value}, origin);
}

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
