#include "ir/spelling.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"
#include "ir/numpy_shapes.h"
#include "support/check.h"

namespace yolk::ir::internal {
namespace {

using Precedence = Phrase::Precedence;

constexpr int kAbridgedElements = 8;
constexpr size_t kAbridgedColumns = 36;

std::string AtLeast(Precedence precedence, const Phrase& phrase) {
  return phrase.precedence >= precedence ? phrase.text
                                         : absl::StrCat("(", phrase.text, ")");
}

Phrase Infix(const Phrase& left, absl::string_view symbol,
             const Phrase& right) {
  Precedence own = symbol == "@" ? Precedence::kMatmul : Precedence::kProduct;
  Precedence tighter = Precedence::kUnary;
  if (symbol == "+" || symbol == "-") {
    own = Precedence::kSum;
    tighter = Precedence::kProduct;
  }
  return {
      absl::StrCat(left.precedence == own ? left.text : AtLeast(tighter, left),
                   " ", symbol, " ", AtLeast(tighter, right)),
      own};
}

template <typename... Arguments>
Phrase Call(absl::string_view name, const Phrase& first,
            const Arguments&... rest) {
  std::string text = absl::StrCat(name, "(", first.text);
  (absl::StrAppend(&text, ", ", rest), ...);
  return {std::move(text) + ")"};
}

Phrase Transposed(const Phrase& x, const Dims& permutation) {
  if (IsSorted(permutation)) return x;
  if (std::is_sorted(permutation.rbegin(), permutation.rend())) {
    return Call("transpose", x);
  }
  return Call("transpose", x, ToString(permutation));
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

// The shortest text that reads back as the finite `value`. The parser reads an
// f64 and rounds it, which can miss the f32 that is nearest to the text.
std::string Number(double value, DType dtype) {
  char text[32];
  if (dtype == DType::kF32) {
    char* end =
        std::to_chars(text, std::end(text), static_cast<float>(value)).ptr;
    double read = 0;
    std::from_chars(text, end, read);
    if (static_cast<float>(read) == value) return {text, end};
  }
  const bool is_count = value == std::floor(value) && std::abs(value) < 1e9;
  return {text, is_count ? std::to_chars(text, std::end(text), value,
                                         std::chars_format::fixed)
                               .ptr
                         : std::to_chars(text, std::end(text), value).ptr};
}

// A literal of the nonempty `tensor`, with `map` applied to each element.
std::string Brackets(const Tensor& tensor, int64_t max_elements,
                     double (*map)(double)) {
  const Dims& shape = tensor.type().shape;
  std::string text(shape.size(), '[');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    size_t ended = 0;
    for (int64_t rest = i; i > 0 && rest % shape.rbegin()[ended] == 0;) {
      rest /= shape.rbegin()[ended++];
    }
    if (i > 0) text.append(ended, ']').append(", ").append(ended, '[');
    const bool abridged = max_elements < tensor.size();
    if (abridged && (i == max_elements || text.size() > kAbridgedColumns)) {
      text += "...";
      break;
    }
    text += Number(map(tensor.Get(i)), tensor.type().dtype);
  }
  return text.append(shape.size(), ']');
}

// As a value made of literals alone, which has no element type of its own.
Phrase WeakConstant(const Tensor& tensor, bool abridge) {
  const Dims& shape = tensor.type().shape;
  if (tensor.size() == 0) return Call("broadcast", {"0"}, ToString(shape));
  const int64_t shown =
      std::min(tensor.size(), abridge ? kAbridgedElements : kMaxElements);
  bool finite = true;
  for (int64_t i = 0; i < shown; ++i) finite &= std::isfinite(tensor.Get(i));
  // No literal is infinite or NaN, but the quotient of two can be.
  const Phrase numerator{Brackets(tensor, shown, [](double x) {
    if (std::isfinite(x)) return x;
    return std::isnan(x) ? 0 : std::copysign(1.0, x);
  })};
  if (finite) {
    return {numerator.text,
            numerator.text[0] == '-' ? Precedence::kUnary : Precedence::kAtom};
  }
  return Infix(numerator, "/", {Brackets(tensor, shown, [](double x) {
                 return std::isfinite(x) ? 1.0 : 0.0;
               })});
}

// One side of a contraction.
struct Factor {
  Phrase phrase;
  Dims labels;
};

// Writes a contraction with `@`, or as the sum of an elementwise product.
class ContractionSpeller {
 public:
  ContractionSpeller(int rank, Dims extents)
      : rank_(rank), extents_(std::move(extents)) {}

  Phrase Spell(const Factor& a, const Factor& b) const {
    const bool batched =
        std::any_of(a.labels.begin(), a.labels.end(), [&](int64_t label) {
          return label < rank_ && Contains(b.labels, label);
        });
    if (batched || std::ssize(extents_) > rank_ + 1) {
      if (!LastFree(b, a)) return SumOfProducts(a, b);
      if (!LastFree(a, b)) return SumOfProducts(b, a);
    }
    Phrase forward = Matmul(a, b);
    Phrase backward = Matmul(b, a);
    return backward.text.size() < forward.text.size() ? backward : forward;
  }

 private:
  // The last axis of the result that comes from `x` alone.
  static std::optional<int64_t> LastFree(const Factor& x, const Factor& other) {
    std::optional<int64_t> last;
    for (const int64_t label : x.labels) {
      if (!Contains(other.labels, label)) last = std::max(last, {label});
    }
    return last;
  }

  // `x` with its axes in the order of `groups`, each group merged into one.
  // It gets a unit axis for a group that it lacks, unless that would lead.
  Phrase Arrange(const Factor& x, const std::vector<Dims>& groups) const {
    Dims permutation;
    Dims shape;
    for (const Dims& group : groups) {
      if (Contains(x.labels, group[0])) {
        for (const int64_t label : group) {
          permutation.push_back(IndexOf(x.labels, label));
        }
        shape.push_back(NumElements(Gather(extents_, group)));
      } else if (!shape.empty()) {
        shape.push_back(1);
      }
    }
    Phrase transposed = Transposed(x.phrase, permutation);
    if (shape == Gather(extents_, Gather(x.labels, permutation))) {
      return transposed;
    }
    return Call("reshape", transposed, ToString(shape));
  }

  // Requires that `large` has every label of `small`.
  Phrase SumOfProducts(const Factor& large, const Factor& small) const {
    std::vector<Dims> groups;
    Dims axes;
    Dims result;
    for (const int64_t label : large.labels) {
      if (label < rank_) {
        result.push_back(label);
      } else {
        axes.push_back(groups.size());
      }
      groups.push_back({label});
    }
    const Phrase product = Infix(large.phrase, "*", Arrange(small, groups));
    if (result.empty()) return Call("sum", product);
    return Transposed(Call("sum", product, ToString(axes)), Inverse(result));
  }

  // Requires that a side with no free label has no batch label either.
  Phrase Matmul(const Factor& a, const Factor& b) const {
    const std::optional<int64_t> row = LastFree(a, b);
    const std::optional<int64_t> column = LastFree(b, a);
    Dims result;
    std::vector<Dims> left;
    for (int64_t label = 0; label < rank_; ++label) {
      if (label == row || label == column) continue;
      result.push_back(label);
      left.push_back({label});
    }
    std::vector<Dims> right = left;
    const Dims summed = Complement(Iota(rank_), extents_.size());
    right.push_back(summed);
    if (row) {
      left.push_back({*row});
      result.push_back(*row);
    }
    left.push_back(summed);
    if (column) {
      right.push_back({*column});
      result.push_back(*column);
    }
    return Transposed(Infix(Arrange(a, left), "@", Arrange(b, right)),
                      Inverse(result));
  }

  int rank_;
  Dims extents_;  // By label.
};

class Speller {
 public:
  explicit Speller(const SpellingContext& context) : context_(context) {}

  Phrase Spell(ValueId value) const {
    if (const std::optional<Reduction> reduction = AsReduction(value)) {
      return SpellReduction(*reduction, /*keepdims=*/false);
    }
    return std::visit([&](const auto& op) { return SpellOp(op, node(value)); },
                      node(value).op);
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
    if (keepdims) return Call(name, Refer(operand), ToString(axes), "keepdims");
    if (axes.size() == shape(operand).size()) return Call(name, Refer(operand));
    return Call(name, Refer(operand), ToString(axes));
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
      has_typed_operand |= AsScalar(x) == nullptr;
    }
    bool explicit_next = implied != user.type.shape;
    std::vector<Phrase> operands;
    for (const ValueId x : user.operands) {
      if (std::exchange(explicit_next, false)) {
        operands.push_back(Refer(x));
      } else if (AsScalar(x) && has_typed_operand) {
        operands.push_back(WeakConstant(*AsScalar(x), /*abridge=*/false));
      } else {
        operands.push_back(Absorb<Broadcast>(x) ? Aligned(node(x)) : Refer(x));
      }
    }
    return operands;
  }

  static Phrase SpellOp(const auto& op, const Node&) {
    return {absl::StrCat(op.name(), "(...)")};
  }
  static Phrase SpellOp(const Input&, const Node&) { YOLK_UNREACHABLE(); }
  static Phrase SpellOp(const Reduce&, const Node&) { YOLK_UNREACHABLE(); }

  Phrase SpellOp(const Constant& op, const Node& self) const {
    const Phrase phrase = WeakConstant(op.value, context_.abridge_constants);
    return self.type.dtype == DType::kF32 ? Call("f32", phrase) : phrase;
  }

  Phrase SpellOp(const Transpose& op, const Node& self) const {
    return Transposed(Refer(self.operands[0]), op.permutation);
  }

  Phrase SpellOp(const Reshape& op, const Node& self) const {
    const ValueId x = self.operands[0];
    const auto fits = [&](const Dims& kept) { return kept == op.shape; };
    if (std::optional<Phrase> phrase = WithKeepDims(x, fits)) return *phrase;
    return Call("reshape", Refer(x), ToString(op.shape));
  }

  Phrase SpellOp(const Broadcast& op, const Node& self) const {
    return Call("broadcast", Aligned(self), ToString(op.shape));
  }

  Phrase SpellOp(const Elementwise& op, const Node& self) const {
    const std::vector<Phrase> operands = ImplicitOperands(self);
    const absl::string_view name = Info(op.function).name;
    if (op.function == Function::kNegate) {
      return {"-" + AtLeast(Precedence::kAtom, operands[0]),
              Precedence::kUnary};
    }
    if (name.size() == 1) return Infix(operands[0], name, operands[1]);
    const auto append = [](std::string* text, const Phrase& x) {
      *text += x.text;
    };
    return Call(name, {absl::StrJoin(operands, ", ", append)});
  }

  Phrase SpellOp(const Contract& op, const Node& self) const {
    const ValueId a = self.operands[0];
    const ValueId b = self.operands[1];
    const Factor left{Refer(a), op.lhs};
    const Factor right{Refer(b), op.rhs};
    return ContractionSpeller(op.rank, op.Extents(shape(a), shape(b)))
        .Spell(left, right);
  }

  Phrase SpellOp(const Keep&, const Node& self) const {
    return Call("keep", Refer(self.operands[0]));
  }

  const SpellingContext& context_;
};

}  // namespace

Phrase Spell(const SpellingContext& context, ValueId value) {
  return Speller(context).Spell(value);
}

}  // namespace yolk::ir::internal
