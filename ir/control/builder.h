// How front ends make a Procedure. They never name a variable: they build
// values in one Builder, as for a straight-line program, and say here where
// control goes. A value belongs to no statement, so one from before a loop is
// simply used inside it. Finish decides where each is computed and kept.
//
//   x = x0; while (Test(x)) x = Next(x);
//
//   const Label done = b.NewLabel();
//   const auto [loop, entry, no_counter] = b.BeginLoop();
//   const ValueId x = b.AddPhi(loop, type);
//   b.Feed(entry, x, x0);
//     b.BeginIf(Test(x));
//       b.Feed(b.Jump(loop), x, Next(x));
//     b.Else();
//       const Edge exit = b.Jump(done);
//     b.End();
//   b.End();
//   b.Bind(done);
//   const ValueId result = b.AddPhi(done, type);
//   b.Feed(exit, result, x);

#ifndef YOLK_IR_CONTROL_BUILDER_H_
#define YOLK_IR_CONTROL_BUILDER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/type.h"
#include "support/position.h"

namespace yolk::ir {

namespace control {
struct Recording;
}  // namespace control

// A call that breaks the rules below does no harm, but makes Finish fail.
class ProcedureBuilder {
 public:
  using Edge = int32_t;  // One way of arriving at a label.
  using Mark = int32_t;  // A point between two statements.
  struct LoopStart {
    Label label;
    Edge entry;
    ValueId counter;  // Of a `for`.
  };

  // `values` must outlive it. Phis, counters, reads, writes and unset values
  // are Input nodes there with a negative index, so they are no parameters.
  explicit ProcedureBuilder(Builder& values);
  ProcedureBuilder(const ProcedureBuilder&) = delete;
  ProcedureBuilder& operator=(const ProcedureBuilder&) = delete;
  ~ProcedureBuilder();

  void set_position(Position position);  // For the statements that follow.

  // An `if` may have no Else. An arm that does not jump or fail goes on after
  // it. The condition is a boolean scalar.
  void BeginIf(ValueId condition);
  void Else();
  // Each path through a loop's body ends in a jump or a failure. When a range
  // is used up, control goes on after the End, where the loop's phis (but not
  // its counter) still hold what the last turn, or the entry, fed them.
  LoopStart BeginLoop();
  // Of i64 scalars. The step is not zero.
  LoopStart BeginFor(ValueId start, ValueId stop, ValueId step);
  void End();

  // A label that lies ahead. All paths to it jump; none falls through to Bind.
  // It is bound in the region of its jumps or in one around them all.
  Label NewLabel();
  Edge Jump(Label label);
  void Bind(Label label);

  // A value that depends on the edge by which control came to `label`. Both may
  // be called at any time before Finish, long after the jump, and `value` may
  // be built later too. On an edge that does not feed it, a phi is unset.
  ValueId AddPhi(Label label, const Type& type, absl::string_view name = "");
  void Feed(Edge edge, ValueId phi, ValueId value);
  // The same for the phi that AddSize has made the symbol `size` of.
  void FeedSize(Edge edge, Extent size, Extent value);

  // A symbol that has the value of an i64 scalar, which must be at least
  // `least` wherever it can be computed: clamp it, and test for an error
  // separately. Equal values give the same symbol, and a constant or a Size
  // gives its own extent. Every value or window that mentions the symbol
  // depends on `value`.
  //
  // A parameter's symbols are those of other parameters. A phi's may be those
  // of phis at its label, and what feeds it then has any extents that those are
  // fed.
  Extent AddSize(ValueId value, int64_t typical, int64_t least = 0,
                 absl::string_view name = "");

  // `x` with a shape of the same rank that is no larger: its first elements
  // along each axis. Where the shape is larger, the call fails here. It is a
  // Slice, so it fuses and has a derivative.
  ValueId Conform(ValueId x, const Shape& shape);

  // Pure, like any value: Write gives a new array. Finish makes it one store
  // where the old array is no longer needed. Equal calls give the same value.
  // A Shift's index is a ValueId here, and a window may have no shift at all.
  ValueId Read(ValueId array, const Window& window);
  ValueId Write(ValueId array, const Window& window, ValueId elements);
  // Any elements, at no cost. With symbols they are zeros.
  ValueId Unset(const Type& type);

  // Has the call fail here if computing `value` would, even if nothing uses it.
  // Nothing that may fail is ever computed on a path that neither uses nor
  // requires it.
  void Require(ValueId value);
  // Has it computed only on the paths that use it, wherever it was made. What
  // has required it so far no longer does.
  void Postpone(ValueId value);
  void Fail(absl::StatusCode code, std::string message);  // Ends this path.

  // Forgets the statements since the mark, and the jumps among them. The mark
  // was taken in the region that is open now or in one around it, and the
  // regions opened since are dropped. Values stay, and are harmless.
  Mark mark() const;
  void Rewind(Mark mark);

  // With no statement, read, write or symbol, it is
  // Procedure::Of(values.Finish(...)).
  absl::StatusOr<Procedure> Finish(absl::Span<const ValueId> outputs,
                                   int num_printed = 0) const;

  // All that it has been told. Internal.
  const control::Recording& recording() const { return *recording_; }

 private:
  Builder& values_;
  std::unique_ptr<control::Recording> recording_;
};

// Whether it is a phi, a counter, a read, a write or an unset value. Its
// operands are hidden, so a derivative must not take it for a constant.
inline bool IsOpaque(const Node& node) {
  const auto* input = node.As<Input>();
  return input != nullptr && input->index < 0;
}

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_BUILDER_H_
