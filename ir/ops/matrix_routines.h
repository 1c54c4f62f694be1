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

  Dims Arguments() const;  // The fields, in order.
  // Additions and multiplications, over the whole batch.
  double Operations(YolkRoutine kind) const;

  // Of one member of the batch.
  int64_t OperandElements() const {
    return (order + (given == Given::kFactors)) * order;
  }
  int64_t ResultElements(YolkRoutine kind) const;

  int64_t element_bytes;
  int64_t batch;
  int64_t order;
  Given given;
  bool symmetric = false;
  bool transposed = false;
  // Each member's right-hand sides have the shape [outer, order, inner].
  int64_t outer = 1;
  int64_t inner = 1;
};

// By the textbook's loops. Returns the first matrix that does not suit, if any.
std::optional<int64_t> EvaluateMatrixRoutine(YolkRoutine kind,
                                             const MatrixProblem& problem,
                                             absl::Span<const Tensor> operands,
                                             Tensor& result);

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_MATRIX_ROUTINES_H_
