// What programs call that is no kernel, because it can fail.

#include <string.h>

#include "backend/runtime/internal.h"

// A built library that needs no transform leaves them out, since they take the
// C compiler seconds.
#ifndef YOLK_HAS_FOURIER
#define YOLK_HAS_FOURIER 1
#endif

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
  if (call->vector_bytes >= 32 ? WrapWithAvx2(wrapped, indices, count, bound)
                               : Wrap(wrapped, indices, count, bound)) {
    return kYolkOk;
  }
  while (-bound <= *indices && *indices < bound) ++indices;
  *culprit = *indices;
  return kYolkFailed;
}

typedef int64_t FourPlaces __attribute__((vector_size(32)));

// The places of the ones among four bits, lowest first.
static const FourPlaces kPlacesOfOnes[16] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

// Returns how many it found, which is at most `count`. It writes a position
// whether or not the element is true, and moves on if it is, so that only long
// runs of false ones take a branch.
__attribute__((always_inline)) static inline int64_t FindTrue(
    int64_t* restrict positions, const uint8_t* restrict mask, int64_t length,
    int64_t count) {
  enum { kRun = 32 };
  int64_t found = 0, i = 0;
  for (; i + kRun <= length && found < count; i += kRun) {
    uint64_t words[kRun / 8];
    memcpy(words, mask + i, kRun);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) continue;
    if (found + kRun > count) {
      for (int64_t j = i; j < i + kRun && found < count; ++j) {
        positions[found] = j;
        found += mask[j] & 1;
      }
      continue;
    }
    FourPlaces first = {i, i, i, i};
    for (int j = 0; j < kRun; j += 4, first += 4) {
      uint32_t four;
      memcpy(&four, mask + i + j, sizeof four);
      // Products gather the four bits in the top byte, and add them up there.
      four &= 0x01010101;
      const FourPlaces places = first + kPlacesOfOnes[four * 0x01020408 >> 24];
      memcpy(positions + found, &places, sizeof places);
      found += four * 0x01010101 >> 24;
    }
  }
  for (; i < length && found < count; ++i) {
    positions[found] = i;
    found += mask[i] & 1;
  }
  return found;
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static int64_t FindTrueWithAvx2(int64_t* restrict positions,
                                const uint8_t* restrict mask, int64_t length,
                                int64_t count) {
  return FindTrue(positions, mask, length, count);
}

static int Nonzero(const struct YolkRoutineCall* call, int64_t* positions,
                   const uint8_t* mask, int64_t* found) {
  const int64_t length = call->arguments[0], count = call->arguments[1];
  *found = call->vector_bytes >= 32
               ? FindTrueWithAvx2(positions, mask, length, count)
               : FindTrue(positions, mask, length, count);
  return *found == count ? kYolkOk : kYolkFailed;
}

int YolkCallRoutine(const struct YolkRoutineCall* call, YolkKernel kernel,
                    YolkForeign foreign, void* const* operands,
                    int64_t* number) {
  switch ((enum YolkRoutine)call->routine) {
    case kYolkWrapIndices:
      return WrapIndices(call, operands[0], operands[1], number);
    case kYolkNonzero:
      return Nonzero(call, operands[0], operands[1], number);
    case kYolkFourier:
      return YOLK_HAS_FOURIER ? YolkCallFourier(call, operands, number)
                              : kYolkFailed;
    case kYolkForeign:
      return foreign != NULL && foreign(call->arguments[1], operands)
                 ? kYolkOk
                 : kYolkFailed;
    case kYolkFactorize:
    case kYolkCholesky:
    case kYolkInvert:
    case kYolkSolve:
      return YolkCallMatrixRoutine(call, kernel, operands, number);
  }
  return kYolkNoResources;
}
