// A procedure in static single assignment form, which the passes change.
// Internal.

#ifndef YOLK_IR_CONTROL_FINISH_SSA_H_
#define YOLK_IR_CONTROL_FINISH_SSA_H_

#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/control/finish/recording.h"
#include "ir/control/finish/steps.h"
#include "ir/control/finish/values.h"

namespace yolk::ir::control {

// Values are never changed or removed: a pass adds new ones and uses those. A
// symbol stays, but may get a new definition, whose id is then above its
// users'.
class Ssa {
 public:
  explicit Ssa(std::vector<Parameter> list)
      : parameters(std::move(list)), builder(parameters) {}
  Ssa(const Ssa&) = delete;
  Ssa& operator=(const Ssa&) = delete;

  // These add a value after its checks, and note the time that it belongs to.
  ValueId Emit(Op op, const ValueIds& operands, Origin origin, Time time);
  ValueId Read(ValueId array, const Window& window, Origin origin, Time time);
  ValueId Write(ValueId array, const Window& window, ValueId elements,
                Origin origin, Time time);
  // Like `model` in `source`, but of these operands.
  ValueId AddLike(const Values& source, ValueId model, const ValueIds& operands,
                  Time time);

  // When the front end first made it, or kNone.
  Time time(ValueId value) const;
  // The cheapest values that fail just when it does, its operands aside. They
  // have no higher ids. A value that is its own check has itself.
  const ValueIds& checks(ValueId value) const;

  // The values that the steps and the outputs need, each after its own needs.
  std::vector<ValueId> LiveValues() const;

  const std::vector<Parameter> parameters;
  std::vector<SizeBinding> parameter_sizes;  // For the symbols in their types.
  Builder builder;
  Values values{builder};
  Steps body;  // A step requires only a value that is its own check.
  std::vector<ValueId> outputs;

 private:
  struct Notes {
    Time time = kNone;
    ValueIds checks;
  };

  ValueIds ChecksOf(const Window& window, Time time);
  ValueId Note(ValueId value, Time time, ValueIds checks);

  std::vector<Notes> notes_;  // By value.
};

// Fills an empty `ssa` with `steps`, `outputs` and the values that they need.
// `parameter_of` gives a value's number as a parameter, or kNone. Fails if a
// symbol has no definition, or if a parameter's is no parameter.
absl::Status Import(const Recording& recording, Steps steps,
                    absl::Span<const ValueId> outputs,
                    absl::FunctionRef<int(ValueId)> parameter_of, Ssa& ssa);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_SSA_H_
