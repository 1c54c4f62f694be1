// A product's labels can express any transpose of its operands and result, and
// its axes can be split to see through a reshape.

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"
#include "rules/builtin/refinement.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Gather;
using ir::Iota;
using ir::Shape;
using Labels = ir::Contract;

// (contract (transpose x p) y labels)
Term AbsorbOperandTranspose(const Term& x, const Dims& p, const Term& y,
                            const Labels& labels) {
  return Contract(x, y,
                  Labels::Of(Gather(labels.lhs, ir::Inverse(p)), labels.rhs,
                             Iota(labels.rank)));
}

// (transpose (contract x y labels) p)
Term AbsorbResultTranspose(const Term& x, const Term& y, const Labels& labels,
                           const Dims& p) {
  return Contract(x, y, Labels::Of(labels.lhs, labels.rhs, p));
}

// (contract x y labels)
Term InNaturalOrder(const Term& x, const Term& y, const Labels& labels) {
  const Einsum einsum(labels.Extents(x.shape(), y.shape()));
  const Dims result = Iota(labels.rank);
  return einsum.Arrange(
      einsum.Intermediate({x, labels.lhs}, {y, labels.rhs}, result), result);
}

Term RefinedProduct(const Term& x, const Term& y, const Labels& labels,
                    const Refinement& fine) {
  return Contract(Reshape(x, fine.Extents(labels.lhs)),
                  Reshape(y, fine.Extents(labels.rhs)),
                  Labels::Of(fine.Axes(labels.lhs), fine.Axes(labels.rhs),
                             fine.Axes(Iota(labels.rank))));
}

// (contract (reshape x shape) y labels)
Term MultiplyBeforeMerge(const Term& x, const Shape& shape, const Term& y,
                         const Labels& labels) {
  const Shape extents = labels.Extents(shape, y.shape());
  const auto fine = Refinement::Of(extents, labels.lhs, x.shape());
  if (!fine) return Term::Refusal("the reshape merges no axes");
  return Reshape(RefinedProduct(x, y, labels, *fine),
                 Gather(extents, Iota(labels.rank)));
}

// (reshape (contract x y labels) shape)
Term SplitBeforeMultiply(const Term& x, const Term& y, const Labels& labels,
                         const Shape& shape) {
  const auto fine = Refinement::Of(labels.Extents(x.shape(), y.shape()),
                                   Iota(labels.rank), shape);
  if (!fine) return Term::Refusal("the reshape splits no axis");
  return Reshape(RefinedProduct(x, y, labels, *fine), shape);
}

// Gathers the axes `summed` of `x` where the first of them was, and merges them
// under the label of the first.
Labeled MergeSummed(const Einsum& einsum, const Labeled& x,
                    const Dims& summed) {
  Dims order;
  Dims merged;
  Shape shape;
  for (const int64_t label : x.labels) {
    if (ir::Contains(order, label)) continue;
    const Dims group = ir::Contains(summed, label) ? summed : Dims{label};
    order = ir::Concat(order, group);
    merged.push_back(group[0]);
    shape.push_back(ir::NumElements(Gather(einsum.extents(), group)));
  }
  return {Reshape(einsum.Arrange(x, order), shape), merged};
}

// (contract x y labels)
Term PermuteSmallOperand(const Term& x, const Term& y, const Labels& labels) {
  const Dims result = Iota(labels.rank);
  const Dims summed = ir::Difference(labels.lhs, result);
  if (summed == ir::Difference(labels.rhs, result)) {
    return Term::Refusal("the summed axes have one order");
  }
  if (y.type().elements() > x.type().elements()) {
    return Term::Refusal("the other operand is the smaller");
  }
  const Einsum einsum(labels.Extents(x.shape(), y.shape()));
  return einsum.Product(MergeSummed(einsum, {x, labels.lhs}, summed),
                        MergeSummed(einsum, {y, labels.rhs}, summed), result);
}

}  // namespace

std::vector<Rule> ProductLayoutRules() {
  using enum NumericClass;
  return {
      {.name = "absorb-operand-transpose",
       .numeric_class = kExact,
       .pattern = "(contract (transpose ?x ?p) ?y ?labels)",
       .outcome = "a product of ?x and ?y",
       .normalizes = true,
       .rewrite = AbsorbOperandTranspose},
      {.name = "absorb-result-transpose",
       .numeric_class = kExact,
       .pattern = "(transpose (contract ?x ?y ?labels) ?p)",
       .outcome = "a product of ?x and ?y",
       .normalizes = true,
       .ordered = true,
       .rewrite = AbsorbResultTranspose},
      {.name = "natural-axis-order",
       .numeric_class = kExact,
       .pattern = "(contract ?x ?y ?labels)",
       .outcome = "a transpose of the product as `@` would order its axes",
       .ordered = true,
       .rewrite = InNaturalOrder},
      {.name = "product-before-merge",
       .numeric_class = kExact,
       .pattern = "(contract (reshape ?x ?shape) ?y ?labels)",
       .outcome = "a product over the unmerged axes, reshaped",
       .rewrite = MultiplyBeforeMerge},
      {.name = "split-before-product",
       .numeric_class = kExact,
       .pattern = "(reshape (contract ?x ?y ?labels) ?shape)",
       .outcome = "a product of ?x and ?y with the same axes split",
       .ordered = true,
       .rewrite = SplitBeforeMultiply},
      {.name = "permute-small-operand",
       .numeric_class = kExact,
       .pattern = "(contract ?x ?y ?labels)",
       .outcome =
           "a product over one axis, with ?y's summed axes in ?x's order",
       .rewrite = PermuteSmallOperand},
  };
}

}  // namespace yolk::rules
