// What programs call that is no kernel, because it can fail.

#include "backend/runtime/internal.h"

// Returns whether all are in range. It has no branch or comparison, so that any
// compiler for any x86-64 can vectorise it.
__attribute__((always_inline)) static inline int Wrap(
    int64_t* restrict wrapped, const int64_t* restrict indices, int64_t count,
    int64_t bound) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t index = indices[i];
    const uint64_t place = index + (-(index >> 63) & bound);
    signs |= place | (bound - 1 - place);
    wrapped[i] = (int64_t)place;
  }
  return signs >> 63 == 0;
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static int WrapWithAvx2(int64_t* restrict wrapped,
                        const int64_t* restrict indices, int64_t count,
                        int64_t bound) {
  return Wrap(wrapped, indices, count, bound);
}

static int WrapIndices(const struct YolkRoutineCall* call, int64_t* wrapped,
                       const int64_t* indices, int64_t* culprit) {
  const int64_t count = call->arguments[0], bound = call->arguments[1];
  if (call->has_avx2 ? WrapWithAvx2(wrapped, indices, count, bound)
                     : Wrap(wrapped, indices, count, bound)) {
    return kYolkOk;
  }
  while (-bound <= *indices && *indices < bound) ++indices;
  *culprit = *indices;
  return kYolkFailed;
}

int YolkCallRoutine(const struct YolkRoutineCall* call, YolkKernel kernel,
                    void* const* operands, int64_t* number) {
  switch ((enum YolkRoutine)call->routine) {
    case kYolkWrapIndices:
      return WrapIndices(call, operands[0], operands[1], number);
    case kYolkFactorize:
    case kYolkCholesky:
    case kYolkInvert:
    case kYolkSolve:
      return YolkCallMatrixRoutine(call, kernel, operands, number);
  }
  return kYolkNoResources;
}
