// What programs call that is no kernel, because it can fail.

#include "backend/runtime/internal.h"

static int WrapIndices(int64_t* wrapped, const int64_t* indices, int64_t count,
                       int64_t bound, int64_t* culprit) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = indices[i];
    const int64_t place = index < 0 ? index + bound : index;
    if ((uint64_t)place >= (uint64_t)bound) {
      *culprit = index;
      return kYolkFailed;
    }
    wrapped[i] = place;
  }
  return kYolkOk;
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
