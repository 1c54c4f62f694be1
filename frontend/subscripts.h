#ifndef YOLK_FRONTEND_SUBSCRIPTS_H_
#define YOLK_FRONTEND_SUBSCRIPTS_H_

#include <limits>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/paths.h"
#include "frontend/tensor_builder.h"
#include "ir/control/builder.h"

namespace yolk::frontend {

// What is known of the values that a whole number takes.
struct Interval {
  double least = -std::numeric_limits<double>::infinity();
  double greatest = std::numeric_limits<double>::infinity();
  // It does take both ends here, in loops that are short enough to unroll.
  bool is_tight = false;
};

// Where in the program a subscript stands.
struct IndexContext {
  ir::ProcedureBuilder& procedure;
  Paths& paths;
  absl::FunctionRef<Interval(ir::ValueId)> interval_of;
};

// The value of `x[...]` or of `x.at[...].set(y)`, given those of its operands.
// On a conditional path it is a window where it can be, and an integer out of
// range fails only at run time.
absl::StatusOr<TensorValue> LowerIndex(TensorBuilder& tensors,
                                       const IndexContext& context,
                                       const ast::Index& index,
                                       absl::Span<const TensorValue> operands,
                                       Position position);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_SUBSCRIPTS_H_
