// Linear systems, inverses and determinants, of floats. The last two axes of a
// matrix are its rows and columns, and any others are a batch.
//
// A factorization is an operation of its own, so that all the uses of a matrix
// share one: `solve(A, b)` is a Solve of the Factorize of A. A matrix that does
// not suit an operation makes the call fail, with kFailedPrecondition.

#ifndef YOLK_IR_OPS_LINALG_H_
#define YOLK_IR_OPS_LINALG_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// A = P L U, where L has ones on its diagonal. It never fails. The result has
// one row more than A. Row j holds column j of U and, past the diagonal, of L.
// The last row is P: for each j in turn, the row that row j was swapped with.
// Any choice of swaps that is numerically stable will do.
struct Factorize {
  // A is the symmetric matrix that has the operand's upper triangle. If it
  // turns out to be positive definite, Cholesky's method takes half the work.
  bool symmetric;

  absl::string_view name() const { return "factorize"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Factorize, symmetric);
};

// The lower triangular L for which L Lᵀ has the operand's lower triangle. Fails
// unless that is positive definite.
struct Cholesky {
  absl::string_view name() const { return "cholesky"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Cholesky);
};

// How the first operand of the operations below stands for a matrix M.
enum class Given : uint8_t {
  kFactors,  // It is the result of Factorize.
  kLower,    // M is this triangle of it. The rest is not read.
  kUpper,
};

// M⁻¹. Fails if M is singular.
struct Invert {
  Given given;

  absl::string_view name() const { return "inv"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Invert, given);
};

// The second operand, with M⁻¹ (or its transpose) applied to each vector that
// lies along `axis`. Its first axes are the batch of M. So M⁻¹ B goes along
// axis 0, and B M⁻¹ is `transposed` along axis 1. Fails if M is singular.
struct Solve {
  Given given;
  bool transposed;
  int64_t axis;

  absl::string_view name() const { return "solve"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Solve, given, transposed, axis);
};

// A number for each matrix of the batch.
struct Determinant {
  enum class Part : uint8_t {
    kValue,
    kSign,    // 1, -1, or 0 if M is singular.
    kLogAbs,  // The logarithm of its size, which does not overflow.
  };

  Given given;
  Part part;

  absl::string_view name() const { return "det"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Determinant, given, part);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_LINALG_H_
