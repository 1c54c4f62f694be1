// Reading a diagonal, and multiplying by a diagonal matrix, both make two
// labels of an einsum one.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Shape;
using Labels = ir::Contract;

// `x` where the label `gone` equals the label `kept`.
Labeled Identify(Labeled x, int64_t kept, int64_t gone) {
  const int a = ir::IndexOf(x.labels, kept);
  const int b = ir::IndexOf(x.labels, gone);
  if (b < 0) return x;
  x.labels[b] = kept;
  if (a < 0) return x;
  x.labels.erase(x.labels.begin() + std::max(a, b));
  return {Apply(ir::Diagonal{std::min(a, b), std::max(a, b)}, {x.term}),
          x.labels};
}

// The diagonal of `x` arranged to `shape`.
Term DiagonalOfLayout(const Labeled& x, const Shape& shape, int64_t first,
                      int64_t second) {
  return Einsum(shape).Arrange(Identify(x, first, second),
                               ir::Complement({second}, shape.size()));
}

// (diagonal (contract x y labels) first second)
Term DiagonalOfProduct(const Term& x, const Term& y, const Labels& labels,
                       int64_t first, int64_t second) {
  const Labeled lhs = Identify({x, labels.lhs}, first, second);
  return Einsum(labels.Extents(x.shape(), y.shape()))
      .Product(lhs, Identify({y, labels.rhs}, first, second),
               ir::Complement({second}, labels.rank));
}

// (contract (diag v) y labels)
Term ScaleByDiagonal(const Term& v, const Term& y, const Labels& labels) {
  Dims of_v = labels.lhs;
  int64_t summed = of_v.back();
  of_v.pop_back();
  if (summed < labels.rank) std::swap(summed, of_v.back());
  if (summed < labels.rank)
    return Term::Refusal("neither rows nor columns are summed");
  return Einsum(labels.Extents(ir::Concat(v.shape(), {v.shape().back()}),
                               y.shape()))
      .Product({v, of_v}, Identify({y, labels.rhs}, of_v.back(), summed),
               ir::Iota(labels.rank));
}

}  // namespace

std::vector<Rule> DiagonalRules() {
  using enum NumericClass;
  return {
      {.name = "diagonal-before-transpose",
       .numeric_class = kExact,
       .pattern = "(diagonal (transpose ?x ?p) ?first ?second)",
       .outcome = "a transpose of a diagonal of ?x",
       .normalizes = true,
       .rewrite =
           [](const Term& x, const Dims& p, int64_t first, int64_t second) {
             return DiagonalOfLayout({x, ir::Inverse(p)},
                                     ir::Gather(x.shape(), p), first, second);
           }},
      {.name = "diagonal-before-broadcast",
       .numeric_class = kExact,
       .pattern = "(diagonal (broadcast ?x ?shape ?kept) ?first ?second)",
       .outcome = "a broadcast of ?x, or of its diagonal",
       .normalizes = true,
       .rewrite =
           [](const Term& x, const Shape& shape, const Dims& kept,
              int64_t first, int64_t second) {
             return DiagonalOfLayout({x, kept}, shape, first, second);
           }},
      {.name = "diagonal-of-product",
       .numeric_class = kExact,
       .pattern = "(diagonal (contract ?x ?y ?labels) ?first ?second)",
       .outcome = "a product of ?x and ?y in which those two axes are one",
       .ordered = true,
       .rewrite = DiagonalOfProduct},
      {.name = "diag-as-scale",
       .numeric_class = kRegrouping,
       .pattern = "(contract (diag ?v) ?y ?labels)",
       .outcome = "?y scaled by ?v",
       .rewrite = ScaleByDiagonal},
  };
}

}  // namespace yolk::rules
