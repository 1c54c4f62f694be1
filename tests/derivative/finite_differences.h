// Compares derivatives with finite differences, in the interpreter.

#ifndef YOLK_TESTS_DERIVATIVE_FINITE_DIFFERENCES_H_
#define YOLK_TESTS_DERIVATIVE_FINITE_DIFFERENCES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "tests/differential/random.h"

namespace yolk::differential {

// Counts the elements of a program's float results.
struct Agreement {
  int64_t compared = 0;  // To four digits or better.
  int64_t nonzero = 0;   // Of those.
  // At a kink or a jump, not finite, or lost in rounding.
  int64_t rough = 0;
  // The differences are smooth and the derivative is not finite, as the chain
  // rule has it for sqrt(x - x).
  int64_t singular = 0;
};

// The same program in f64, which finite differences need.
ir::Program Widened(const ir::Program& program);

// The gradients, in each float parameter, of a randomly weighted sum of the
// float results.
absl::StatusOr<ir::Program> GradientOf(const ir::Program& program,
                                       Random& random);

// Moves all float inputs in a random direction, and compares what each float
// result does with what its Jacobians predict, and its products with a vector
// from either side. The error says which disagrees. Requires a program in f64.
absl::StatusOr<Agreement> Compare(const ir::Program& program,
                                  const std::vector<ir::Tensor>& inputs,
                                  Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DERIVATIVE_FINITE_DIFFERENCES_H_
