// A program that is run many times, with some of its inputs the same each time.
// What follows from those alone is *invariant*, and is paid for once. Internal.

#ifndef YOLK_OPTIMIZER_SEARCH_REPETITION_H_
#define YOLK_OPTIMIZER_SEARCH_REPETITION_H_

#include <vector>

#include "ir/program.h"

namespace yolk::optimizer {

struct Repetition {
  std::vector<bool> is_invariant;  // By parameter.
  double turns;
};

struct Phases {
  ir::Program once;       // The invariant work.
  ir::Program each_turn;  // The rest, with the results of that as parameters.
};

Phases SplitByInvariance(const ir::Program& program,
                         const Repetition& repetition);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_REPETITION_H_
