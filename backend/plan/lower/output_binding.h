#ifndef YOLK_BACKEND_PLAN_LOWER_OUTPUT_BINDING_H_
#define YOLK_BACKEND_PLAN_LOWER_OUTPUT_BINDING_H_

#include <optional>

#include "absl/types/span.h"
#include "backend/plan/kernel.h"
#include "ir/view.h"

namespace yolk::plan {

// What is known of an output's buffer, beyond that it has room for the output.
struct OutputBinding {
  // Where the elements go, if not in row-major order. The plan leaves the
  // buffer's other elements alone.
  std::optional<ir::View> window;
  // A parameter whose elements are in the buffer from the start. If the output
  // is a write to that, or a join that begins with it, the plan may then write
  // only what changes.
  int holds = kNone;
};

// By output. Those that it lacks are bound to nothing.
using OutputBindings = absl::Span<const OutputBinding>;

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_OUTPUT_BINDING_H_
