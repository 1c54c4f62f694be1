// From values and a skeleton to a Procedure. Internal.
//
//   ssa             copies what is needed, and finds the required checks
//   unset           gives a size to the phis that an edge does not feed
//   constants       decides the branches on constants
//   simplify        removes trivial phis, and shortens accesses and conditions
//   tallies         drops the tests for overflow of what only counts
//   prune           removes the steps that have no effect
//   initial_values  drops those that a loop overwrites
//   placement       chooses the basic blocks in which each value is computed
//   size_tests      puts tests of sizes before the work that relies on them
//   rounds          cuts each basic block into as few programs as can be
//   variables       lets values share a variable
//   emit            writes the statements
//   jumps           removes those that only fed phis

#ifndef YOLK_IR_CONTROL_FINISH_FINISH_H_
#define YOLK_IR_CONTROL_FINISH_FINISH_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/finish/recording.h"
#include "ir/control/finish/ssa.h"
#include "ir/control/finish/steps.h"
#include "ir/control/procedure.h"

namespace yolk::ir::control {

struct Parameters {
  std::vector<Parameter> list;
  // Which of them a value is, or kNone. Nothing behind such a value is needed.
  absl::FunctionRef<int(ValueId)> index_of;
};

// Runs the passes from `constants` to `prune`, until they change nothing.
void Settle(Ssa& ssa);

// Runs the passes after those.
absl::StatusOr<Procedure> Lower(Ssa& ssa, int num_printed);

// The procedure that takes `steps`, which are of the recording, and then gives
// `outputs`.
absl::StatusOr<Procedure> Finish(const Recording& recording, Steps steps,
                                 absl::Span<const ValueId> outputs,
                                 int num_printed, const Parameters& parameters);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_FINISH_H_
