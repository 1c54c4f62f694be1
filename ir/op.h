// The operations of the IR. The files in ir/ops/ define them.

#ifndef YOLK_IR_OP_H_
#define YOLK_IR_OP_H_

#include <concepts>
#include <utility>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/form.h"
#include "ir/function.h"
#include "ir/ops/fold.h"
#include "ir/ops/foreign.h"
#include "ir/ops/fourier.h"
#include "ir/ops/indexed.h"
#include "ir/ops/linalg.h"
#include "ir/ops/map.h"
#include "ir/ops/movement.h"
#include "ir/ops/operation.h"
#include "ir/ops/pieces.h"
#include "ir/ops/source.h"
#include "ir/ops/structure.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::ir {

template <Operation... Operations>
using OneOf = std::variant<Operations...>;

// Later releases add alternatives.
using Op = OneOf<Input, Constant, Transpose, Reshape, Broadcast, Elementwise,
                 Reduce, Contract, Keep, Arange, Slice, Diagonal, Restride,
                 ArgReduce, Join, Pad, Update, Take, Scatter, WrapIndices, Diag,
                 Triangle, Scan, Factorize, Cholesky, Invert, Solve,
                 Determinant, Size, Nonzero, Fourier, Foreign>;

template <typename H, std::same_as<Op> O>
H AbslHashValue(H h, const O& op) {
  return std::visit(
      [&](const auto& which) {
        return which.Hash(H::combine(std::move(h), op.index()));
      },
      op);
}

// As rule files spell it: "transpose", "+", "sum", "contract".
absl::string_view Name(const Op& op);

int Arity(const Op& op);

// Transpose, Reshape and Broadcast: the movements that keep every element.
bool IsLayout(const Op& op);

// The result's type, or why `op` does not apply to such operands.
absl::StatusOr<Type> InferType(const Op& op, OperandTypes operands);

// Requires operands that InferType accepts. It may point into `op`. Internal.
Form FormOf(const Op& op, OperandTypes operands);

}  // namespace yolk::ir

#endif  // YOLK_IR_OP_H_
