// The largest and the smallest of sums.

#include <vector>

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Function;
using ir::Shape;

// (reduce f (g x (broadcast shift shape kept)) axes)
Term ShiftAfterExtremum(Operator f, Operator g, const Term& x,
                        const Term& shift, const Shape& shape, const Dims& kept,
                        const Dims& axes) {
  if (f.function != Function::kMaximum && f.function != Function::kMinimum) {
    return Term::Refusal("it is neither a maximum nor a minimum");
  }
  if (g.function != Function::kAdd && g.function != Function::kSubtract) {
    return Term::Refusal("it neither adds nor subtracts");
  }
  if (!ir::IsFloat(x.type().dtype)) {
    return Term::Refusal("a sum of integers may wrap around");
  }
  const Dims first = ir::Difference(axes, kept);
  if (first.empty()) {
    return Term::Refusal("the shift varies along every reduced axis");
  }
  Operator inner = f;
  if (g.function == Function::kSubtract && g.swapped) {
    inner.function = f.function == Function::kMaximum ? Function::kMinimum
                                                      : Function::kMaximum;
  }
  const Dims rest = ir::Complement(first, x.rank());
  const Term shifted = Map(
      g, {Reduce(inner, x, first), Einsum(shape).Arrange({shift, kept}, rest)});
  return Reduce(f, shifted, ir::Positions(rest, ir::Intersection(axes, kept)));
}

}  // namespace

std::vector<Rule> ExtremumRules() {
  // Rounding keeps the order, so only the NaN of inf - inf can get lost.
  return {
      {.name = "shift-after-extremum",
       .numeric_class = NumericClass::kRegrouping,
       .pattern = "(reduce ?f (?g ?x (broadcast ?shift ?shape ?kept)) ?axes)",
       .outcome = "the extremum of ?x along the axes that repeat ?shift, then "
                  "shifted, if ?f is max or min and ?g is + or -",
       .rewrite = ShiftAfterExtremum},
  };
}

}  // namespace yolk::rules
