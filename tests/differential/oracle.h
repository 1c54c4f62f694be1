// Which results the floating-point contract allows for a program.

#ifndef YOLK_TESTS_DIFFERENTIAL_ORACLE_H_
#define YOLK_TESTS_DIFFERENTIAL_ORACLE_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/tensor.h"

namespace yolk::differential {

struct Expected {
  bool Allows(int64_t index, double actual) const;
  bool Allows(int64_t index, const ir::Tensor& actual) const;

  ir::Tensor value;  // The interpreter's.
  // How far each element may be from it. Zero asks for the same bits, NaNs
  // aside, and infinity leaves the element open.
  ir::Tensor radius;
};

// One for each node of `program`, which must not fail on `inputs`.
std::vector<Expected> Expect(const ir::Program& program,
                             absl::Span<const ir::Tensor> inputs, bool strict);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_ORACLE_H_
