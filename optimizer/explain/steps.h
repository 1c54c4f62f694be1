#ifndef YOLK_OPTIMIZER_EXPLAIN_STEPS_H_
#define YOLK_OPTIMIZER_EXPLAIN_STEPS_H_

#include <string>
#include <vector>

#include "optimizer/explain/derivation.h"
#include "optimizer/explain/explain.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

// A short derivation in order. A long one by rule, with those first that save
// the most time, so that its length does not grow with the program. Internal.
std::string DescribeSteps(const Derivation& steps, const Options& options);

// Shares `seconds`, which all the steps save together, among each rule's uses
// at each position, by what their estimates say. Internal.
std::vector<Saving> ShareSaving(const Derivation& steps, double seconds,
                                const Options& options);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_STEPS_H_
