// Operations that combine the elements along axes.

#ifndef YOLK_IR_OPS_FOLD_H_
#define YOLK_IR_OPS_FOLD_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/function.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// Folds `axes` away with a function that CanFold. `axes` ascends and is
// not empty. A sum starts from +0. kMaximum and kMinimum refuse an axis that is
// always empty. Over one that a call leaves empty they give any value, so front
// ends test for that.
struct Reduce {
  Function function;
  Dims axes;

  absl::string_view name() const;
  int arity() const { return 1; }
  YOLK_OPERATION(Reduce, function, axes);
};

// A sum of products of two operands, as einsum writes it: `lhs` and `rhs` label
// the operands' axes. Label i < rank is axis i of the result, and is on one
// operand (free) or both (batch). The other labels, at least one, are on both
// operands and are summed, starting from +0; they are numbered in the order
// that `lhs` has them. No operand repeats a label.
struct Contract {
  Dims lhs;
  Dims rhs;
  int rank;

  // From any labels that follow the rules above but for their numbering.
  static Contract Of(const Dims& lhs, const Dims& rhs, const Dims& result);

  int num_labels() const;
  // The extent of each label, given the operands' shapes.
  Shape Extents(const Shape& lhs_shape, const Shape& rhs_shape) const;

  absl::string_view name() const { return "contract"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Contract, lhs, rhs, rank);
};

// The position along `axis`, in i64, of the element that a Reduce by kMaximum
// or kMinimum gives: the first of equals, and the first NaN if there is one.
struct ArgReduce {
  Function function;
  int64_t axis;

  absl::string_view name() const {
    return function == Function::kMaximum ? "argmax" : "argmin";
  }
  int arity() const { return 1; }
  YOLK_OPERATION(ArgReduce, function, axis);
};

// Each partial result of folding `axis` in order, with a function that CanFold:
// NumPy's `ufunc.accumulate`. With kAdd it is `cumsum`.
struct Scan {
  Function function;
  int64_t axis;

  absl::string_view name() const { return "scan"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Scan, function, axis);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_FOLD_H_
