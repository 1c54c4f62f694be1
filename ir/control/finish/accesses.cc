#include "ir/control/finish/accesses.h"

#include <cstdlib>
#include <utility>
#include <variant>

#include "ir/axes.h"
#include "ir/control/validate.h"
#include "ir/control/windows.h"

namespace yolk::ir::control {
namespace {

// The most movements in a row that are looked through at once.
constexpr int kMaxMovements = 8;

// The permutation that puts the axes in the order of memory. Nullopt if they
// are, or if the view repeats along one.
std::optional<Dims> MemoryOrder(const View& view) {
  Dims axes, keys;
  for (int axis = 0; axis < std::ssize(view.shape); ++axis) {
    if (SurelyLess(view.shape[axis], 2)) continue;
    axes.push_back(axis);
    keys.push_back(-std::abs(view.strides[axis].typical()));
  }
  if (IsSorted(keys) || Contains(keys, 0)) return std::nullopt;
  Dims order = Iota(view.shape.size());
  const Dims sorted = Gather(axes, ArgSort(keys));
  for (size_t i = 0; i < axes.size(); ++i) order[axes[i]] = sorted[i];
  return order;
}

}  // namespace

Accesses::Accesses(Ssa& ssa, ValueId model)
    : ssa_(ssa),
      values_(ssa.values),
      origin_(values_.node(model).origin),
      time_(ssa.time(model)) {}

ValueId Accesses::Read(ValueId array, Window window) {
  window = WithoutConstantShifts(std::move(window));
  for (int left = kMaxMovements; left > 0; --left) {
    std::optional<Window> composed = Through(array, window);
    if (!composed) break;
    window = *std::move(composed);
    array = values_.operands(array)[0];
  }
  if (const std::optional<Dims> order = MemoryOrder(window.view)) {
    window.view = window.view.Transposed(*order);
    return Move(Transpose{Inverse(*order)}, Read(array, std::move(window)));
  }
  const Kind kind = values_.kind(array);
  if (kind == Kind::kWrite && AreSame(values_.window(array), window)) {
    return values_.operands(array)[1];
  }
  if (IsWhole(window, array)) return Reshaped(array, window.view.shape);
  if (window.shifts.empty() && kind == Kind::kOperation) {
    const auto& [shape, strides, offset] = window.view;
    return Move(Restride{shape, strides, offset}, array);
  }
  return ssa_.Read(array, window, origin_, time_);
}

ValueId Accesses::Write(ValueId array, Window window, ValueId elements,
                        bool is_only_user) {
  window = WithoutConstantShifts(std::move(window));
  if (IsRearrangedVariable(array)) {
    const ValueId inner = values_.operands(array)[0];
    const std::optional<Window> composed = Through(array, window);
    if (composed &&
        CheckWindow(*composed, values_.type(inner), /*is_written=*/true).ok()) {
      const ValueId written = Write(inner, *composed, elements, false);
      return Move(values_.node(array).op, written);
    }
  }
  if (const std::optional<Dims> order = MemoryOrder(window.view)) {
    window.view = window.view.Transposed(*order);
    elements = Move(Transpose{*order}, elements);
  }
  if (IsWhole(window, array)) {
    return Reshaped(elements, values_.type(array).shape);
  }
  const auto is_same = [&](ValueId other, Kind kind) {
    return values_.kind(other) == kind &&
           AreSame(values_.window(other), window);
  };
  if (is_same(elements, Kind::kRead) &&
      values_.operands(elements)[0] == array) {
    return array;
  }
  if (is_only_user && is_same(array, Kind::kWrite)) {
    array = values_.operands(array)[0];
  }
  return ssa_.Write(array, window, elements, origin_, time_);
}

// Movements that undo each other vanish. The optimizer does the rest.
ValueId Accesses::Move(Op movement, ValueId operand) {
  const Form form = FormOf(movement, {&values_.type(operand)});
  std::optional<Window> window = Window{std::get<form::Movement>(form).view};
  ValueId array = operand;
  for (int left = std::holds_alternative<Keep>(movement) ? 0 : kMaxMovements;
       window && left > 0; --left) {
    if (IsWhole(*window, array)) return Reshaped(array, window->view.shape);
    const Node& node = values_.node(array);
    if (node.operands.empty() || node.As<Keep>() != nullptr) break;
    window = Through(array, *window);
    array = node.operands[0];
  }
  return ssa_.Emit(std::move(movement), {operand}, origin_, time_);
}

Window Accesses::WithoutConstantShifts(Window window) const {
  std::erase_if(window.shifts, [&](const Shift& shift) {
    const Tensor* index = values_.constant(shift.index);
    const std::optional<Extent> steps =
        index != nullptr ? Resolve(shift, index->GetInteger(0)) : std::nullopt;
    if (steps) window.view.offset += *steps * shift.stride;
    return steps.has_value();
  });
  return window;
}

bool Accesses::IsWhole(const Window& window, ValueId array) const {
  return window.shifts.empty() && window.view.IsDense() &&
         NumElements(window.view.shape) ==
             NumElements(values_.type(array).shape);
}

std::optional<Window> Accesses::Through(ValueId view,
                                        const Window& window) const {
  if (values_.kind(view) != Kind::kRead) {
    const std::optional<View> movement = values_.movement(view);
    return movement ? Compose(*movement, window) : std::nullopt;
  }
  const auto& [inner, shifts] = values_.window(view);
  std::optional<Window> composed = Compose(inner, window);
  if (!composed) return std::nullopt;
  composed->shifts.insert(composed->shifts.begin(), shifts.begin(),
                          shifts.end());
  return composed;
}

bool Accesses::IsRearrangedVariable(ValueId value) const {
  for (int left = kMaxMovements; left > 0; --left) {
    const Node& node = values_.node(value);
    if (node.As<Transpose>() == nullptr && node.As<Reshape>() == nullptr) break;
    value = node.operands[0];
    const Kind kind = values_.kind(value);
    if (kind == Kind::kPhi || kind == Kind::kWrite) return true;
  }
  return false;
}

ValueId Accesses::Reshaped(ValueId value, Shape shape) {
  if (values_.node(value).As<Reshape>() != nullptr) {
    value = values_.operands(value)[0];
  }
  if (values_.type(value).shape == shape) return value;
  return ssa_.Emit(Reshape{std::move(shape)}, {value}, origin_, time_);
}

}  // namespace yolk::ir::control
