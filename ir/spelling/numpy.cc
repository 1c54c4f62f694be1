// NumPy, as a dialect of the speller. An operation that has no spelling here
// does not compile.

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
#include "absl/strings/str_replace.h"
#include "ir/axes.h"
#include "ir/spelling/constants.h"
#include "ir/spelling/speller.h"
#include "ir/spelling/spelling.h"
#include "ir/spelling/subscripts.h"

namespace yolk::ir::spelling {
namespace {

// The functions that NumPy lacks, or does not call by their name in the IR.
constexpr std::pair<absl::string_view, absl::string_view> kOtherNames[] = {
    {"+", "np.add"},
    {"-", "np.subtract"},
    {"*", "np.multiply"},
    {"/", "np.divide"},
    {"acos", "np.arccos"},
    {"acosh", "np.arccosh"},
    {"asin", "np.arcsin"},
    {"asinh", "np.arcsinh"},
    {"atan", "np.arctan"},
    {"atan2", "np.arctan2"},
    {"atanh", "np.arctanh"},
    {"integer_power", "np.power"},
    {"logb",
     "(lambda x: np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, "
     "np.log2(abs(x))).astype(x.dtype))"},
    {"nearbyint", "np.rint"},
    {"pow", "np.power"},
    {"roundeven", "np.rint"},
    {"erf", "scipy.special.erf"},
    {"erfc", "scipy.special.erfc"},
    {"exp10", "scipy.special.exp10"},
    {"j0", "scipy.special.j0"},
    {"j1", "scipy.special.j1"},
    {"lgamma", "scipy.special.gammaln"},
    {"tgamma", "scipy.special.gamma"},
    {"y0", "scipy.special.y0"},
    {"y1", "scipy.special.y1"},
    {"fdim", ""},
    {"fma", ""},
    {"remainder", ""},  // NumPy's rounds the quotient down.
    {"round", ""},      // NumPy's rounds halves to even.
};

// From matrices to the result of Factorize, and back.
constexpr absl::string_view kFactorizer =
    "np.vectorize(lambda a: np.vstack([(f := "
    "scipy.linalg.lapack.dgetrf(a))[0].T, f[1]]).astype(a.dtype), "
    "signature='(n,n)->(m,n)')";
constexpr absl::string_view kMultiplier =
    "np.vectorize(lambda f: scipy.linalg.lapack.dlaswp((np.tril(f[:-1].T, -1) "
    "+ np.eye(len(f.T))) @ np.triu(f[:-1].T), f[-1].astype(int), "
    "inc=-1).astype(f.dtype), signature='(m,n)->(n,n)')";

bool IsSquare(const Shape& shape) { return shape.rbegin()[1] == shape.back(); }

// NumPy would add up small integers in a wider type.
bool Widens(DType dtype) { return IsInteger(dtype) && SizeOf(dtype) < 8; }

std::string Tuple(const Shape& numbers) {
  return absl::StrCat("(", Listed(numbers), numbers.size() == 1 ? ",)" : ")");
}

Phrase Method(const Phrase& x, absl::string_view name,
              absl::string_view arguments) {
  return Suffix(x, absl::StrCat(".", name, "(", arguments, ")"));
}

Phrase WithShape(const Phrase& x, const Shape& shape) {
  return Method(x, "reshape", shape.empty() ? "()" : Listed(shape));
}

Phrase MovedAxis(const Phrase& x, int64_t from, int64_t to) {
  return from == to ? x : Call("np.moveaxis", x, from, to);
}

// Of the last two axes.
Phrase Mirrored(const Phrase& x, size_t rank) {
  return Suffix(x, rank == 2 ? ".T" : ".swapaxes(-1, -2)");
}

std::string Letters(const Dims& labels) {
  std::string letters;
  for (const int64_t label : labels) {
    letters += static_cast<char>(label < 26 ? 'a' + label : 'A' + label - 26);
  }
  return letters;
}

class NumPySpeller final : public Speller {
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
    const DType dtype = node(operand).type.dtype;
    std::vector<std::string> arguments;
    if (axes.size() < shape(operand).size()) {
      arguments.push_back(axes.size() == 1 ? absl::StrCat(axes[0])
                                           : Tuple(axes));
    }
    if ((name == "sum" || name == "prod") && Widens(dtype)) {
      arguments.push_back("dtype=" + NumPyName(dtype));
    }
    if (keepdims) arguments.emplace_back("keepdims=True");
    return Method(Refer(operand), name, absl::StrJoin(arguments, ", "));
  }

  // As in `x[:, None]`, if it only adds unit axes.
  Phrase Reshaped(ValueId x, const Shape& to) const override {
    Shape kept;
    std::vector<absl::string_view> items;
    for (const Extent extent : to) {
      if (extent != 1) kept.push_back(extent);
      items.emplace_back(extent == 1 ? "None" : ":");
    }
    if (kept.empty() || kept != shape(x)) return WithShape(Refer(x), to);
    return Suffix(Refer(x), absl::StrCat("[", absl::StrJoin(items, ", "), "]"));
  }

  Phrase WithKnownShape(const Phrase& slice, const Shape&) const override {
    return slice;
  }

  Phrase Literal(const Tensor& number) const override {
    return InPython(number);
  }

  // Under NumPy 1, a Python number widens any scalar that it meets.
  bool LendsType(ValueId x) const override {
    if (Absorb<Broadcast>(x)) x = node(x).operands[0];
    const Type& type = node(x).type;
    return type.dtype == DType::kF64 || type.dtype == DType::kI64 ||
           type.elements() > 1;
  }

  Phrase Applied(Function function,
                 const std::vector<Phrase>& operands) const override {
    if (IsCast(function))
      return Method(operands[0], "astype", NumPyName(*Info(function).result));
    if (function == Function::kSecond)
      return Call("np.where", {"False"}, Listed(operands).text);
    return Call(*NumPyName(function), Listed(operands));
  }

  Phrase Operand(const Node& self, int index = 0) const {
    return Refer(self.operands[index]);
  }

  static Phrase SpellOp(const Constant& op, const Node& self) {
    const std::string type = NumPyName(self.type.dtype);
    if (op.value.size() == 0)
      return Call("np.zeros", {Tuple(self.type.shape)}, type);
    const Phrase numbers = InPython(op.value);
    return self.type.rank() == 0 ? Call(type, numbers)
                                 : Call("np.array", numbers, type);
  }

  static Phrase SpellOp(const Arange& op, const Node&) {
    return Call("np.arange", Spelled(op.count));
  }

  static Phrase SpellOp(const Size& op, const Node&) {
    return Call(NumPyName(DType::kI64), Spelled(op.extent));
  }

  Phrase SpellOp(const Nonzero& op, const Node& self) const {
    return Suffix(Call("np.flatnonzero", Operand(self)),
                  absl::StrCat("[:", ToString(op.count), "]"));
  }

  Phrase SpellOp(const Fourier& op, const Node& self) const {
    using enum Fourier::Kind;
    const bool is_backward = op.kind == kBackward || op.kind == kToReal;
    const Extent n =
        op.kind == kFromReal ? shape(self.operands[0])[op.axis] : op.length;
    Phrase x = Operand(self);
    if (op.kind != kFromReal) x = Call("(lambda x: x[0] + 1j * x[1])", x);
    x = Call(absl::StrCat("np.fft.",
                          absl::StrReplaceAll(op.name(), {{"dft", "fft"}})),
             x, ToString(n), op.axis, is_backward ? "\"forward\"" : "None");
    if (op.kind != kToReal)
      x = Call("(lambda z: np.stack([z.real, z.imag]))", x);
    return Method(x, "astype", NumPyName(self.type.dtype));
  }
  Phrase SpellOp(const Keep&, const Node& self) const { return Operand(self); }

  Phrase SpellOp(const Transpose& op, const Node& self) const {
    if (op.permutation == Dims{1, 0}) return Mirrored(Operand(self), 2);
    return Method(Operand(self), "transpose",
                  absl::StrJoin(op.permutation, ", "));
  }

  Phrase SpellOp(const Broadcast& op, const Node& self) const {
    return Call("np.broadcast_to", Aligned(self), Tuple(op.shape));
  }

  Phrase SpellOp(const Diagonal& op, const Node& self) const {
    const Phrase last = Method(Operand(self), "diagonal",
                               absl::StrCat("0, ", op.first, ", ", op.second));
    return MovedAxis(last, self.type.rank() - 1, op.first);
  }

  Phrase SpellOp(const Restride& op, const Node& self) const {
    Shape bytes = op.strides;
    for (Extent& stride : bytes) stride *= SizeOf(self.type.dtype);
    const Phrase memory = Suffix(Call("np.ravel", Operand(self)),
                                 absl::StrCat("[", ToString(op.offset), ":]"));
    return Call("np.lib.stride_tricks.as_strided", memory, Tuple(op.shape),
                Tuple(bytes));
  }

  Phrase SpellOp(const Scan& op, const Node& self) const {
    const DType dtype = self.type.dtype;
    return Call(
        *NumPyName(op.function) + ".accumulate", Operand(self),
        absl::StrCat(op.axis, Widens(dtype) ? ", " + NumPyName(dtype) : ""));
  }

  Phrase SpellOp(const ArgReduce& op, const Node& self) const {
    return Method(Operand(self), op.name(), absl::StrCat(op.axis));
  }

  // With `@` for vectors and matrices, or else with einsum.
  Phrase SpellOp(const Contract& op, const Node& self) const {
    Phrase x = Operand(self, 0);
    Phrase y = Operand(self, 1);
    Dims left = op.lhs;
    Dims right = op.rhs;
    const int summed = op.rank;
    if (std::max(left.size(), right.size()) > 2 ||
        Intersection(left, right) != Dims{summed}) {
      const std::string labels =
          absl::StrCat("\"", Letters(left), ",", Letters(right), "->",
                       Letters(Iota(op.rank)), "\"");
      return Call("np.einsum", {labels}, x.text, y.text, "optimize=True");
    }
    if (op.rank == 2 && Contains(right, 0)) {
      std::swap(x, y);
      std::swap(left, right);
    }
    return Infix(left.back() == summed ? x : Mirrored(x, 2), "@",
                 right.front() == summed ? y : Mirrored(y, 2));
  }

  Phrase SpellOp(const Join& op, const Node& self) const {
    return Call("np.concatenate", {"[" + Parts(op, self) + "]"}, op.axis);
  }

  Phrase SpellOp(const Pad& op, const Node& self) const {
    if (op.before.empty()) return Call("np.array", Operand(self));
    std::vector<std::string> widths;
    widths.reserve(op.before.size());
    for (size_t axis = 0; axis < op.before.size(); ++axis) {
      widths.push_back(Tuple({op.before[axis], op.after[axis]}));
    }
    return Call("np.pad", Operand(self),
                "[" + absl::StrJoin(widths, ", ") + "]",
                "constant_values=" + Operand(self, 1).text);
  }

  Phrase SpellOp(const Update& op, const Node& self) const {
    return {absl::StrCat(Operand(self).text, Window(op, self), " = ",
                         Written(self.operands[1]))};
  }

  Phrase SpellOp(const Scatter& op, const Node& self) const {
    const std::string key = Subscripts(op.axis, Operand(self, 1).text);
    if (op.function == Function::kSecond) {
      return {absl::StrCat(Operand(self).text, key, " = ",
                           Written(self.operands[2]))};
    }
    return Call(*NumPyName(op.function) + ".at", Operand(self), "np.s_" + key,
                Operand(self, 2).text);
  }

  Phrase SpellOp(const Take& op, const Node& self) const {
    return Call("np.take", Operand(self), Operand(self, 1).text, op.axis);
  }

  Phrase SpellOp(const WrapIndices& op, const Node& self) const {
    return Suffix(SpellOp(Arange{op.shape[op.axis]}, self),
                  Subscripts(0, Operand(self).text));
  }

  Phrase SpellOp(const Diag&, const Node& self) const {
    if (self.type.rank() == 2) return Call("np.diag", Operand(self));
    return Call("np.where",
                Call("np.eye", Spelled(self.type.shape.back()), "dtype=bool"),
                Suffix(Operand(self), "[..., None]").text,
                NumPyName(self.type.dtype) + "(0)");
  }

  Phrase SpellOp(const Triangle& op, const Node& self) const {
    return Call(absl::StrCat("np.", op.name()), Operand(self), op.offset);
  }

  Phrase SpellOp(const Factorize&, const Node& self) const {
    return IsSquare(self.type.shape) ? Operand(self)
                                     : Call(kFactorizer, Operand(self));
  }

  Phrase SpellOp(const Cholesky&, const Node& self) const {
    return Call("np.linalg.cholesky", Operand(self));
  }

  // The matrix that the first operand stands for.
  Phrase Matrix(Given given, const Node& self) const {
    if (given == Given::kFactors) {
      return IsSquare(shape(self.operands[0]))
                 ? Operand(self)
                 : Call(kMultiplier, Operand(self));
    }
    return Call(given == Given::kLower ? "np.tril" : "np.triu", Operand(self));
  }

  Phrase SpellOp(const Invert& op, const Node& self) const {
    return Call("np.linalg.inv", Matrix(op.given, self));
  }

  Phrase SpellOp(const Determinant& op, const Node& self) const {
    using enum Determinant::Part;
    const Phrase matrix = Matrix(op.given, self);
    if (op.part == kValue) return Call("np.linalg.det", matrix);
    return Suffix(Call("np.linalg.slogdet", matrix),
                  op.part == kSign ? "[0]" : "[1]");
  }

  Phrase SpellOp(const Solve& op, const Node& self) const {
    const int rank = self.type.rank();
    const int batch = node(self.operands[0]).type.rank() - 2;
    Phrase matrix = Matrix(op.given, self);
    if (op.transposed) matrix = Mirrored(matrix, batch + 2);
    const auto solve = [&](const Phrase& sides) {
      return Call("np.linalg.solve", matrix, sides.text);
    };
    const Phrase sides = Operand(self, 1);
    if (rank == 1 || (rank == batch + 2 && op.axis == batch))
      return solve(sides);
    if (rank == batch + 2) return Mirrored(solve(Mirrored(sides, rank)), rank);

    // All the right-hand sides of a matrix become the columns of one.
    const Dims front = Concat(Iota(batch), {op.axis});
    const Shape rows = Gather(self.type.shape, front);
    const Shape rest = Gather(self.type.shape, Complement(front, rank));
    const Phrase columns = WithShape(MovedAxis(sides, op.axis, batch),
                                     Concat(rows, {NumElements(rest)}));
    return MovedAxis(WithShape(solve(columns), Concat(rows, rest)), batch,
                     op.axis);
  }
};

}  // namespace

std::optional<std::string> NumPyName(Function function) {
  const absl::string_view name = Info(function).name;
  for (const auto& [own, other] : kOtherNames) {
    if (own != name) continue;
    return other.empty() ? std::nullopt : std::optional<std::string>(other);
  }
  return absl::StrCat("np.", name);
}

std::string NumPyName(DType dtype) {
  if (dtype == DType::kBool) return "np.bool_";
  const char* kind = IsFloat(dtype)    ? "float"
                     : IsSigned(dtype) ? "int"
                                       : "uint";
  return absl::StrCat("np.", kind, 8 * SizeOf(dtype));
}

Phrase SpellNumPy(const SpellingContext& context, ValueId value) {
  return NumPySpeller(context).Spell(value);
}

}  // namespace yolk::ir::spelling
