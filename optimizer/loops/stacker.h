// Computes a value for many turns of a loop at once. Its *stack* has one more
// axis, in front, with an element for each turn. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_STACKER_H_
#define YOLK_OPTIMIZER_LOOPS_STACKER_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "optimizer/loops/dependence.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"

namespace yolk::loops {

// It does not ask whether a turn would have computed the value. So each test of
// an index behind it must pass in all turns, or be made in all of them.
class Stacker {
 public:
  Stacker(Emitter& emit, Indices& indices, ValueId counter, Span span);

  Emitter& emit() const { return emit_; }
  ValueId counter() const { return counter_; }
  const Span& span() const { return span_; }

  // Gives the stack of a value that it could not compute, such as a phi. Call
  // it before anything else. Any other phi counts as the same in all turns.
  void Bind(ValueId value, ValueId stack);

  bool Varies(ValueId value) { return varying_.Of(value) != 0; }
  absl::StatusOr<ValueId> Stack(ValueId value);

  // The window that covers `window` in all turns, in an array that has none.
  absl::StatusOr<Window> Stack(const Window& window) {
    return Stack(window, 0);
  }

  // The counter's value in turns of the given numbers, which count from zero.
  ValueId CounterAt(ValueId turns);

  // Has TakeRequirements include the tests that `value` makes, and returns it.
  ValueId Required(ValueId value);
  // Steps for the tests of all that it has made since the last call.
  Steps TakeRequirements() { return std::exchange(requirements_, {}); }

  // The most elements that a stack has had.
  int64_t points() const { return points_; }
  // Whether it has gone along an array, whose size then bounds the count.
  bool walks_array() const { return walks_array_; }

 private:
  class Operation;

  // `value` varies, and its operands have been stacked.
  absl::StatusOr<ValueId> StackOne(ValueId value);
  // `row` is the stride from each turn's array to the next one's.
  absl::StatusOr<Window> Stack(Window window, Extent row);

  Emitter& emit_;
  Indices& indices_;
  const ValueId counter_;
  const Span span_;
  Dependence varying_;
  absl::flat_hash_map<ValueId, ValueId> stacks_;
  Steps requirements_;
  int64_t points_ = 0;
  bool walks_array_ = false;
};

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_STACKER_H_
