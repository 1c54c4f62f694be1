// Procedures that no front end would make: jumps to any label around them,
// windows with any strides, and assignments that read each other's targets.

#ifndef YOLK_TESTS_TEXT_RANDOM_PROCEDURE_H_
#define YOLK_TESTS_TEXT_RANDOM_PROCEDURE_H_

#include <vector>

#include "ir/control/procedure.h"
#include "ir/tensor.h"

namespace yolk::ir {

struct RandomCall {
  Procedure procedure;  // It works on integers, so its results are exact.
  std::vector<Tensor> inputs;
};

RandomCall DrawCall(int seed);

}  // namespace yolk::ir

#endif  // YOLK_TESTS_TEXT_RANDOM_PROCEDURE_H_
