// The skeleton of a procedure: where control goes, and which values decide it.
// It does not say where any value is computed. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_STEPS_H_
#define YOLK_IR_CONTROL_FINISH_STEPS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/control/finish/values.h"
#include "ir/control/procedure.h"
#include "support/position.h"

namespace yolk::ir::control {

// When the front end said something: how many values it had made by then.
using Time = int32_t;

struct Feed {
  ValueId phi;
  ValueId value;

  bool operator==(const Feed&) const = default;
};

struct Step;
using Steps = std::vector<Step>;

// Falling off the end of a block or a loop is a jump to it that feeds nothing.
struct Step {
  enum Kind : uint8_t {
    kIf,     // Its operand is the condition.
    kBlock,  // Its phis hold after it.
    kLoop,   // Its operands are the start, stop and step, if it has a range.
    kJump,
    kFail,
    kFailIf,   // Fails if its operand equals `fails_on`.
    kRequire,  // Computes its operand, for the sake of the failure.
  };

  bool has_range() const { return kind == kLoop && !operands.empty(); }

  Kind kind;
  Position position;
  ValueIds operands;
  Label label = kNone;
  ValueId counter = kNone;
  std::vector<Feed> feeds;  // Of a jump, or of a loop's entry. Sorted by phi.
  Steps body, otherwise;
  Fail failure;
  bool fails_on = true;
  Time begin = 0, middle = 0, end = 0;  // Of its body, `otherwise`, and after.
};

// Visits each step before those inside it.
template <typename AnySteps, typename Visit>
void ForEachStep(AnySteps& steps, const Visit& visit) {
  for (auto& step : steps) {
    visit(step);
    ForEachStep(step.body, visit);
    ForEachStep(step.otherwise, visit);
  }
}

// Whether a jump leads out of it.
bool HasExit(const Step& loop);

// The values that `steps` and `roots` may need, ascending, with nothing behind
// a leaf but the sizes in its type. A phi needs what `steps` feed it.
std::vector<ValueId> Cone(const Values& values, const Steps& steps,
                          absl::Span<const ValueId> roots,
                          absl::FunctionRef<bool(ValueId)> is_leaf);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_STEPS_H_
