// When a pivot is too close to zero for any method but NumPy's to decide
// whether its matrix is singular.

#ifndef YOLK_BACKEND_RUNTIME_PIVOTS_H_
#define YOLK_BACKEND_RUNTIME_PIVOTS_H_

#include <stdint.h>

// A pivot nearly cancels if it is less than this share of the terms that were
// subtracted to give it. It has then lost three quarters of its digits, and in
// another order of rounding might have been zero.
static inline double YolkDoubtfulPivot(int64_t element_bytes) {
  return element_bytes == sizeof(double) ? 0x1p-39 : 0x1p-17;
}

#endif  // YOLK_BACKEND_RUNTIME_PIVOTS_H_
