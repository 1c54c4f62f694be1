// One turn of a loop as straight-line code: each branch has become a `where`,
// and each test has the condition under which it is made. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_TURN_H_
#define YOLK_OPTIMIZER_LOOPS_TURN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "optimizer/loops/emitter.h"

namespace yolk::loops {

struct Test {
  ValueId when;
  Step step;  // A kRequire or a kFailIf.
};

// A value that one turn hands to the next.
struct Carried {
  ValueId phi;
  ValueId first;  // What the first turn gets.
  ValueId next;
};

// A loop inside the turn, with no way out: once the turn has left it, what it
// carries stays as it is. Its phis hold their last values after it.
struct InnerLoop {
  Step head;  // With a new label and counter, and with no body or feeds.
  std::vector<Carried> carried;
  std::vector<Test> tests;
  ValueId is_active = kNone;  // A phi, if the turn can leave it early.
  size_t tests_before = 0;    // Of the turn's.
};

// A write to an array that the loop carries. See cells.h.
struct Store {
  enum How : uint8_t {
    kEachTurn,  // Each turn writes `elements` to a window of its own.
    kAtTheEnd,  // `elements` is a phi, whose last value is written.
    kAdding,    // It is a phi to which each turn adds. Windows may overlap.
  };

  How how;
  Carried array;  // With no `next`.
  Window window;
  ValueId elements;
};

struct Turn {
  // Calls `visit` with each value that it computes.
  void ForEachRoot(absl::FunctionRef<void(ValueId&)> visit);

  std::vector<Carried> carried;
  std::vector<Test> tests;
  std::vector<InnerLoop> loops;
  std::vector<Store> stores;
};

// The turn of `loop`, which has a range. It does nothing unless `when` holds.
// Fails if a jump leaves the loop, or if its inner loops have loops.
absl::StatusOr<Turn> Flatten(Emitter& emit, const Step& loop, ValueId when,
                             absl::FunctionRef<ir::Label()> new_label);

// The phis of a loop, ascending, with no `next` yet.
std::vector<Carried> PhisOf(Emitter& emit, const Step& loop);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_TURN_H_
