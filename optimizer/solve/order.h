// The order in which to multiply out a network of tensors. Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_ORDER_H_
#define YOLK_OPTIMIZER_SOLVE_ORDER_H_

#include <vector>

#include "ir/type.h"

namespace yolk::solve {

// What one product costs, in multiply-adds. `elements` are those that it reads
// and writes: they break ties, and tell a thin product from a dense one.
inline double ProductCost(double multiply_adds, double elements) {
  return multiply_adds + elements;
}

struct Order {
  // Makes a new operand, numbered after all before it, out of two.
  struct Step {
    int left;
    int right;
    ir::Dims kept;  // The other labels are summed.
  };

  std::vector<Step> steps;
  double cost = 0;
};

// Steps that leave one operand. They are the cheapest there are for up to 12
// operands, and the cheapest bracketing for a chain of up to 512. Otherwise
// they are the best of several heuristics, improved a few steps at a time.
// `extents` is by label. No operand repeats a label.
Order BestOrder(const std::vector<ir::Dims>& operands, const ir::Dims& result,
                const ir::Dims& extents);

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_ORDER_H_
