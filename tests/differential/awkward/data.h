// Inputs of the awkward kinds that users have.

#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_DATA_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_DATA_H_

#include <string>
#include <vector>

#include "ir/program.h"
#include "ir/tensor.h"
#include "tests/differential/random.h"

namespace yolk::differential {

struct Data {
  std::vector<ir::Tensor> inputs;
  std::string kinds;  // As "x: offset, y: tiny".
};

// Each input is ordinary, or has an offset, a constant column, a huge or a tiny
// scale, scales by row or by column, zeros, outliers or fill values, or is
// nearly equal to another. Requires parameters that are floats.
Data AwkwardData(const ir::Program& program, Random& random);

// All inputs are standard normal, or all are uniform between 0 and 1.
Data OrdinaryData(const ir::Program& program, Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_DATA_H_
