#include "ir/sizes.h"

#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "ir/axes.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// An attribute of an operation, with `map` applied to any extents in it.
template <typename Field>
Field Mapped(const Field& field, ExtentMap /*map*/) {
  return field;
}
Extent Mapped(Extent extent, ExtentMap map) { return map(extent); }
Shape Mapped(Shape shape, ExtentMap map) {
  for (Extent& extent : shape) extent = map(extent);
  return shape;
}
Type Mapped(const Type& type, ExtentMap map) {
  return {type.dtype, Mapped(type.shape, map)};
}

template <typename Field>
void CollectFrom(const Field& field, Symbols& symbols) {
  if constexpr (std::same_as<Field, Type>) {
    CollectSymbols(field.shape, symbols);
  } else if constexpr (std::same_as<Field, Extent> ||
                       std::same_as<Field, Shape>) {
    CollectSymbols(field, symbols);
  }
}

// If `node` picks an extreme element along an axis that its operand, which has
// become `x`, leaves empty: a scalar to stand for each of its results.
std::optional<Tensor> ExtremeOfNothing(const Node& node, const Type& x) {
  if (const auto* pick = node.As<ArgReduce>(); pick && x.shape[pick->axis] == 0)
    return Tensor::Scalar(DType::kI64, 0);
  const auto* reduce = node.As<Reduce>();
  if (reduce == nullptr || !IsEmpty(Gather(x.shape, reduce->axes)) ||
      reduce->Infer({&x}).ok()) {
    return std::nullopt;
  }
  return Identity(reduce->function, x.dtype);
}

absl::StatusOr<ValueId> AddMapped(Builder& builder, const Node& node,
                                  const ValueIds& operands, ExtentMap map) {
  if (operands.size() == 1) {
    if (const auto filler = ExtremeOfNothing(node, builder.type(operands[0]))) {
      return builder.Add(Broadcast{Mapped(node.type.shape, map), {}},
                         {builder.Emit(Constant{*filler}, {})}, node.origin);
    }
  }
  return builder.Add(MapExtents(node.op, map), operands, node.origin);
}

}  // namespace

void CollectSymbols(Extent extent, Symbols& symbols) {
  if (extent.is_constant()) return;
  for (const Extent::Term& term : extent.terms())
    symbols.insert(term.factors.begin(), term.factors.end());
}

void CollectSymbols(const Shape& shape, Symbols& symbols) {
  for (const Extent extent : shape) CollectSymbols(extent, symbols);
}

void CollectSymbols(const View& view, Symbols& symbols) {
  CollectSymbols(view.shape, symbols);
  CollectSymbols(view.strides, symbols);
  CollectSymbols(view.offset, symbols);
}

void CollectSymbols(const Op& op, Symbols& symbols) {
  const auto collect = [&](const auto&... fields) {
    (CollectFrom(fields, symbols), ...);
  };
  std::visit([&](const auto& which) { std::apply(collect, which.Fields()); },
             op);
}

void CollectSymbols(const Program& program, Symbols& symbols) {
  for (const Parameter& parameter : program.parameters)
    CollectSymbols(parameter.type.shape, symbols);
  for (const Node& node : program.nodes) CollectSymbols(node.op, symbols);
}

Op MapExtents(const Op& op, ExtentMap map) {
  return std::visit(
      [&]<typename T>(const T& which) -> Op {
        return std::apply(
            [&](const auto&... fields) { return T{Mapped(fields, map)...}; },
            which.Fields());
      },
      op);
}

absl::StatusOr<Program> MapExtents(const Program& program, ExtentMap map) {
  std::vector<Parameter> parameters = program.parameters;
  for (Parameter& parameter : parameters) {
    parameter.type = Mapped(parameter.type, map);
    YOLK_RETURN_IF_ERROR(CheckShape(parameter.type.shape));
  }
  Builder builder(std::move(parameters));
  std::vector<ValueId> replaced;
  for (const Node& node : program.nodes) {
    ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = replaced[operand];
    YOLK_ASSIGN_OR_RETURN(replaced.emplace_back(),
                          AddMapped(builder, node, operands, map));
  }
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = replaced[output];
  return builder.Finish(outputs, program.num_printed);
}

Shape WithSizes(Shape shape, const Sizes& sizes) {
  for (Extent& extent : shape) extent = extent.With(sizes);
  return shape;
}

Type WithSizes(Type type, const Sizes& sizes) {
  return {type.dtype, WithSizes(std::move(type.shape), sizes)};
}

View WithSizes(View view, const Sizes& sizes) {
  return {WithSizes(std::move(view.shape), sizes),
          WithSizes(std::move(view.strides), sizes), view.offset.With(sizes)};
}

Op WithSizes(const Op& op, const Sizes& sizes) {
  return MapExtents(op, [&](Extent extent) { return extent.With(sizes); });
}

absl::StatusOr<Program> WithSizes(const Program& program, const Sizes& sizes) {
  return MapExtents(program, [&](Extent extent) { return extent.With(sizes); });
}

}  // namespace yolk::ir
