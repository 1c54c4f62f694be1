// Toy, as a dialect of the speller. What it writes reads back bit for bit.

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"
#include "ir/spelling/constants.h"
#include "ir/spelling/contraction.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/linalg.h"
#include "ir/spelling/speller.h"
#include "ir/spelling/spelling.h"
#include "ir/spelling/subscripts.h"

namespace yolk::ir::spelling {
namespace {

// As in `x.at[i].add(y)`.
absl::string_view MethodName(Function function) {
  if (function == Function::kSecond) return "set";
  const Operator* op = FindOperator(SymbolOrName(function), 2);
  return op != nullptr ? op->word : SymbolOrName(function);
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

class ToySpeller final : public Speller {
 public:
  using Speller::Speller;

 private:
  using Speller::SpellOp;

  Phrase SpellNode(const Node& self) const override {
    return std::visit([&](const auto& op) { return SpellOp(op, self); },
                      self.op);
  }

  Phrase SpellReduction(const Reduction& reduction,
                        bool keepdims) const override {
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

  Phrase Reshaped(ValueId x, const Shape& to) const override {
    return WithKnownShape(Refer(x), to);
  }

  Phrase WithKnownShape(const Phrase& x, const Shape& shape) const override {
    return Call("reshape", x, ToString(shape));
  }

  Phrase Literal(const Tensor& number) const override {
    return Untyped(number, /*abridge=*/false);
  }

  bool LendsType(ValueId) const override { return true; }

  Phrase Applied(Function function,
                 const std::vector<Phrase>& operands) const override {
    return Call(Info(function).name, Listed(operands));
  }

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
      arguments.push_back(is_list ? ToString(numbers) : ToString(numbers[0]));
    }
    return Call(Name(self.op), {absl::StrJoin(arguments, ", ")});
  }

  Phrase SpellOp(const Constant& op, const Node& self) const {
    return Typed(Untyped(op.value, context().abridge_constants),
                 self.type.dtype);
  }

  // Toy's sizes are i64, and its numbers are not.
  static Phrase SpellOp(const Size& op, const Node&) {
    const Phrase size = Spelled(op.extent);
    return op.extent.is_constant() ? Typed(size, DType::kI64) : size;
  }

  Phrase SpellOp(const Transpose& op, const Node& self) const {
    return Transposed(Refer(self.operands[0]), op.permutation);
  }

  Phrase SpellOp(const Broadcast& op, const Node& self) const {
    return Call("broadcast", Aligned(self), ToString(op.shape));
  }

  Phrase SpellOp(const Contract& op, const Node& self) const {
    const ValueId a = self.operands[0];
    const ValueId b = self.operands[1];
    const Phrase left = Refer(a);
    return SpellContraction(op, left, Refer(b), op.Extents(shape(a), shape(b)),
                            self.type.dtype);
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
                ToString(view.strides), ToString(view.offset));
  }

  Phrase SpellOp(const Join& op, const Node& self) const {
    return Call("concat", {"{" + Parts(op, self) + "}"}, op.axis);
  }

  Phrase SpellOp(const Pad& op, const Node& self) const {
    std::vector<std::string> pairs;
    pairs.reserve(op.before.size());
    for (size_t axis = 0; axis < op.before.size(); ++axis) {
      pairs.push_back(ToString(Shape{op.before[axis], op.after[axis]}));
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
    return Suffix(x, absl::StrCat(".at", Window(op, self), ".set(",
                                  Written(self.operands[1]), ")"));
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
    return Typed(Call("eye", Spelled(shape(x)[0])), self.type.dtype);
  }

  Phrase SpellOp(const Factorize& op, const Node& self) const {
    return Call(op.symmetric ? "cho_factor" : "lu_factor",
                Refer(self.operands[0]));
  }

  Phrase SpellOp(const Cholesky& op, const Node& self) const {
    return Call(op.name(), Refer(self.operands[0]));
  }

  Phrase SpellOp(const UsesMatrix auto& op, const Node& self) const {
    return SpellUse(context(), op, self);
  }

  Phrase SpellOp(const Triangle& op, const Node& self) const {
    const Phrase x = Refer(self.operands[0]);
    return op.offset == 0 ? Call(op.name(), x) : Call(op.name(), x, op.offset);
  }

  std::string Indices(ValueId value) const {
    const Constant* constant = Absorb<Constant>(value);
    return constant ? Untyped(constant->value, context().abridge_constants).text
                    : Refer(value).text;
  }
};

}  // namespace

Phrase SpellToy(const SpellingContext& context, ValueId value) {
  return ToySpeller(context).Spell(value);
}

}  // namespace yolk::ir::spelling
