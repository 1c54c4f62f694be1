// What a loop saves of each turn, for its backward pass. Internal.

#ifndef YOLK_IR_CONTROL_ADJOINT_TAPE_H_
#define YOLK_IR_CONTROL_ADJOINT_TAPE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/control/adjoint/region.h"
#include "ir/control/adjoint/replay.h"
#include "ir/control/builder.h"

namespace yolk::ir::adjoint {

// An array with a row for each of some turns.
class Track {
 public:
  // Has the loop with that label, which has ended, store `value` in each turn.
  Track(ProcedureBuilder& control, Label loop, ValueId value, ValueId row,
        Extent rows);

  // The same for the values of one of its phis: those that it starts with go
  // into the first row, and those that a turn hands on into `next_row`.
  static Track OfPhi(ProcedureBuilder& control, ValueId phi, ValueId next_row,
                     Extent rows);

  ValueId Load(ValueId row) const;

 private:
  Track(ProcedureBuilder& control, Label loop, const Type& type, Extent rows);
  Window RowAt(ValueId row) const;

  ProcedureBuilder* control_;
  ValueId array_;
};

// For each phi it has the value at the start of each turn, or else just the
// elements that each turn overwrites. What is never loaded costs nothing.
class Tape {
 public:
  // The bytes that a tape would take for each turn.
  static int64_t BytesPerTurn(const Step& loop, const Region& region,
                              const control::Values& values);

  // `primals` are those of a run of `loop` that has just ended. It has had
  // fewer turns than `rows`.
  Tape(const Step& loop, const Region& region, ProcedureBuilder& control,
       Primals& primals, Extent rows);

  // Binds what the turn of that number had, in a loop that has just begun and
  // goes through the turns backwards.
  void Restore(ValueId turn, const ProcedureBuilder::LoopStart& backwards,
               Primals& primals);
  // Call it when that loop has ended.
  void Close();

 private:
  struct Overwrite {
    ValueId write;
    Window window;
    std::vector<Track> indices;
    Track old_elements;
  };
  // An array that is taken back to its earlier states, write by write.
  struct Undone {
    ValueId phi;
    ValueId last;                       // What the run has left in it.
    std::vector<Overwrite> overwrites;  // The last one first.
    ValueId carried = kNone, earlier = kNone;
  };

  // Spares computing it again.
  void BindResult(ValueId value, ValueId saved, Primals& primals) const;

  const Step& loop_;
  const Region& region_;
  ProcedureBuilder& control_;
  const control::Values& values_;
  std::vector<std::pair<ValueId, Track>> saved_;  // By phi.
  std::vector<Undone> undone_;
};

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_TAPE_H_
