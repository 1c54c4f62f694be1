#include "ir/control/finish/values.h"

#include <variant>

#include "ir/control/sizes.h"

namespace yolk::ir::control {
namespace {

// All that decides which elements a window has.
std::vector<Extent> KeyOf(const Window& window) {
  const auto& [shape, strides, offset] = window.view;
  std::vector<Extent> key = {std::ssize(shape), offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    key.insert(key.end(),
               {shape[axis], SurelyLess(shape[axis], 2) ? 0 : strides[axis]});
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

Extent Values::AddSize(ValueId value, Symbol like) {
  if (const Tensor* number = constant(value)) return number->GetInteger(0);
  if (const auto* size = node(value).As<Size>()) return size->extent;
  const Symbol*& symbol = symbol_of_[value];
  if (symbol == nullptr) {
    like.id = definitions_.size();
    symbol = &definitions_.emplace(std::move(like), value).first->first;
  }
  return Extent(*symbol);
}

ValueId Values::ValueOf(Extent extent) const {
  if (!extent.is_constant()) return builder_.Emit(Size{extent}, {});
  return builder_.Emit(
      Constant{Tensor::OfIntegers({DType::kI64, {}}, {extent.constant()})}, {});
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

ValueId Values::definition(const Symbol& symbol) const {
  const auto found = definitions_.find(symbol);
  return found == definitions_.end() ? kNone : found->second;
}

const Symbol* Values::symbol_of(ValueId value) const {
  const auto found = symbol_of_.find(value);
  return found == symbol_of_.end() ? nullptr : found->second;
}

bool Values::IsFedWith(const Symbol& symbol, ValueId phi) const {
  const ValueId size = definition(symbol);
  return size != kNone && kind(size) == Kind::kPhi && label(size) == label(phi);
}

const Symbols& Values::symbols(ValueId value) const {
  static const Symbols& none = *new Symbols;
  if (definitions_.empty()) return none;
  const auto [entry, is_new] = symbols_.try_emplace(value);
  Symbols& symbols = entry->second;
  if (!is_new) return symbols;
  // The operation of a hidden value is an Input of its type.
  CollectSymbols(node(value).op, symbols);
  for (const ValueId x : node(value).operands) {
    CollectSymbols(type(x).shape, symbols);
  }
  if (const Hidden* hidden = Find(value))
    CollectSymbols(hidden->window, symbols);
  return symbols;
}

ValueIds Values::needs(ValueId value) const {
  ValueIds needs = operands(value);
  for (const Symbol& symbol : symbols(value)) {
    const ValueId size = definition(symbol);
    if (size != kNone) needs.push_back(size);
  }
  return needs;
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
  std::vector<Extent> key = KeyOf(hidden.window);
  key.insert(key.end(), hidden.operands.begin(), hidden.operands.end());
  key.emplace_back(static_cast<int64_t>(hidden.kind));
  const auto [entry, is_new] = known_.try_emplace({type, std::move(key)});
  if (is_new) entry->second = Add(std::move(hidden), std::move(type), origin);
  return entry->second;
}

}  // namespace yolk::ir::control
