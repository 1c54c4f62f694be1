#ifndef YOLK_FRONTEND_SUBSCRIPTS_H_
#define YOLK_FRONTEND_SUBSCRIPTS_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/tensor_builder.h"

namespace yolk::frontend {

// The value of `x[...]` or of `x.at[...].set(y)`, given those of its operands.
absl::StatusOr<TensorValue> LowerIndex(TensorBuilder& tensors,
                                       const ast::Index& index,
                                       absl::Span<const TensorValue> operands);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_SUBSCRIPTS_H_
