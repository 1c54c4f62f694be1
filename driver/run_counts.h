// Guesses how often each block of a procedure runs in one call. Internal.

#ifndef YOLK_DRIVER_RUN_COUNTS_H_
#define YOLK_DRIVER_RUN_COUNTS_H_

#include <map>
#include <vector>

#include "ir/control/procedure.h"
#include "ir/program.h"
#include "support/position.h"

namespace yolk::driver {

struct BlockRuns {
  const ir::Program* program;  // In the procedure.
  Position position;
  double runs;
};

struct RunCounts {
  std::vector<BlockRuns> blocks;  // In the order of ir::ForEachCompute.
  // The loops that the data ends, each with the turns that it was counted for.
  std::map<Position, double> assumed_turns;
};

// Each arm of a branch is taken to run half of the time, unless it fails or
// leaves a loop. A condition with no position is a guard that the optimizer has
// added, and is taken to hold.
RunCounts CountRuns(const ir::Procedure& procedure);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_RUN_COUNTS_H_
