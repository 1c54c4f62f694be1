// Adds values to a procedure in SSA form. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_EMITTER_H_
#define YOLK_OPTIMIZER_LOOPS_EMITTER_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/control/finish/ssa.h"
#include "support/position.h"

namespace yolk::loops {

using ir::DType;
using ir::Extent;
using ir::Function;
using ir::Shape;
using ir::ValueId;
using ir::ValueIds;
using ir::Window;
using ir::control::Kind;
using ir::control::kNone;
using ir::control::Ssa;
using ir::control::Step;
using ir::control::Steps;
using ir::control::Values;

// Why a loop stays as it is. The text completes "It stays a loop, because".
inline absl::Status Obstacle(absl::string_view reason) {
  return absl::FailedPreconditionError(reason);
}

class Emitter {
 public:
  // What it adds belongs where `step` begins.
  Emitter(Ssa& ssa, const Step& step)
      : ssa_(ssa), time_(step.begin), position_(step.position) {}

  Ssa& ssa() const { return ssa_; }
  const Values& values() const { return ssa_.values; }
  ir::Type type(ValueId x) const { return ssa_.values.type(x); }
  Shape shape(ValueId x) const { return type(x).shape; }

  // For operands that are known to fit.
  ValueId Emit(ir::Op op, const ValueIds& operands);
  // Fails if the result would be past the limits of a shape.
  absl::StatusOr<ValueId> Add(ir::Op op, const ValueIds& operands,
                              const ir::Origin& origin);
  ValueId Read(ValueId array, const Window& window);
  ValueId Write(ValueId array, const Window& window, ValueId elements);
  ValueId Phi(ir::Label label, const ir::Type& type,
              absl::string_view name = "");
  // An array whose elements may be anything.
  ValueId Unset(const ir::Type& type);

  ValueId Constant(ir::Tensor tensor);
  ValueId Integer(Extent value) { return ssa_.values.ValueOf(value); }
  ValueId Truth(bool truth);

  // Scalars among the operands are broadcast.
  ValueId Map(Function function, ValueIds operands);
  ValueId Reshaped(ValueId x, const Shape& shape);
  // Repeats `x` along further axes, which come after its own.
  ValueId Widened(ValueId x, const Shape& shape);
  // Repeats it along a new first axis.
  ValueId Repeated(ValueId x, Extent count);

  // These know what constants do to a condition.
  ValueId Both(ValueId a, ValueId b);
  ValueId Either(ValueId a, ValueId b);
  ValueId Not(ValueId a);
  ValueId Choose(ValueId condition, ValueId then, ValueId otherwise);

  // A step with no body yet, and with this one's position and time.
  Step NewStep(Step::Kind kind, ValueIds operands = {}) const;

 private:
  Ssa& ssa_;
  ir::control::Time time_;
  Position position_;
};

// The scalar that `x` repeats, or else `x`.
ValueId WithoutBroadcast(const Values& values, ValueId x);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_EMITTER_H_
