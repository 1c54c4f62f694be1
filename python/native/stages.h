// Cuts the values and statements of a trace into procedures that run in turn.

#ifndef YOLK_PYTHON_NATIVE_STAGES_H_
#define YOLK_PYTHON_NATIVE_STAGES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/finish/recording.h"
#include "ir/control/finish/steps.h"
#include "ir/control/procedure.h"

namespace yolk::python {

using Predicate = absl::FunctionRef<bool(ir::ValueId)>;

// A procedure, and the values that are its parameters and its results.
struct Stage {
  ir::Procedure procedure;
  std::vector<ir::ValueId> inputs, outputs;
};

// The stage that takes `steps` and gives `outputs`. Its inputs are the trace's
// inputs and the leaves that those need.
absl::StatusOr<Stage> Extract(const ir::control::Recording& recording,
                              ir::control::Steps steps,
                              std::vector<ir::ValueId> outputs,
                              Predicate is_leaf);

// A stage for each list of outputs, as `Graph.split` describes. `is_known` says
// whether a value depends on no input.
absl::StatusOr<std::vector<Stage>> Split(
    const ir::control::Recording& recording,
    std::vector<std::vector<ir::ValueId>> outputs,
    absl::Span<const ir::ValueId> given, Predicate is_known);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_STAGES_H_
