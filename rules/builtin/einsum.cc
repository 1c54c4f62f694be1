#include "rules/builtin/einsum.h"

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using ir::Difference;
using ir::Dims;
using ir::Intersection;
using ir::Union;

// As `x @ y` has it: batch axes, those of `x`, those of `y`. If only one has
// axes of its own, its order stands.
Dims NaturalOrder(const Dims& x, const Dims& y, const Dims& needed) {
  Dims from_x = Intersection(x, needed);
  Dims from_y = Intersection(y, needed);
  if (Difference(from_y, x).empty()) return from_x;
  if (Difference(from_x, y).empty()) return from_y;
  return Union(Union(Intersection(from_x, y), from_x), from_y);
}

}  // namespace

double Einsum::Size(const Dims& labels) const {
  double size = 1;
  for (const int64_t label : labels) size *= ir::TypicalLength(extents_[label]);
  return size;
}

Term Einsum::Arrange(const Labeled& x, const Dims& labels) const {
  const Dims places = ir::Positions(labels, x.labels);
  return Broadcast(Transpose(x.term, ir::ArgSort(places)),
                   ir::Gather(extents_, labels), ir::Sorted(places));
}

Term Einsum::Product(const Labeled& x, const Labeled& y,
                     const Dims& result) const {
  const Labeled a = SumExcept(x, Union(result, y.labels));
  const Labeled b = SumExcept(y, Union(result, x.labels));
  const Dims own = Intersection(result, Union(a.labels, b.labels));
  const Term product =
      Contracts(a, b, own)
          ? Contract(a.term, b.term, ir::Contract::Of(a.labels, b.labels, own))
          : Arrange(a, own) * Arrange(b, own);
  return Arrange({product, own}, result);
}

Labeled Einsum::Intermediate(const Labeled& x, const Labeled& y,
                             const Dims& needed) const {
  const Labeled a = SumExcept(x, Union(needed, y.labels));
  const Labeled b = SumExcept(y, Union(needed, x.labels));
  Dims order = NaturalOrder(a.labels, b.labels, needed);
  if (a.term.ok() && b.term.ok() &&
      internal::BelongsFirst(b.term, a.term,
                             ir::Contract::Of(a.labels, b.labels, order))) {
    order = NaturalOrder(b.labels, a.labels, needed);
  }
  return {Product(a, b, order), order};
}

Labeled SumExcept(const Labeled& x, const Dims& needed) {
  return {Sum(x.term, ir::Positions(x.labels, Difference(x.labels, needed))),
          Intersection(x.labels, needed)};
}

bool Contracts(const Labeled& x, const Labeled& y, const Dims& needed) {
  return !Difference(Intersection(x.labels, y.labels), needed).empty();
}

}  // namespace yolk::rules
