#include "frontend/elements.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <variant>

#include "frontend/limits.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/layout.h"

namespace yolk::frontend {
namespace {

namespace numpy = ir::numpy;
using ir::ValueId;

// Of functions inside each other that are looked through.
constexpr int kDeepest = 6;

struct Element {
  ValueId array;
  int64_t position;
};

// Where a layout or a join takes the element from, if `x` is one.
std::optional<Element> SourceOf(numpy::ArrayBuilder& b, Element x) {
  const ir::ValueIds operands = b.node(x.array).operands;
  if (!std::ranges::all_of(
          operands, [&](ValueId y) { return b.shape(y).is_constant(); })) {
    return std::nullopt;
  }
  const ir::Dims shape = b.shape(x.array).constants();
  ir::Dims index(shape.size());
  for (int axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = x.position % shape[axis];
    x.position /= shape[axis];
  }
  const ir::Form form = b.builder().form(x.array);
  ValueId source = 0;
  ir::View view;
  if (const auto* movement = std::get_if<ir::form::Movement>(&form)) {
    source = operands[0];
    view = movement->view;
  } else if (const auto* join = std::get_if<ir::form::Pieces>(&form)) {
    const int64_t seam = b.shape(operands[0])[join->axis].constant();
    const bool is_second = index[join->axis] >= seam;
    if (is_second) index[join->axis] -= seam;
    source = operands[is_second];
    view = ir::View::Dense(b.shape(source));
  } else {
    return std::nullopt;
  }
  ir::Extent position = view.offset;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    position += index[axis] * view.strides[axis];
  }
  if (!position.is_constant()) return std::nullopt;
  return Element{source, position.constant()};
}

ValueId ElementOf(numpy::ArrayBuilder& b, Element x, int depth) {
  while (const std::optional<Element> source = SourceOf(b, x)) x = *source;
  if (b.rank(x.array) == 0) return x.array;
  ir::Node node = b.node(x.array);
  if (!node.As<ir::Elementwise>() || depth == kDeepest) {
    return *numpy::Index(b, numpy::Flatten(b, x.array),
                         {ir::Extent(x.position)});
  }
  for (ValueId& operand : node.operands) {
    operand = ElementOf(b, {operand, x.position}, depth + 1);
  }
  return b.Emit(std::move(node.op), node.operands);
}

std::optional<ValueId> InIntegers(numpy::ArrayBuilder& b, ValueId x,
                                  int depth) {
  using enum ir::Function;
  if (const std::optional<ir::Tensor> known = b.Known(x)) {
    const double number = known->Get(0);
    if (number != std::floor(number) || std::abs(number) >= kExactIntegers) {
      return std::nullopt;
    }
    return b.Scalar(ir::DType::kI64, number);
  }
  ir::Node node = b.node(x);
  if (node.Applies(kToF64) && b.node(node.operands[0]).As<ir::Size>()) {
    return node.operands[0];
  }
  constexpr ir::Function kWhole[] = {kAdd,    kSubtract, kMultiply,
                                     kNegate, kMaximum,  kMinimum};
  if (depth == kDeepest ||
      std::ranges::none_of(kWhole, [&](auto f) { return node.Applies(f); })) {
    return std::nullopt;
  }
  for (ValueId& operand : node.operands) {
    const std::optional<ValueId> integer = InIntegers(b, operand, depth + 1);
    if (!integer) return std::nullopt;
    operand = *integer;
  }
  return b.Emit(std::move(node.op), node.operands);
}

}  // namespace

ValueId ElementOf(numpy::ArrayBuilder& b, ValueId x, int64_t position) {
  return ElementOf(b, {x, position}, /*depth=*/0);
}

std::optional<ValueId> InIntegers(numpy::ArrayBuilder& b, ValueId x) {
  return InIntegers(b, x, /*depth=*/0);
}

}  // namespace yolk::frontend
