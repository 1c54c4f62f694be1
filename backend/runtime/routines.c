// What programs call that is no kernel, because it can fail.

#include "backend/runtime/internal.h"

// The first loop has no branch or comparison, so that any compiler for any
// x86-64 can vectorise it.
static int WrapIndices(int64_t* restrict wrapped,
                       const int64_t* restrict indices, int64_t count,
                       int64_t bound, int64_t* culprit) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t index = indices[i];
    const uint64_t place = index + (-(index >> 63) & bound);
    signs |= place | (bound - 1 - place);
    wrapped[i] = (int64_t)place;
  }
  if (signs >> 63 == 0) return kYolkOk;
  while (-bound <= *indices && *indices < bound) ++indices;
  *culprit = *indices;
  return kYolkFailed;
}

int YolkCallRoutine(const struct YolkRoutineCall* call, YolkKernel kernel,
                    void* const* operands, int64_t* number) {
  const int64_t* arguments = call->arguments;
  switch ((enum YolkRoutine)call->routine) {
    case kYolkWrapIndices:
      return WrapIndices(operands[0], operands[1], arguments[0], arguments[1],
                         number);
    case kYolkFactorize:
    case kYolkCholesky:
    case kYolkInvert:
    case kYolkSolve:
      return YolkCallMatrixRoutine(call, kernel, operands, number);
  }
  return kYolkNoResources;
}
