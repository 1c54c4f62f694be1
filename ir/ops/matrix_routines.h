// The routines behind ir/ops/linalg.h: their arguments, and their plain
// meaning. Internal.

#ifndef YOLK_IR_OPS_MATRIX_ROUTINES_H_
#define YOLK_IR_OPS_MATRIX_ROUTINES_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "ir/form.h"
#include "ir/ops/linalg.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::ir {

struct MatrixProblem {
  // Nullopt if `routine` is not about matrices.
  static std::optional<MatrixProblem> Of(const form::Routine& routine);

  Shape Arguments() const;  // The fields, in order.
  // Additions and multiplications, over the whole batch.
  double Operations(YolkRoutine kind) const;

  // Of one member of the batch.
  Extent OperandElements() const {
    return (order + (given == Given::kFactors ? 1 : 0)) * order;
  }
  Extent ResultElements(YolkRoutine kind) const;

  int64_t element_bytes;
  Extent batch;
  Extent order;
  Given given;
  bool symmetric = false;
  bool transposed = false;
  // Each member's right-hand sides have the shape [outer, order, inner].
  Extent outer = 1;
  Extent inner = 1;
};

// By the textbook's loops. Returns the first matrix that does not suit, if any.
std::optional<int64_t> EvaluateMatrixRoutine(YolkRoutine kind,
                                             const MatrixProblem& problem,
                                             absl::Span<const Tensor> operands,
                                             Tensor& result);

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_MATRIX_ROUTINES_H_
