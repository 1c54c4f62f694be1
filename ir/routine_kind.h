// The routines that a program may call. This header is C, since the runtime
// shares it. Internal.

#ifndef YOLK_IR_ROUTINE_KIND_H_
#define YOLK_IR_ROUTINE_KIND_H_

enum YolkRoutine {
  kYolkWrapIndices,  // Arguments: the number of indices, and their bound.
  kYolkNonzero,      // The length of the mask, and the number of positions.
  // The bytes of an element, a YolkFourier, the lines before the axis, the
  // operand's extent along it, the result's, and the lines after it.
  kYolkFourier,
  kYolkForeign,  // The elements of the result, and the routine's number.
  // The arguments of these are an ir::MatrixProblem.
  kYolkFactorize,
  kYolkCholesky,
  kYolkInvert,
  kYolkSolve,
};

// See ir::Fourier.
enum YolkFourier {
  kYolkForward,
  kYolkBackward,
  kYolkFromReal,
  kYolkToReal,
};

#endif  // YOLK_IR_ROUTINE_KIND_H_
