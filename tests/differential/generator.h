// Random programs that are valid, and inputs for them.

#ifndef YOLK_TESTS_DIFFERENTIAL_GENERATOR_H_
#define YOLK_TESTS_DIFFERENTIAL_GENERATOR_H_

#include <string>
#include <vector>

#include "ir/program.h"
#include "ir/tensor.h"
#include "tests/differential/random.h"
#include "tests/differential/script.h"

namespace yolk::differential {

// Toy source, rich in sharing and in the forms that rules rewrite.
std::string RandomSource(Random& random);
// The same, with some extents that only a call knows.
Script RandomSizedScript(Random& random);

// With `special`, some elements are infinite, NaN, zero, or of any size.
std::vector<ir::Tensor> RandomInputs(const ir::Program& program, bool special,
                                     Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_GENERATOR_H_
