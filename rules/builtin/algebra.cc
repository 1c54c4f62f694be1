// Which products are formed, and in what order. No rule here makes an outer
// product: there are very many, and they hardly ever pay.

#include <utility>

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Function;
using ir::Gather;
using ir::Iota;
using ir::Shape;
using Labels = ir::Contract;

// The product of all three as `first * (second * third)`.
Term GroupLastTwo(const Einsum& einsum, const Labeled& first,
                  const Labeled& second, const Labeled& third,
                  const Dims& result) {
  const Dims needed = ir::Union(result, first.labels);
  if (!Contracts(second, third, needed)) {
    return Term::Refusal("it would form an outer product");
  }
  return einsum.Product(first, einsum.Intermediate(second, third, needed),
                        result);
}

// (contract (contract x y inner) z outer)
Term Reassociate(const Term& x, const Term& y, const Labels& inner,
                 const Term& z, const Labels& outer) {
  // The inner product's summed labels get numbers after the outer one's.
  const Shape inner_extents = inner.Extents(x.shape(), y.shape());
  Shape extents =
      outer.Extents(Gather(inner_extents, Iota(inner.rank)), z.shape());
  Dims renamed = outer.lhs;
  for (size_t label = inner.rank; label < inner_extents.size(); ++label) {
    renamed.push_back(extents.size());
    extents.push_back(inner_extents[label]);
  }
  return GroupLastTwo(
      Einsum(std::move(extents)), {x, Gather(renamed, inner.lhs)},
      {y, Gather(renamed, inner.rhs)}, {z, outer.rhs}, Iota(outer.rank));
}

// (contract (* (broadcast x shape k) (broadcast y shape l)) z labels)
Term AvoidOuterProduct(const Term& x, const Shape& shape, const Dims& k,
                       const Term& y, const Dims& l, const Term& z,
                       const Labels& labels) {
  return GroupLastTwo(Einsum(labels.Extents(shape, z.shape())),
                      {x, Gather(labels.lhs, k)}, {y, Gather(labels.lhs, l)},
                      {z, labels.rhs}, Iota(labels.rank));
}

// (contract (* (contract x y inner) weights) z outer)
Term FreeWeightedProduct(const Term& x, const Term& y, const Labels& inner,
                         const Term& weights, const Term& z,
                         const Labels& outer) {
  if (z.rank() >= weights.rank() ||
      !ir::Difference(outer.rhs, outer.lhs).empty()) {
    return Term::Refusal("the other operand is no scale of the weights");
  }
  const Einsum einsum(outer.Extents(weights.shape(), z.shape()));
  return Contract(Contract(x, y, inner),
                  weights * einsum.Arrange({z, outer.rhs}, outer.lhs),
                  Labels::Of(outer.lhs, outer.lhs, Iota(outer.rank)));
}

// (sum (* x y) axes)
Term SumAsProduct(const Term& x, const Term& y, const Dims& axes) {
  const Dims all = Iota(x.rank());
  return Contract(x, y, Labels::Of(all, all, ir::Difference(all, axes)));
}

// (sum (contract x y labels) axes)
Term SumIntoProduct(const Term& x, const Term& y, const Labels& labels,
                    const Dims& axes) {
  return Einsum(labels.Extents(x.shape(), y.shape()))
      .Product({x, labels.lhs}, {y, labels.rhs},
               ir::Complement(axes, labels.rank));
}

// (contract (sum x axes) y labels)
Term SumOutOfProduct(const Term& x, const Dims& axes, const Term& y,
                     const Labels& labels) {
  // The axes of the sum get labels after those of the product.
  Shape extents = labels.Extents(
      Gather(x.shape(), ir::Complement(axes, x.rank())), y.shape());
  Dims of_x = labels.lhs;
  for (const int64_t axis : axes) {
    of_x.insert(of_x.begin() + axis, extents.size());
    extents.push_back(x.shape()[axis]);
  }
  // It pays only by sharing, as in `x @ v - sum(x, [0]) @ v`.
  if (!ir::Difference(labels.rhs, labels.lhs).empty()) {
    return Term::Refusal("the other operand has axes of its own");
  }
  const Dims result = Iota(labels.rank);
  const Labeled product =
      Einsum(std::move(extents))
          .Intermediate({x, of_x}, {y, labels.rhs},
                        ir::Union(result, Gather(of_x, axes)));
  const auto [sum, order] = SumExcept(product, result);
  return Transpose(sum, ir::Positions(order, result));
}

struct Addend {
  Term term;
  bool negative;
};

bool IsAdditive(Operator f) {
  return f.function == Function::kAdd || f.function == Function::kSubtract;
}

// Whether `f` subtracts its first, and its second operand.
std::pair<bool, bool> Signs(Operator f) {
  const bool subtracts = f.function == Function::kSubtract;
  return {subtracts && f.swapped, subtracts && !f.swapped};
}

// Negative only if both are.
Addend operator+(const Addend& x, const Addend& y) {
  if (x.negative == y.negative) return {x.term + y.term, x.negative};
  return {x.negative ? y.term - x.term : x.term - y.term, false};
}

// The sum of the products of `shared` with `x` and with `y`, as one product.
Addend Factor(const Term& shared, const Addend& x, const Labels& with_x,
              const Addend& y, const Labels& with_y) {
  if (with_x.lhs != with_y.lhs ||
      ir::Sorted(with_x.rhs) != ir::Sorted(with_y.rhs)) {
    return {Term::Refusal("the products use different axes"), false};
  }
  const Term aligned = Transpose(y.term, ir::Positions(with_y.rhs, with_x.rhs));
  const Addend both = x + Addend{aligned, y.negative};
  return {Contract(shared, both.term, with_x), both.negative};
}

constexpr absl::string_view kNotAdditive = "it neither adds nor subtracts";

// (f (contract shared x with_x) (contract shared y with_y))
Term FactorProduct(Operator f, const Term& shared, const Term& x,
                   const Labels& with_x, const Term& y, const Labels& with_y) {
  if (!IsAdditive(f)) return Term::Refusal(kNotAdditive);
  const auto [minus_x, minus_y] = Signs(f);
  return Factor(shared, {x, minus_x}, with_x, {y, minus_y}, with_y).term;
}

// (f (g (contract shared x with_x) z) (contract shared y with_y))
Term FactorAcrossAddend(Operator f, Operator g, const Term& shared,
                        const Term& x, const Labels& with_x, const Term& z,
                        const Term& y, const Labels& with_y) {
  if (!IsAdditive(f) || !IsAdditive(g)) return Term::Refusal(kNotAdditive);
  const auto [minus_inner, minus_y] = Signs(f);
  const auto [minus_x, minus_z] = Signs(g);
  // Not all three addends are negative, so neither is their sum.
  return (Factor(shared, {x, minus_x != minus_inner}, with_x, {y, minus_y},
                 with_y) +
          Addend{z, minus_z != minus_inner})
      .term;
}

}  // namespace

std::vector<Rule> AlgebraRules() {
  using enum NumericClass;
  return {
      {.name = "reassociate",
       .numeric_class = kRegrouping,
       .pattern = "(contract (contract ?x ?y ?inner) ?z ?outer)",
       .outcome = "?x times the product of ?y and ?z",
       .rewrite = Reassociate},
      {.name = "avoid-outer-product",
       .numeric_class = kRegrouping,
       .pattern = "(contract (* (broadcast ?x ?shape ?k) (broadcast ?y ?shape "
                  "?l)) ?z ?labels)",
       .outcome = "?x times the product of ?y and ?z",
       .rewrite = AvoidOuterProduct},
      {.name = "free-weighted-product",
       .numeric_class = kRegrouping,
       .pattern = "(contract (* (contract ?x ?y ?inner) ?w) ?z ?outer)",
       .outcome = "the product of ?x and ?y, times ?w scaled by ?z",
       .rewrite = FreeWeightedProduct},
      {.name = "sum-as-product",
       .numeric_class = kExact,
       .pattern = "(sum (* ?x ?y) ?axes)",
       .outcome = "a product of ?x and ?y over ?axes",
       .ordered = true,
       .rewrite = SumAsProduct},
      {.name = "sum-into-product",
       .numeric_class = kRegrouping,
       .pattern = "(sum (contract ?x ?y ?labels) ?axes)",
       .outcome = "a product of ?x and ?y, each summed over its own ?axes",
       .ordered = true,
       .rewrite = SumIntoProduct},
      {.name = "sum-out-of-product",
       .numeric_class = kRegrouping,
       .pattern = "(contract (sum ?x ?axes) ?y ?labels)",
       .outcome = "a sum of the product of ?x and ?y",
       .rewrite = SumOutOfProduct},
      {.name = "factor-product",
       .numeric_class = kRegrouping,
       .pattern = "(?f (contract ?a ?x ?l) (contract ?a ?y ?m))",
       .outcome = "?a times (?f ?x ?y), if ?f is + or -",
       .rewrite = FactorProduct},
      {.name = "factor-across-addend",
       .numeric_class = kRegrouping,
       .pattern = "(?f (?g (contract ?a ?x ?l) ?z) (contract ?a ?y ?m))",
       .outcome = "?a times the sum or difference of ?x and ?y, and then ?z",
       .rewrite = FactorAcrossAddend},
  };
}

}  // namespace yolk::rules
