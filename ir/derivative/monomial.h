// Internal. One term of a cotangent: an array that is held as a formula, so
// that its zeros and its repeats are never computed.

#ifndef YOLK_IR_DERIVATIVE_MONOMIAL_H_
#define YOLK_IR_DERIVATIVE_MONOMIAL_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/derivative/factor.h"
#include "ir/derivative/value.h"
#include "ir/type.h"

namespace yolk::ir::derivative {

// For each value of the labels at which the conditions hold, the element at
// `places` is the product of the coefficient and the factors. All the other
// elements are exactly 0, whatever the factors are.
//
// So two axes with one label make a diagonal, a label that no factor has makes
// a broadcast, and a place with a start or a step makes a padding.
//
// The functions below keep it normal: labels are numbered in the order of the
// axes, each is on some axis, and no extent is 0. Equal patterns then have
// equal `places` and `extents`.
struct Monomial {
  Emitter* emitter;
  Type type;
  int batch_rank = 0;         // See Cotangent.
  std::vector<Place> places;  // By axis.
  Shape extents;              // By label.
  double coefficient = 1;
  std::vector<Factor> factors;
  std::vector<Condition> conditions;
  // Whether the product is 0 by itself wherever a condition fails.
  bool is_masked = false;

  Place NewLabel(Extent extent);
  Factor Scalar(double number) const;

  // Whether its label goes through the whole of `axis`, in order.
  bool Fills(int axis) const;
  // Whether another axis has the same label.
  bool IsTied(int axis) const;
  bool IsTied() const;
  // Whether one of `labels` is on no axis but the batch's.
  bool HasBatchLabel(const Dims& labels) const;
  // Whether a factor or a condition has one of `labels`.
  bool VariesWith(const Dims& labels) const;
};

// Makes it normal after its places were changed. It is summed over the labels
// that are on no axis any more.
void Normalize(Monomial& term);

// Call Normalize after these four.
void Multiply(Monomial& term, double number);
void Multiply(Monomial& term, const Factor& factor);
void Divide(Monomial& term, const Factor& divisor);
// Puts `by` in the place of `label`, everywhere. It must go through values that
// `label` has.
void Substitute(Monomial& term, int64_t label, const Place& by);

// Adds a condition. False if nothing is left.
[[nodiscard]] bool Require(Monomial& term, Condition condition);

// A linear function of the axes of `x` that start at `axis`. It treats alike
// all positions along the other axes.
using AxisMap = absl::FunctionRef<Value(Value x, int axis)>;

// Applies `map` to `count` axes from `first`, which it turns into axes of
// `shape`. If it `moves`, it also takes booleans, and tells which elements of
// its result come from those that are true.
void MapAxes(Monomial& term, int first, int count, const Shape& shape,
             AxisMap map, bool moves);

// The elements that its places go through, as an array with the same axes.
Value Block(Monomial term);

// Booleans of the same pattern, true where the conditions hold.
Monomial Support(Monomial term);

// The product of its parts, masked. Nothing is summed.
Factor Product(const Monomial& term);

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_MONOMIAL_H_
