#include "ir/spelling/speller.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"
#include "ir/numpy/shapes.h"
#include "ir/spelling/subscripts.h"

namespace yolk::ir::spelling {
namespace {

// Nested joins are written as one of at most this many parts.
constexpr size_t kMostJoined = 32;

// Without the leading unit axes, which NumPy's rules supply.
Shape Trimmed(const Shape& shape) {
  return {std::find_if(shape.begin(), shape.end(),
                       [](Extent extent) { return extent != 1; }),
          shape.end()};
}

// Whether NumPy's rules read both shapes alike when they broadcast to `rank`.
bool AlignAlike(const Shape& a, const Shape& b, size_t rank) {
  return a.size() <= rank && Trimmed(a) == Trimmed(b);
}

Shape AlignedShape(const Node& broadcast) {
  const Broadcast& op = *broadcast.As<Broadcast>();
  return WithUnitAxes(op.shape, Complement(op.kept, op.shape.size()));
}

}  // namespace

absl::string_view SymbolOrName(Function function) {
  using enum Function;
  constexpr std::pair<Function, absl::string_view> kSymbols[] = {
      {kNegate, "-"},     {kLess, "<"},         {kLessEqual, "<="},
      {kEqual, "=="},     {kNotEqual, "!="},    {kAnd, "&"},
      {kOr, "|"},         {kXor, "^"},          {kNot, "~"},
      {kModulo, "%"},     {kFloorDivide, "//"}, {kShiftLeft, "<<"},
      {kShiftRight, ">>"}};
  for (const auto& [which, symbol] : kSymbols) {
    if (which == function) return symbol;
  }
  return Info(function).name;
}

Phrase Speller::Spell(ValueId value) const {
  const std::optional<Reduction> reduction = AsReduction(value);
  return reduction ? SpellReduction(*reduction, /*keepdims=*/false)
                   : SpellNode(node(value));
}

const Tensor* Speller::AsScalar(ValueId value) const {
  if (Absorb<Broadcast>(value)) value = node(value).operands[0];
  const auto* constant = node(value).As<Constant>();
  return constant && shape(value).empty() ? &constant->value : nullptr;
}

std::optional<Speller::Reduction> Speller::AsReduction(ValueId value) const {
  const Node& outer = node(value);
  if (const auto* reduce = outer.As<Reduce>()) {
    return Reduction{Name(outer.op), outer.operands[0], reduce->axes};
  }
  if (outer.op != Op(Elementwise{Function::kDivide})) return std::nullopt;
  const auto* sum = Absorb<Reduce>(outer.operands[0]);
  const Tensor* divisor = AsScalar(outer.operands[1]);
  if (!sum || sum->function != Function::kAdd || !divisor) return std::nullopt;
  const ValueId x = node(outer.operands[0]).operands[0];
  const Extent count = NumElements(Gather(shape(x), sum->axes));
  if (!count.is_constant() ||
      *divisor != Tensor::Scalar(outer.type.dtype, count.constant())) {
    return std::nullopt;
  }
  return Reduction{"mean", x, sum->axes};
}

std::optional<Phrase> Speller::WithKeepDims(
    ValueId value, absl::FunctionRef<bool(const Shape&)> fits) const {
  if (!context_.may_absorb(value)) return std::nullopt;
  const std::optional<Reduction> reduction = AsReduction(value);
  if (!reduction ||
      !fits(WithUnitAxes(shape(reduction->operand), reduction->axes))) {
    return std::nullopt;
  }
  return SpellReduction(*reduction, /*keepdims=*/true);
}

Phrase Speller::Aligned(const Node& broadcast) const {
  const Shape wanted = AlignedShape(broadcast);
  const auto fits = [&](const Shape& candidate) {
    return AlignAlike(candidate, wanted, wanted.size());
  };
  ValueId x = broadcast.operands[0];
  if (fits(shape(x))) return Refer(x);
  if (Absorb<Reshape>(x)) x = node(x).operands[0];
  if (fits(shape(x))) return Refer(x);
  if (std::optional<Phrase> phrase = WithKeepDims(x, fits)) return *phrase;
  return Reshaped(x, Trimmed(wanted));
}

std::vector<Phrase> Speller::ImplicitOperands(const Node& user) const {
  const auto is_numeric = [&](ValueId x) {
    return node(x).type.dtype != DType::kBool;
  };
  // Some operand must bring the result's rank, and each of its extents.
  Shape implied;
  bool has_typed_operand = false;
  for (const ValueId x : user.operands) {
    implied = *BroadcastShapes(implied, Absorb<Broadcast>(x)
                                            ? Trimmed(AlignedShape(node(x)))
                                            : shape(x));
    has_typed_operand |=
        AsScalar(x) == nullptr && is_numeric(x) && LendsType(x);
  }
  bool explicit_next = implied != user.type.shape;
  std::vector<Phrase> operands;
  for (const ValueId x : user.operands) {
    if (std::exchange(explicit_next, false)) {
      operands.push_back(Refer(x));
    } else if (AsScalar(x) && is_numeric(x) && has_typed_operand) {
      operands.push_back(Literal(*AsScalar(x)));
    } else {
      operands.push_back(Absorb<Broadcast>(x) ? Aligned(node(x)) : Refer(x));
    }
  }
  return operands;
}

Phrase Speller::SpellOp(const Elementwise& op, const Node& self) const {
  const std::vector<Phrase> x = ImplicitOperands(self);
  const absl::string_view name = SymbolOrName(op.function);
  if ((name == "<" || name == "<=") && AsScalar(self.operands[0])) {
    return Infix(x[1], name == "<" ? ">" : ">=", x[0]);
  }
  if (FindOperator(name, x.size()) != nullptr) {
    return x.size() == 1 ? Prefix(name, x[0]) : Infix(x[0], name, x[1]);
  }
  // `**` refuses an exponent that it knows to be negative.
  const Tensor* exponent = AsScalar(self.operands.back());
  if (op.function == Function::kIntegerPower && exponent != nullptr &&
      exponent->Get(0) > 0) {
    return Infix(x[0], "**", x[1]);
  }
  return Applied(op.function, x);
}

Phrase Speller::SpellOp(const Reshape& op, const Node& self) const {
  const ValueId x = self.operands[0];
  const auto fits = [&](const Shape& kept) { return kept == op.shape; };
  if (std::optional<Phrase> phrase = WithKeepDims(x, fits)) return *phrase;
  if (const Slice* slice = Absorb<Slice>(x)) {
    const ValueId whole = node(x).operands[0];
    Dims dropped;
    for (size_t axis = 0; axis < slice->shape.size(); ++axis) {
      if (slice->shape[axis] == 1 && shape(whole)[axis] != 1)
        dropped.push_back(axis);
    }
    if (fits(Gather(slice->shape, Complement(dropped, slice->shape.size())))) {
      return Sliced(whole, *slice, dropped);
    }
  }
  return Reshaped(x, op.shape);
}

Phrase Speller::SpellOp(const Foreign& op, const Node& self) const {
  std::vector<Phrase> operands = {
      {"\"" + absl::CEscape(NameOfForeign(op.routine)) + "\""}};
  for (const ValueId x : self.operands) operands.push_back(Refer(x));
  return Call(op.name(), Listed(operands));
}

Phrase Speller::SpellOp(const Slice& op, const Node& self) const {
  return Sliced(self.operands[0], op);
}

Phrase Speller::Sliced(ValueId x, const Slice& slice,
                       const Dims& dropped) const {
  const Phrase phrase = Suffix(Refer(x), Subscripts(slice, shape(x), dropped));
  const Dims kept = Complement(dropped, slice.shape.size());
  const bool is_fixed_part = std::ranges::any_of(kept, [&](int64_t axis) {
    return slice.shape[axis].is_constant() && !shape(x)[axis].is_constant();
  });
  return is_fixed_part ? WithKnownShape(phrase, Gather(slice.shape, kept))
                       : phrase;
}

std::string Speller::Parts(const Join& op, const Node& self) const {
  std::vector<std::string> parts;
  std::vector<ValueId> rest = {self.operands[1], self.operands[0]};
  while (!rest.empty()) {
    const ValueId x = rest.back();
    rest.pop_back();
    const Join* inner = Absorb<Join>(x);
    if (inner && *inner == op && parts.size() + rest.size() + 1 < kMostJoined) {
      rest.insert(rest.end(), node(x).operands.rbegin(),
                  node(x).operands.rend());
    } else {
      parts.push_back(Refer(x).text);
    }
  }
  return absl::StrJoin(parts, ", ");
}

std::string Speller::Window(const Update& op, const Node& self) const {
  return Subscripts(Slice{op.start, op.step, shape(self.operands[1])},
                    self.type.shape);
}

std::string Speller::Written(ValueId values) const {
  const Tensor* number = AsScalar(values);
  return (number ? Literal(*number) : Refer(values)).text;
}

}  // namespace yolk::ir::spelling
