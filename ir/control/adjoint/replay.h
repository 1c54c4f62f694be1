// Records statements of the differentiated function once more, so that a
// backward pass has the values that they had. Internal.

#ifndef YOLK_IR_CONTROL_ADJOINT_REPLAY_H_
#define YOLK_IR_CONTROL_ADJOINT_REPLAY_H_

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "ir/control/adjoint/region.h"
#include "ir/control/builder.h"

namespace yolk::ir::adjoint {

// What stands for the function's values, at some place in the backward pass.
class Primals {
 public:
  // One time that a loop has been recorded.
  struct Run {
    Label label;
    ValueId turns;  // A phi: those that are complete.
  };

  explicit Primals(ProcedureBuilder& control) : control_(&control) {}

  // With the same phis, of which the caller may bind some anew.
  Primals Fork() const;

  // Requires that nothing which needs `value` has been asked for.
  void Bind(ValueId value, ValueId stand_in) { bound_[value] = stand_in; }
  ValueId operator()(ValueId value);
  // These are with the sizes of this place.
  Type TypeOf(ValueId value);
  Op OpOf(ValueId value);
  Window WindowOf(ValueId value);

  void SetRun(const Step& loop, Run run) { runs_[loop.label] = run; }
  Run RunOf(const Step& loop);

 private:
  const control::Values& values() const { return control_->recording().values; }
  ValueId Rebuild(ValueId value);
  Extent Resized(Extent extent);

  ProcedureBuilder* control_;
  absl::flat_hash_map<ValueId, ValueId> bound_, rebuilt_;
  absl::flat_hash_map<Label, Run> runs_;
};

// Records the body of `construct`, and calls `arrive` at each jump to it, which
// must end that path. The call is known to take such a path, so the others are
// left out, and so are all tests.
void Replay(const Step& construct, const Region& region, Primals& primals,
            ProcedureBuilder& control,
            absl::FunctionRef<void(const Step& jump)> arrive);

// For a loop that has ended: feeds `phi` on its entry, unless `first` is kNone,
// and on all its other edges.
void FeedLoop(ProcedureBuilder& control, ValueId phi, ValueId first,
              ValueId next);

// An i64 scalar.
ValueId Integer(ProcedureBuilder& control, Extent value);
ValueId Apply(ProcedureBuilder& control, Function function, ValueId a,
              ValueId b);

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_REPLAY_H_
