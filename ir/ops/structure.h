// Matrices that are zero in a known pattern. Their last two axes are the rows
// and the columns, and any others are a batch.

#ifndef YOLK_IR_OPS_STRUCTURE_H_
#define YOLK_IR_OPS_STRUCTURE_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// Puts the operand's last axis on the diagonal of a square. The identity is a
// Diag of ones.
struct Diag {
  absl::string_view name() const { return "diag"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Diag);
};

// Keeps the elements whose column minus row is at least `offset` if `upper`, or
// else at most `offset`: NumPy's `triu` and `tril`.
struct Triangle {
  bool upper;
  int64_t offset;

  absl::string_view name() const { return upper ? "triu" : "tril"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Triangle, upper, offset);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_STRUCTURE_H_
