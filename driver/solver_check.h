// The solvers, for `yolk rules`: listed and checked as rules are. Internal.

#ifndef YOLK_DRIVER_SOLVER_CHECK_H_
#define YOLK_DRIVER_SOLVER_CHECK_H_

#include <string>
#include <vector>

#include "rules/check/verdict.h"

namespace yolk::driver {

// In the form of RuleSet::List.
std::string ListSolvers();

// Tests what the solvers propose for random programs. The same on every run.
std::vector<rules::Verdict> CheckSolvers();

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_SOLVER_CHECK_H_
