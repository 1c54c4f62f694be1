// Random Toy programs with loops and branches, and what they must give.

#ifndef YOLK_TESTS_DIFFERENTIAL_CONTROL_GENERATOR_H_
#define YOLK_TESTS_DIFFERENTIAL_CONTROL_GENERATOR_H_

#include <string>
#include <vector>

#include "ir/tensor.h"
#include "tests/differential/control/phrases.h"
#include "tests/differential/random.h"

namespace yolk::differential::control {

struct Example {
  struct Call {
    bool fails() const { return execution.state == Execution::State::kFailed; }

    std::vector<ir::Tensor> inputs;
    std::vector<ir::Tensor> results;  // Unless it fails.
    Execution execution;
  };

  std::string source;
  std::vector<Call> calls;
};

using Generator = Example (*)(Random&);

// With constant shapes, and one call.
Example RandomExample(Random& random);
// With sizes that only a call knows, and calls at several.
Example RandomSizedExample(Random& random);
// Nests that the optimizer may lift or split, and near misses. The interpreter
// says what they must give.
Example RandomNest(Random& random);

}  // namespace yolk::differential::control

#endif  // YOLK_TESTS_DIFFERENTIAL_CONTROL_GENERATOR_H_
