// Finds what a loop carries without looking at it: sums, running extremes, and
// the last value that passed a test. Each is a fold over the turns. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_UPDATES_H_
#define YOLK_OPTIMIZER_LOOPS_UPDATES_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/stacker.h"
#include "optimizer/loops/turn.h"

namespace yolk::loops {

// As in `if candidate < best: best = candidate`.
struct RunningExtreme {
  Function extreme;   // kMinimum or kMaximum.
  bool takes_equals;  // Whether the test is `<=` or `>=`.
  ValueId candidate;
  ValueId first;
};

// What a turn does to a phi.
struct Update {
  // It folds `term` into the phi with this function, or else overwrites the phi
  // with it if all `conditions` hold and the extreme, if any, changes.
  std::optional<Function> fold;
  ValueId term = kNone;  // kNone if the phi stays as it is.
  std::vector<ValueId> conditions;
  std::optional<RunningExtreme> running;
};

// For each of `turn.carried`: nullopt for a true recurrence, and otherwise an
// update that needs no phi but those of true recurrences. Unless `may_reorder`,
// a sum of floats is one. A product of floats always is.
std::vector<std::optional<Update>> FindUpdates(Emitter& emit, ValueId counter,
                                               Turn& turn, bool may_reorder);

// What the turns of `stacker` make of `first`.
absl::StatusOr<ValueId> Apply(const Update& update, ValueId first,
                              Stacker& stacker);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_UPDATES_H_
