#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/interpreter.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

using ir::Builder;
using ir::Node;
using ir::Tensor;
using ir::ValueId;
using ir::ValueIds;

// A folded value has at most this many elements, or as many as an operand had.
constexpr int64_t kMaxNewElements = 1 << 12;
// For a whole program, in the interpreter's scalar operations.
constexpr int64_t kMaxWork = 1 << 22;

ValueId Fill(Builder& builder, const Tensor& scalar, const Node& like) {
  const ir::Dims& shape = like.type.shape;
  if (shape.empty()) return builder.Emit(ir::Constant{scalar}, {}, like.origin);
  const ValueId element =
      builder.Emit(ir::Constant{scalar}, {}, {like.origin.position});
  return builder.Emit(ir::Broadcast{shape, {}}, {element}, like.origin);
}

// The constant that `value` is, or is a broadcast of.
const Tensor* ConstantUnder(const Builder& builder, ValueId value) {
  const Node* node = &builder.node(value);
  if (node->As<ir::Broadcast>()) node = &builder.node(node->operands[0]);
  const auto* constant = node->As<ir::Constant>();
  return constant == nullptr ? nullptr : &constant->value;
}

// Whether `node` has no elements, or sums none.
bool IsVacuous(const Builder& builder, const Node& node,
               const ValueIds& operands) {
  return node.type.elements() == 0 ||
         (!operands.empty() && builder.type(operands[0]).elements() == 0);
}

// The one value of all of `node`'s elements, if it follows from scalars.
std::optional<Tensor> FoldScalars(const Node& node,
                                  absl::Span<const Tensor> constants) {
  if (!std::ranges::all_of(constants, &ir::Dims::empty,
                           [](const Tensor& c) { return c.type().shape; })) {
    return std::nullopt;
  }
  if (ir::IsLayout(node.op)) return constants[0];
  if (!node.As<ir::Elementwise>()) return std::nullopt;
  const Node on_scalars{node.op, node.operands, {node.type.dtype, {}}};
  absl::StatusOr<Tensor> value = ir::Evaluate(on_scalars, constants);
  return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
}

double Work(const Builder& builder, const Node& node,
            const ValueIds& operands) {
  const ir::Type& first = builder.type(operands[0]);
  const auto* product = node.As<ir::Contract>();
  if (product == nullptr) {
    return std::max(first.elements(), node.type.elements());
  }
  double work = 1;
  for (const int64_t extent :
       product->Extents(first.shape, builder.type(operands[1]).shape)) {
    work *= extent;
  }
  return work;
}

std::optional<Tensor> FoldArrays(const Builder& builder, const Node& node,
                                 const ValueIds& operands,
                                 std::vector<Tensor> constants,
                                 double& work_left) {
  int64_t max_elements = kMaxNewElements;
  for (const Tensor& constant : constants) {
    max_elements = std::max(max_elements, constant.size());
  }
  const auto too_large = [&](ValueId operand) {
    return builder.type(operand).elements() > max_elements;
  };
  const double work = Work(builder, node, operands);
  if (work > work_left || node.type.elements() > max_elements ||
      std::ranges::any_of(operands, too_large)) {
    return std::nullopt;
  }
  work_left -= work;

  for (size_t i = 0; i < operands.size(); ++i) {
    const Node& operand = builder.node(operands[i]);
    if (!operand.As<ir::Broadcast>()) continue;
    absl::StatusOr<Tensor> expanded = ir::Evaluate(operand, {constants[i]});
    if (!expanded.ok()) return std::nullopt;
    constants[i] = *std::move(expanded);
  }
  absl::StatusOr<Tensor> value = ir::Evaluate(node, constants);
  return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
}

std::optional<ValueId> Fold(Builder& builder, const Node& node,
                            const ValueIds& operands, double& work_left) {
  if (IsVacuous(builder, node, operands)) {
    return Fill(builder, Tensor::Scalar(node.type.dtype, 0), node);
  }
  if (operands.empty() || node.As<ir::Keep>()) return std::nullopt;

  std::vector<Tensor> constants;
  for (const ValueId operand : operands) {
    const Tensor* constant = ConstantUnder(builder, operand);
    if (constant == nullptr) return std::nullopt;
    constants.push_back(*constant);
  }
  if (const std::optional<Tensor> scalar = FoldScalars(node, constants)) {
    return Fill(builder, *scalar, node);
  }
  if (node.As<ir::Broadcast>()) return std::nullopt;
  std::optional<Tensor> array =
      FoldArrays(builder, node, operands, std::move(constants), work_left);
  if (!array) return std::nullopt;
  return builder.Emit(ir::Constant{*std::move(array)}, {}, node.origin);
}

}  // namespace

ir::Program FoldConstants(const ir::Program& program) {
  double work_left = kMaxWork;
  return ir::Transform(
      program, [&](Builder& builder, ValueId value, const ValueIds& operands) {
        const Node& node = program.nodes[value];
        const std::optional<ValueId> folded =
            Fold(builder, node, operands, work_left);
        return folded ? *folded : builder.Emit(node.op, operands, node.origin);
      });
}

}  // namespace yolk::optimizer
