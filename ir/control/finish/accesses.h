// Reads, writes and movements in their simplest form. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_ACCESSES_H_
#define YOLK_IR_CONTROL_FINISH_ACCESSES_H_

#include <optional>

#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

// Each method gives a value that equals the one that it is named for. Windows
// go through movements to the array behind them, and have their axes in the
// order of its memory. So a variable is never copied to be seen in another
// layout, and a window and its transpose are one.
class Accesses {
 public:
  // What it adds has the time and the origin of `model`.
  Accesses(Ssa& ssa, ValueId model);

  ValueId Read(ValueId array, Window window);
  // If it is the only user of `array`, a write of the same window there is
  // dead.
  ValueId Write(ValueId array, Window window, ValueId elements,
                bool is_only_user);
  ValueId Move(Op movement, ValueId operand);

 private:
  Window WithoutConstantShifts(Window window) const;
  bool IsWhole(const Window& window, ValueId array) const;
  // `window` of a movement or a read, as a window of that one's operand.
  std::optional<Window> Through(ValueId view, const Window& window) const;
  // Whether it is a phi or a write under transposes and reshapes.
  bool IsRearrangedVariable(ValueId value) const;
  ValueId Reshaped(ValueId value, Shape shape);

  Ssa& ssa_;
  const Values& values_;
  const Origin origin_;
  const Time time_;
};

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_ACCESSES_H_
