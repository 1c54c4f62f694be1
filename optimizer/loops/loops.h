// What the optimizer does to the loops of a procedure, before it turns to each
// block. docs/loops.md has examples. Internal.
//
//   vectorize   chooses what to try on each loop, from the inside out
//   lift        turns independent turns into an axis, with the help of
//     turn        a turn as straight-line code
//     cells       the parts of arrays that it writes
//     updates     sums and extremes over the turns
//     stacker     a value for all turns at once
//   split       takes products out of a loop that stays
//   skew        has the steps of a `stencil` share their trips through memory
//   invariants  finds algebra between a turn and what is computed before it
//     halves      the part of a block that has such algebra
//     guarded     its guards, as branches

#ifndef YOLK_OPTIMIZER_LOOPS_LOOPS_H_
#define YOLK_OPTIMIZER_LOOPS_LOOPS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "optimizer/options.h"
#include "support/position.h"

namespace yolk::loops {

// What was done to the loop at `position`, or why nothing was.
struct Note {
  Position position;
  int depth;  // In loops, as written.
  std::string text;
};

struct Transformed {
  ir::Procedure procedure;  // With the parameters and results of the original.
  std::vector<Note> notes;
  bool regrouped = false;  // Whether it has new arithmetic with no guards.
};

absl::StatusOr<Transformed> TransformLoops(const ir::Procedure& procedure,
                                           const optimizer::Options& options);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_LOOPS_H_
