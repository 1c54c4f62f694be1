// A program in long double: its true values, and what its own type makes of
// them.

#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/tensor.h"

namespace yolk::differential {

using Wide = std::vector<long double>;

enum class Rounding : uint8_t {
  kNone,
  // To the program's type after each step, with sums taken in this direction.
  kForward,
  kBackward,
};

Wide Widened(const ir::Tensor& tensor);

// The elements of each output. Requires a program that RegroupableSource might
// have written.
std::vector<Wide> EvaluateWide(const ir::Program& program,
                               absl::Span<const ir::Tensor> inputs,
                               Rounding rounding);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_WIDE_H_
