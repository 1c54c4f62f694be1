// The order in which to multiply out a network of tensors. Internal.

#ifndef YOLK_IR_CONTRACTION_ORDER_H_
#define YOLK_IR_CONTRACTION_ORDER_H_

#include <vector>

#include "ir/type.h"

namespace yolk::ir {

// What one product costs, in multiply-adds. `elements` are those that it reads
// and writes: they break ties, and tell a thin product from a dense one.
inline double ProductCost(double multiply_adds, double elements) {
  return multiply_adds + elements;
}

// Makes a new operand, numbered after all before it, out of two.
struct Pairing {
  int left;
  int right;
  Dims kept;  // The other labels are summed.
};

struct ContractionOrder {
  std::vector<Pairing> pairings;
  double cost = 0;
};

// Pairings that leave one operand. They are the cheapest there are for up to 12
// operands, and the cheapest bracketing for a chain of up to 512. Otherwise
// they are the best of several heuristics, improved a few pairings at a time.
// `extents` is by label, and one with symbols counts as its typical length. No
// operand repeats a label.
ContractionOrder BestOrder(const std::vector<Dims>& operands,
                           const Dims& result, const Shape& extents);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTRACTION_ORDER_H_
