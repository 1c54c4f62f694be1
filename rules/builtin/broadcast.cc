// Compute first, broadcast last.

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Complement;
using ir::Difference;
using ir::Dims;
using ir::Gather;
using ir::Intersection;
using ir::Iota;
using ir::Shape;

constexpr absl::string_view kNoRepeatSummed = "no repeated axis is summed";

// (f (broadcast x shape k) (broadcast y shape l))
Term OperateFirst(Operator f, const Term& x, const Shape& shape, const Dims& k,
                  const Term& y, const Dims& l) {
  const Dims varying = ir::Sorted(ir::Union(k, l));
  if (varying.size() == shape.size()) {
    return Term::Refusal("the operands vary along every axis");
  }
  const Einsum axes(shape);
  return Broadcast(
      Map(f, {axes.Arrange({x, k}, varying), axes.Arrange({y, l}, varying)}),
      shape, varying);
}

// (broadcast (transpose x p) shape kept)
Term BroadcastBeforeTranspose(const Term& x, const Dims& p, const Shape& shape,
                              const Dims& kept) {
  Dims whole = Iota(shape.size());
  for (size_t axis = 0; axis < p.size(); ++axis) {
    whole[kept[axis]] = kept[p[axis]];
  }
  return Transpose(Broadcast(x, Gather(shape, ir::Inverse(whole)), kept),
                   whole);
}

// (reduce f (broadcast x shape kept) axes)
Term ReduceFirst(Operator f, const Term& x, const Shape& shape,
                 const Dims& kept, const Dims& axes) {
  // A sum or a product must see every repeat. For the other functions one is
  // enough, if there is one.
  const bool counts_repeats = f.function == ir::Function::kAdd ||
                              f.function == ir::Function::kMultiply ||
                              ir::IsEmpty(shape) ||
                              ir::MayBeEmpty(Gather(shape, axes));
  const Dims inner = counts_repeats ? ir::Sorted(ir::Union(kept, axes)) : kept;
  if (inner.size() == shape.size()) {
    return Term::Refusal("every repeated axis is summed");
  }
  const Einsum einsum(shape);
  const Term reduced = Reduce(f, einsum.Arrange({x, kept}, inner),
                              ir::Positions(inner, Intersection(inner, axes)));
  return einsum.Arrange({reduced, Difference(inner, axes)},
                        Complement(axes, shape.size()));
}

// (sum (broadcast x shape kept) axes)
Term SumAsMultiple(const Term& x, const Shape& shape, const Dims& kept,
                   const Dims& axes) {
  const Einsum einsum(shape);
  const Dims repeated = Difference(axes, kept);
  if (repeated.empty() || einsum.Size(repeated) == 0) {
    return Term::Refusal(kNoRepeatSummed);
  }
  const Dims result = Complement(axes, shape.size());
  const auto [once, labels] = SumExcept({x, kept}, result);
  const Term count = FillCount(once, ir::NumElements(Gather(shape, repeated)));
  return einsum.Arrange(
      {ZeroIfEmpty(once * count, Gather(shape, repeated)), labels}, result);
}

// (contract (broadcast x shape kept) y labels)
Term MultiplyFirst(const Term& x, const Shape& shape, const Dims& kept,
                   const Term& y, const ir::Contract& labels) {
  const Dims result = Iota(labels.rank);
  const Dims own = Gather(labels.lhs, kept);
  const Dims unsummed = Intersection(Difference(labels.lhs, own), result);
  if (unsummed.empty()) return Term::Refusal("every repeated axis is summed");
  const Einsum einsum(labels.Extents(shape, y.shape()));
  const Dims lhs = Difference(labels.lhs, unsummed);
  return einsum.Product({einsum.Arrange({x, own}, lhs), lhs}, {y, labels.rhs},
                        result);
}

// (contract (broadcast x shape kept) y labels)
Term SumOtherOperand(const Term& x, const Shape& shape, const Dims& kept,
                     const Term& y, const ir::Contract& labels) {
  const Dims result = Iota(labels.rank);
  const Dims own = Gather(labels.lhs, kept);
  const Dims repeated = Difference(Difference(labels.lhs, own), result);
  if (repeated.empty()) return Term::Refusal(kNoRepeatSummed);
  const Shape extents = labels.Extents(shape, y.shape());
  return ZeroIfEmpty(Einsum(extents).Product({x, own}, {y, labels.rhs}, result),
                     Gather(extents, repeated));
}

}  // namespace

std::vector<Rule> BroadcastRules() {
  using enum NumericClass;
  return {
      {.name = "operate-before-broadcasts",
       .numeric_class = kExact,
       .pattern = "(?f (broadcast ?x ?shape ?k) (broadcast ?y ?shape ?l))",
       .outcome = "?f on the axes that vary, broadcast along the others",
       .normalizes = true,
       .ordered = true,
       .rewrite = OperateFirst},
      {.name = "broadcast-before-transpose",
       .numeric_class = kExact,
       .pattern = "(broadcast (transpose ?x ?p) ?shape ?kept)",
       .outcome = "a transpose of a broadcast",
       .rewrite = BroadcastBeforeTranspose},
      {.name = "reduce-before-broadcast",
       .numeric_class = kExact,
       .pattern = "(reduce ?f (broadcast ?x ?shape ?kept) ?axes)",
       .outcome = "one reduction, broadcast along the repeated axes",
       .normalizes = true,
       .rewrite = ReduceFirst},
      {.name = "sum-as-multiple",
       .numeric_class = kRegrouping,
       .pattern = "(sum (broadcast ?x ?shape ?kept) ?axes)",
       .outcome = "a sum of ?x, times the number of repeats",
       .rewrite = SumAsMultiple},
      {.name = "product-before-broadcast",
       .numeric_class = kExact,
       .pattern = "(contract (broadcast ?x ?shape ?kept) ?y ?labels)",
       .outcome = "a product in which ?x is repeated only along summed axes",
       .normalizes = true,
       .rewrite = MultiplyFirst},
      {.name = "sum-other-operand",
       .numeric_class = kRegrouping,
       .pattern = "(contract (broadcast ?x ?shape ?kept) ?y ?labels)",
       .outcome = "?x times the sum of ?y over the axes that repeat ?x",
       .rewrite = SumOtherOperand},
  };
}

}  // namespace yolk::rules
