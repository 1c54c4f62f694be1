// A scale is a factor or divisor that is broadcast. It can stand on any tensor
// of a product that has all the axes along which it varies.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Gather;
using ir::Iota;
using ir::Shape;
using Labels = ir::Contract;

// `x` times, or divided by, `scale`.
Term Scaled(Operator f, const Einsum& einsum, const Labeled& x,
            const Labeled& scale) {
  return Map(f, {x.term, einsum.Arrange(scale, x.labels)});
}

bool HasAxesOf(const Dims& labels, const Labeled& scale) {
  return ir::Difference(scale.labels, labels).empty();
}

constexpr absl::string_view kLacksAxis =
    "the scale varies along an axis that is not there";

// A sum of no terms is zero, even if their divisor is zero too, as in a mean.
bool MayDivideNothing(Operator f, const Shape& summed) {
  return f.function == ir::Function::kDivide && ir::MayBeEmpty(summed);
}

constexpr absl::string_view kMayBeEmpty = "the sum may have no terms";

// Scales `operand` of a product, in place of the tensor labelled `from`.
Term MoveOntoOperand(Operator f, const Einsum& einsum, const Labeled& operand,
                     const Labeled& scale, const Dims& from) {
  if (!HasAxesOf(operand.labels, scale)) return Term::Refusal(kLacksAxis);
  // A larger operand can be worth it if the product is then shared or factored,
  // but only where the product takes many steps for each of its elements.
  constexpr double kMinStepsPerElement = 8;
  const double size = einsum.Size(operand.labels);
  const double steps = einsum.Size(Iota(einsum.extents().size()));
  if (size > einsum.Size(from) && size * kMinStepsPerElement > steps) {
    return Term::Refusal("scaling that operand costs as much as the product");
  }
  return Scaled(f, einsum, operand, scale);
}

// (contract (f x (broadcast s shape kept)) y labels)
Term OutOfProduct(Operator f, const Term& x, const Term& s, const Shape& shape,
                  const Dims& kept, const Term& y, const Labels& labels) {
  const Labeled scale{s, Gather(labels.lhs, kept)};
  const Dims result = Iota(labels.rank);
  if (!HasAxesOf(result, scale)) return Term::Refusal(kLacksAxis);
  const Shape extents = labels.Extents(shape, y.shape());
  if (MayDivideNothing(f, {extents.begin() + labels.rank, extents.end()})) {
    return Term::Refusal(kMayBeEmpty);
  }
  return Scaled(f, Einsum(extents), {Contract(x, y, labels), result}, scale);
}

// (contract (f x (broadcast s shape kept)) y labels)
Term AcrossProduct(Operator f, const Term& x, const Term& s, const Shape& shape,
                   const Dims& kept, const Term& y, const Labels& labels) {
  const Einsum einsum(labels.Extents(shape, y.shape()));
  return Contract(x,
                  MoveOntoOperand(f, einsum, {y, labels.rhs},
                                  {s, Gather(labels.lhs, kept)}, labels.lhs),
                  labels);
}

// (f (contract x y labels) (broadcast s shape kept))
Term IntoProduct(Operator f, const Term& x, const Term& y, const Labels& labels,
                 const Term& s, const Dims& kept) {
  const Einsum einsum(labels.Extents(x.shape(), y.shape()));
  return Contract(
      MoveOntoOperand(f, einsum, {x, labels.lhs}, {s, kept}, Iota(labels.rank)),
      y, labels);
}

// (sum (f x (broadcast s shape kept)) axes)
Term OutOfSum(Operator f, const Term& x, const Term& s, const Shape& shape,
              const Dims& kept, const Dims& axes) {
  if (ir::Difference(axes, kept).empty()) {
    return Term::Refusal("the scale varies along every summed axis");
  }
  if (MayDivideNothing(f, Gather(shape, ir::Difference(axes, kept)))) {
    return Term::Refusal(kMayBeEmpty);
  }
  const Dims result = ir::Complement(axes, x.rank());
  const Labeled partial =
      SumExcept({x, Iota(x.rank())}, ir::Union(result, kept));
  const Term scaled = Scaled(f, Einsum(shape), partial, {s, kept});
  return SumExcept({scaled, partial.labels}, result).term;
}

void AddRules(ir::Function function, absl::string_view noun,
              std::vector<Rule>& rules) {
  const Operator f{function};
  const auto add = [&](absl::string_view move, absl::string_view pattern,
                       absl::string_view outcome, Callable rewrite) {
    const absl::string_view symbol = ir::Info(function).name;
    rules.push_back({.name = absl::StrCat(noun, "-", move),
                     .numeric_class = NumericClass::kRegrouping,
                     .pattern = absl::Substitute(pattern, symbol),
                     .outcome = absl::Substitute(outcome, symbol),
                     .rewrite = std::move(rewrite)});
  };
  constexpr absl::string_view kScaledOperand =
      "(contract ($0 ?x (broadcast ?s ?shape ?kept)) ?y ?labels)";
  add("out-of-product", kScaledOperand, "the product of ?x and ?y, $0 ?s",
      [f](const Term& x, const Term& s, const Shape& shape, const Dims& kept,
          const Term& y, const Labels& labels) {
        return OutOfProduct(f, x, s, shape, kept, y, labels);
      });
  add("across-product", kScaledOperand, "the product of ?x and ?y $0 ?s",
      [f](const Term& x, const Term& s, const Shape& shape, const Dims& kept,
          const Term& y, const Labels& labels) {
        return AcrossProduct(f, x, s, shape, kept, y, labels);
      });
  add("into-product",
      "($0 (contract ?x ?y ?labels) (broadcast ?s ?shape ?kept))",
      "the product of ?x $0 ?s and ?y",
      [f](const Term& x, const Term& y, const Labels& labels, const Term& s,
          const Shape& /*shape*/,
          const Dims& kept) { return IntoProduct(f, x, y, labels, s, kept); });
  add("out-of-sum", "(sum ($0 ?x (broadcast ?s ?shape ?kept)) ?axes)",
      "the sum of ?x along the axes that repeat ?s, $0 ?s, summed further",
      [f](const Term& x, const Term& s, const Shape& shape, const Dims& kept,
          const Dims& axes) { return OutOfSum(f, x, s, shape, kept, axes); });
}

}  // namespace

std::vector<Rule> ScaleRules() {
  std::vector<Rule> rules;
  AddRules(ir::Function::kMultiply, "factor", rules);
  AddRules(ir::Function::kDivide, "divisor", rules);
  return rules;
}

}  // namespace yolk::rules
