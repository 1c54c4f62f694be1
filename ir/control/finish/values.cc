#include "ir/control/finish/values.h"

#include <variant>

namespace yolk::ir::control {
namespace {

// All that decides which elements a window has.
std::vector<int64_t> KeyOf(const Window& window) {
  const auto& [shape, strides, offset] = window.view;
  std::vector<int64_t> key = {std::ssize(shape), offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    key.insert(key.end(), {shape[axis], shape[axis] > 1 ? strides[axis] : 0});
  }
  for (const Shift& shift : window.shifts) {
    key.insert(key.end(),
               {shift.index, shift.stride, shift.extent, shift.wraps});
  }
  return key;
}

ValueIds AndIndices(ValueIds operands, const Window& window) {
  for (const Shift& shift : window.shifts) operands.push_back(shift.index);
  return operands;
}

}  // namespace

bool AreSame(const Window& a, const Window& b) { return KeyOf(a) == KeyOf(b); }

Window WithIndices(Window window, const ValueIds& operands) {
  const ValueId* index = operands.end() - window.shifts.size();
  for (Shift& shift : window.shifts) shift.index = *index++;
  return window;
}

ValueId Values::AddPhi(Label label, const Type& type, const Origin& origin) {
  return Add({.kind = Kind::kPhi, .label = label}, type, origin);
}

ValueId Values::AddCounter(Label label, const Origin& origin) {
  return Add({.kind = Kind::kCounter, .label = label}, {DType::kI64, {}},
             origin);
}

ValueId Values::Unset(const Type& type) {
  return AddShared({Kind::kUnset}, type, {});
}

ValueId Values::Read(ValueId array, const Window& window,
                     const Origin& origin) {
  return AddShared({Kind::kRead, AndIndices({array}, window), window},
                   {type(array).dtype, window.view.shape}, origin);
}

ValueId Values::Write(ValueId array, const Window& window, ValueId elements,
                      const Origin& origin) {
  return AddShared(
      {Kind::kWrite, AndIndices({array, elements}, window), window},
      type(array), origin);
}

ValueId Values::Check(Shift shift) {
  shift.stride = 0;
  return AddShared({Kind::kCheck, {shift.index}, {.shifts = {shift}}},
                   {DType::kI64, {}}, {shift.position});
}

Kind Values::kind(ValueId value) const {
  if (const Hidden* hidden = Find(value)) return hidden->kind;
  return node(value).As<Input>() != nullptr ? Kind::kParameter
                                            : Kind::kOperation;
}

const ValueIds& Values::operands(ValueId value) const {
  const Hidden* hidden = Find(value);
  return hidden != nullptr ? hidden->operands : node(value).operands;
}

const Tensor* Values::constant(ValueId value) const {
  const auto* constant = node(value).As<Constant>();
  return constant != nullptr ? &constant->value : nullptr;
}

std::optional<View> Values::movement(ValueId value) const {
  if (node(value).operands.size() != 1) return std::nullopt;
  Form form = builder_.form(value);
  auto* movement = std::get_if<form::Movement>(&form);
  if (movement == nullptr) return std::nullopt;
  return std::move(movement->view);
}

const Values::Hidden* Values::Find(ValueId value) const {
  return value < std::ssize(by_value_) ? by_value_[value] : nullptr;
}

ValueId Values::Add(Hidden hidden, Type type, const Origin& origin) {
  const ValueId value =
      builder_.Emit(Input{-1 - size(), std::move(type)}, {}, origin);
  by_value_.resize(size());
  by_value_[value] = &hidden_.emplace_back(std::move(hidden));
  return value;
}

ValueId Values::AddShared(Hidden hidden, Type type, const Origin& origin) {
  std::vector<int64_t> key = KeyOf(hidden.window);
  key.insert(key.end(), hidden.operands.begin(), hidden.operands.end());
  key.push_back(static_cast<int64_t>(hidden.kind));
  const auto [entry, is_new] = known_.try_emplace({type, std::move(key)});
  if (is_new) entry->second = Add(std::move(hidden), std::move(type), origin);
  return entry->second;
}

}  // namespace yolk::ir::control
