// A program's true values, and what its own type makes of them.

#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "tests/differential/random.h"

namespace yolk::differential {

// NOLINTNEXTLINE(google-runtime-float): it only has to be wider than double.
using WideReal = long double;
using Wide = std::vector<WideReal>;

// How many times the written program's error the promise allows.
inline constexpr double kAllowedFactor = 100;

enum class Precision : uint8_t {
  kTrue,  // With twice the digits, or 11 more bits than f64.
  // The same, but each operation is off by one rounding of the program's type,
  // up or down at random. A sum is off by one rounding of each of its terms.
  kPerturbed,
  kMagnified,  // The same, with roundings kAllowedFactor times as large.
  // In the program's type, with sums taken in this direction.
  kForward,
  kBackward,
};

Wide Widened(const ir::Tensor& tensor);

// The elements of each output. Requires a program that RegroupableSource might
// have written for `dtype`.
std::vector<Wide> EvaluateWide(const ir::Program& program, ir::DType dtype,
                               absl::Span<const ir::Tensor> inputs,
                               Precision precision, Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_
