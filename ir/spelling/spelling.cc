#include "ir/spelling/spelling.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"
#include "ir/numpy/shapes.h"
#include "ir/spelling/constants.h"
#include "ir/spelling/contraction.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/linalg.h"
#include "ir/spelling/subscripts.h"
#include "support/check.h"

namespace yolk::ir::spelling {
namespace {

// Nested joins are written as one `concat` of at most this many parts.
constexpr size_t kMostJoined = 32;

// The operator or the function that Toy has for `function`.
absl::string_view ToyName(Function function) {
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

// As in `x.at[i].add(y)`.
absl::string_view MethodName(Function function) {
  if (function == Function::kSecond) return "set";
  const Operator* op = FindOperator(ToyName(function), 2);
  return op != nullptr ? op->word : ToyName(function);
}

Phrase SpellScan(const form::Scan& scan, const Phrase& x, DType dtype) {
  switch (scan.function) {
    case Function::kAdd:
      return Narrowed(Call("cumsum", x, scan.axis), dtype);
    case Function::kMultiply:
      return Narrowed(Call("cumprod", x, scan.axis), dtype);
    case Function::kMaximum:
    case Function::kOr:
      return Call("cummax", x, scan.axis);
    default:
      return Call("cummin", x, scan.axis);
  }
}

// Without the leading unit axes, which NumPy's rules supply.
Dims Trimmed(const Dims& shape) {
  return {std::find_if(shape.begin(), shape.end(),
                       [](int64_t extent) { return extent != 1; }),
          shape.end()};
}

// Whether NumPy's rules read both shapes alike when they broadcast to `rank`.
bool AlignAlike(const Dims& a, const Dims& b, size_t rank) {
  return a.size() <= rank && Trimmed(a) == Trimmed(b);
}

class Speller {
 public:
  explicit Speller(const SpellingContext& context) : context_(context) {}

  Phrase Spell(ValueId value) const {
    if (const std::optional<Reduction> reduction = AsReduction(value)) {
      return SpellReduction(*reduction, /*keepdims=*/false);
    }
    const Node& self = node(value);
    return std::visit([&](const auto& op) { return SpellOp(op, self); },
                      self.op);
  }

 private:
  // A Reduce, or the division that makes a mean of one.
  struct Reduction {
    absl::string_view name;
    ValueId operand;
    Dims axes;
  };

  const Node& node(ValueId value) const {
    return context_.program.nodes[value];
  }
  const Dims& shape(ValueId value) const { return node(value).type.shape; }
  Phrase Refer(ValueId value) const { return context_.refer(value); }
  bool IsNumeric(ValueId value) const {
    return node(value).type.dtype != DType::kBool;
  }

  // The operation of `value` if it is a T that need not be mentioned, or null.
  template <typename T>
  const T* Absorb(ValueId value) const {
    return context_.may_absorb(value) ? node(value).As<T>() : nullptr;
  }

  // The number that fills `value`, or null.
  const Tensor* AsScalar(ValueId value) const {
    if (Absorb<Broadcast>(value)) value = node(value).operands[0];
    const auto* constant = node(value).As<Constant>();
    return constant && shape(value).empty() ? &constant->value : nullptr;
  }

  std::optional<Reduction> AsReduction(ValueId value) const {
    const Node& outer = node(value);
    if (const auto* reduce = outer.As<Reduce>()) {
      return Reduction{Name(outer.op), outer.operands[0], reduce->axes};
    }
    if (outer.op != Op(Elementwise{Function::kDivide})) return std::nullopt;
    const auto* sum = Absorb<Reduce>(outer.operands[0]);
    const Tensor* divisor = AsScalar(outer.operands[1]);
    if (!sum || sum->function != Function::kAdd || !divisor)
      return std::nullopt;
    const ValueId x = node(outer.operands[0]).operands[0];
    const double count = NumElements(Gather(shape(x), sum->axes));
    if (*divisor != Tensor::Scalar(outer.type.dtype, count))
      return std::nullopt;
    return Reduction{"mean", x, sum->axes};
  }

  Phrase SpellReduction(const Reduction& reduction, bool keepdims) const {
    const auto& [name, operand, axes] = reduction;
    Phrase arguments = Refer(operand);
    if (keepdims || axes.size() < shape(operand).size()) {
      absl::StrAppend(&arguments.text, ", ", ToString(axes),
                      keepdims ? ", keepdims" : "");
    }
    const Phrase call = Call(name, arguments);
    const bool widens = name == "sum" || name == "prod";
    return widens ? Narrowed(call, node(operand).type.dtype) : call;
  }

  // `value` as a reduction with `keepdims`, if `fits` accepts that shape.
  std::optional<Phrase> WithKeepDims(
      ValueId value, absl::FunctionRef<bool(const Dims&)> fits) const {
    if (!context_.may_absorb(value)) return std::nullopt;
    const std::optional<Reduction> reduction = AsReduction(value);
    if (!reduction ||
        !fits(WithUnitAxes(shape(reduction->operand), reduction->axes))) {
      return std::nullopt;
    }
    return SpellReduction(*reduction, /*keepdims=*/true);
  }

  // The operand of a Broadcast, with unit axes where NumPy's rules need them.
  Phrase Aligned(const Node& broadcast) const {
    const Dims wanted = AlignedShape(broadcast);
    const auto fits = [&](const Dims& candidate) {
      return AlignAlike(candidate, wanted, wanted.size());
    };
    ValueId x = broadcast.operands[0];
    if (fits(shape(x))) return Refer(x);
    if (Absorb<Reshape>(x)) x = node(x).operands[0];
    if (fits(shape(x))) return Refer(x);
    if (std::optional<Phrase> phrase = WithKeepDims(x, fits)) return *phrase;
    return Call("reshape", Refer(x), ToString(Trimmed(wanted)));
  }

  static Dims AlignedShape(const Node& broadcast) {
    const Broadcast& op = *broadcast.As<Broadcast>();
    return WithUnitAxes(op.shape, Complement(op.kept, op.shape.size()));
  }

  // Leaves out the broadcasts and the casts of numbers that Toy would put back.
  std::vector<Phrase> ImplicitOperands(const Node& user) const {
    // Some operand must bring the result's rank, and each of its extents.
    Dims implied;
    bool has_typed_operand = false;
    for (const ValueId x : user.operands) {
      implied = *BroadcastShapes(implied, Absorb<Broadcast>(x)
                                              ? Trimmed(AlignedShape(node(x)))
                                              : shape(x));
      has_typed_operand |= AsScalar(x) == nullptr && IsNumeric(x);
    }
    bool explicit_next = implied != user.type.shape;
    std::vector<Phrase> operands;
    for (const ValueId x : user.operands) {
      if (std::exchange(explicit_next, false)) {
        operands.push_back(Refer(x));
      } else if (AsScalar(x) && IsNumeric(x) && has_typed_operand) {
        operands.push_back(Untyped(*AsScalar(x), /*abridge=*/false));
      } else {
        operands.push_back(Absorb<Broadcast>(x) ? Aligned(node(x)) : Refer(x));
      }
    }
    return operands;
  }

  static Phrase SpellOp(const Input&, const Node&) { YOLK_UNREACHABLE(); }
  static Phrase SpellOp(const Reduce&, const Node&) { YOLK_UNREACHABLE(); }

  // An operation with no spelling of its own, or of its form, is a call of its
  // name, on its operands and then its numbers.
  template <typename Other>
  Phrase SpellOp(const Other& op, const Node& self) const {
    std::vector<const Type*> types;
    for (const ValueId x : self.operands) types.push_back(&node(x).type);
    const Form form = op.AsForm(types);
    if (const auto* scan = std::get_if<form::Scan>(&form)) {
      return SpellScan(*scan, Refer(self.operands[0]), self.type.dtype);
    }
    std::vector<std::string> arguments;
    for (const ValueId x : self.operands) arguments.push_back(Refer(x).text);
    for (const auto& [numbers, is_list] : NumbersOf(self.op)) {
      arguments.push_back(is_list ? ToString(numbers)
                                  : absl::StrCat(numbers[0]));
    }
    return Call(Name(self.op), {absl::StrJoin(arguments, ", ")});
  }

  Phrase SpellOp(const Constant& op, const Node& self) const {
    return Typed(Untyped(op.value, context_.abridge_constants),
                 self.type.dtype);
  }

  Phrase SpellOp(const Transpose& op, const Node& self) const {
    return Transposed(Refer(self.operands[0]), op.permutation);
  }

  Phrase SpellOp(const Reshape& op, const Node& self) const {
    const ValueId x = self.operands[0];
    const auto fits = [&](const Dims& kept) { return kept == op.shape; };
    if (std::optional<Phrase> phrase = WithKeepDims(x, fits)) return *phrase;
    if (const Slice* slice = Absorb<Slice>(x)) {
      const ValueId whole = node(x).operands[0];
      Dims dropped;
      for (size_t axis = 0; axis < slice->shape.size(); ++axis) {
        if (slice->shape[axis] == 1 && shape(whole)[axis] > 1)
          dropped.push_back(axis);
      }
      if (fits(
              Gather(slice->shape, Complement(dropped, slice->shape.size())))) {
        return Suffix(Refer(whole), Subscripts(*slice, shape(whole), dropped));
      }
    }
    return Call("reshape", Refer(x), ToString(op.shape));
  }

  Phrase SpellOp(const Broadcast& op, const Node& self) const {
    return Call("broadcast", Aligned(self), ToString(op.shape));
  }

  Phrase SpellOp(const Elementwise& op, const Node& self) const {
    const std::vector<Phrase> x = ImplicitOperands(self);
    const absl::string_view name = ToyName(op.function);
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
    const auto append = [](std::string* text, const Phrase& operand) {
      *text += operand.text;
    };
    return Call(name, {absl::StrJoin(x, ", ", append)});
  }

  Phrase SpellOp(const Contract& op, const Node& self) const {
    const ValueId a = self.operands[0];
    const ValueId b = self.operands[1];
    const Phrase left = Refer(a);
    return SpellContraction(op, left, Refer(b), op.Extents(shape(a), shape(b)),
                            self.type.dtype);
  }

  Phrase SpellOp(const Slice& op, const Node& self) const {
    const ValueId x = self.operands[0];
    return Suffix(Refer(x), Subscripts(op, shape(x)));
  }

  Phrase SpellOp(const Diagonal& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    const int rank = self.type.rank();
    if (rank == 1) return Call("diag", x);
    // Toy puts the diagonal last.
    return Transposed(
        Call("diagonal", x, 0, op.first, op.second),
        Inverse(Concat(Complement({op.first}, rank), {op.first})));
  }

  Phrase SpellOp(const Restride& op, const Node& self) const {
    const ValueId x = self.operands[0];
    const View view = std::get<form::Movement>(op.AsForm({&node(x).type})).view;
    return Call("restride", Refer(x), ToString(view.shape),
                ToString(view.strides), view.offset);
  }

  Phrase SpellOp(const Join& op, const Node& self) const {
    std::vector<std::string> parts;
    std::vector<ValueId> rest = {self.operands[1], self.operands[0]};
    while (!rest.empty()) {
      const ValueId x = rest.back();
      rest.pop_back();
      const Join* inner = Absorb<Join>(x);
      if (inner && *inner == op &&
          parts.size() + rest.size() + 1 < kMostJoined) {
        rest.insert(rest.end(), node(x).operands.rbegin(),
                    node(x).operands.rend());
      } else {
        parts.push_back(Refer(x).text);
      }
    }
    return Call("concat", {"{" + absl::StrJoin(parts, ", ") + "}"}, op.axis);
  }

  Phrase SpellOp(const Pad& op, const Node& self) const {
    std::vector<std::string> pairs;
    pairs.reserve(op.before.size());
    for (size_t axis = 0; axis < op.before.size(); ++axis) {
      pairs.push_back(ToString(Dims{op.before[axis], op.after[axis]}));
    }
    const std::string widths =
        pairs.empty() ? "0" : "[" + absl::StrJoin(pairs, ",") + "]";
    const Phrase x = Refer(self.operands[0]);
    const Tensor* value = AsScalar(self.operands[1]);
    if (value != nullptr && *value == Tensor::Scalar(self.type.dtype, 0)) {
      return Call("pad", x, widths);
    }
    return Call("pad", x, widths, Written(self.operands[1]));
  }

  Phrase SpellOp(const Update& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    const Slice slice{op.start, op.step, shape(self.operands[1])};
    return Suffix(x, absl::StrCat(".at", Subscripts(slice, self.type.shape),
                                  ".set(", Written(self.operands[1]), ")"));
  }

  Phrase SpellOp(const Take& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    return Suffix(x, Subscripts(op.axis, Indices(self.operands[1])));
  }

  Phrase SpellOp(const Scatter& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    const std::string indices = Indices(self.operands[1]);
    const std::string values = Written(self.operands[2]);
    if (op == Scatter{Function::kAdd, 0}) {
      return Call("scatter_add", x, indices, values);
    }
    return Suffix(x, absl::StrCat(".at", Subscripts(op.axis, indices), ".",
                                  MethodName(op.function), "(", values, ")"));
  }

  Phrase SpellOp(const Diag&, const Node& self) const {
    const ValueId x = self.operands[0];
    if (shape(x).size() > 1) return Call("diag_embed", Refer(x));
    const Tensor* value = AsScalar(x);
    if (value == nullptr || value->Get(0) != 1) return Call("diag", Refer(x));
    return Typed(Call("eye", {absl::StrCat(shape(x)[0])}), self.type.dtype);
  }

  Phrase SpellOp(const Factorize& op, const Node& self) const {
    return Call(op.symmetric ? "cho_factor" : "lu_factor",
                Refer(self.operands[0]));
  }

  Phrase SpellOp(const Cholesky& op, const Node& self) const {
    return Call(op.name(), Refer(self.operands[0]));
  }

  Phrase SpellOp(const UsesMatrix auto& op, const Node& self) const {
    return SpellUse(context_, op, self);
  }

  Phrase SpellOp(const Triangle& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    return op.offset == 0 ? Call(op.name(), x) : Call(op.name(), x, op.offset);
  }

  // Values to put into an array, which gives them its type and their shape.
  std::string Written(ValueId values) const {
    const Tensor* number = AsScalar(values);
    return (number ? Untyped(*number, /*abridge=*/false) : Refer(values)).text;
  }

  std::string Indices(ValueId value) const {
    const Constant* constant = Absorb<Constant>(value);
    return constant ? Untyped(constant->value, context_.abridge_constants).text
                    : Refer(value).text;
  }

  const SpellingContext& context_;
};

}  // namespace

Phrase Spell(const SpellingContext& context, ValueId value) {
  return Speller(context).Spell(value);
}

}  // namespace yolk::ir::spelling
