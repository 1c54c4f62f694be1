#ifndef YOLK_OPTIMIZER_EXPLAIN_STEPS_H_
#define YOLK_OPTIMIZER_EXPLAIN_STEPS_H_

#include <string>

#include "optimizer/explain/derivation.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

// A short derivation in order. A long one by rule, with those first that save
// the most time, so that its length does not grow with the program. Internal.
std::string DescribeSteps(const Derivation& steps, const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_STEPS_H_
