// Internal. Values with a label on each axis, as in einsum, and their products.
// Wherever there are `extents`, they are by label.

#ifndef YOLK_IR_DERIVATIVE_FACTOR_H_
#define YOLK_IR_DERIVATIVE_FACTOR_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/derivative/value.h"
#include "ir/function.h"
#include "ir/type.h"

namespace yolk::ir::derivative {

// A position along an axis: `start + step * label`.
struct Place {
  int64_t label;
  Extent start = 0;
  int64_t step = 1;

  bool operator==(const Place&) const = default;
};

// Places that go through all the values of `labels`, in order.
std::vector<Place> PlacesOf(const Dims& labels);

// The elements that `places` go through.
Slice WindowOf(absl::Span<const Place> places, const Shape& extents);

// It has only the labels that it may vary with: each once, and none whose
// extent is 1.
struct Factor {
  Value value;
  Dims labels;

  int64_t size() const { return value.node().type.elements(); }
  bool Touches(const Dims& others) const;
  bool Covers(const Dims& others) const;

  bool operator==(const Factor&) const = default;
};

// Holds where the booleans of `test` are as `wanted`.
struct Condition {
  Factor test;
  bool wanted = true;

  Condition operator!() const { return {test, !wanted}; }
  bool operator==(const Condition&) const = default;
};

// The elements of `x` at `places`, which has one for each axis.
Factor Read(Value x, absl::Span<const Place> places, const Shape& extents);

// `x` with just the axes `labels`, which include its own.
Value Arrange(const Factor& x, const Dims& labels, const Shape& extents);

// An elementwise function, with all the labels of its operands.
Factor Combine(Function function, absl::Span<const Factor> operands,
               const Shape& extents);

Factor Scaled(const Factor& x, double number);

// The product of one or more factors, summed over the labels from `kept` on.
// Pairs are multiplied in an order that keeps the intermediates small.
Factor SumOfProducts(std::vector<Factor> factors, int64_t kept,
                     const Shape& extents);

// Requires a condition.
Condition AllOf(absl::Span<const Condition> conditions, const Shape& extents);
// Booleans that are true where it holds.
Factor Truth(const Condition& condition);
// Whether it holds for any value of the labels that are not among `labels`.
Condition Anywhere(const Condition& condition, const Dims& labels);
// `x` where the condition holds, and elsewhere exactly 0.
Factor Masked(const Factor& x, const Condition& condition,
              const Shape& extents);

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_FACTOR_H_
