// The routines that a program may call. This header is C, since the runtime
// shares it. Internal.

#ifndef YOLK_IR_ROUTINE_KIND_H_
#define YOLK_IR_ROUTINE_KIND_H_

enum YolkRoutine {
  kYolkWrapIndices,  // Arguments: the number of indices, and their bound.
  kYolkNonzero,      // The length of the mask, and the number of positions.
  // The arguments of these are an ir::MatrixProblem.
  kYolkFactorize,
  kYolkCholesky,
  kYolkInvert,
  kYolkSolve,
};

#endif  // YOLK_IR_ROUTINE_KIND_H_
