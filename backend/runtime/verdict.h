// The arithmetic that decides, from a few numbers that a call has measured,
// whether its regrouped answer stands. optimizer/guard writes it.

#ifndef YOLK_BACKEND_RUNTIME_VERDICT_H_
#define YOLK_BACKEND_RUNTIME_VERDICT_H_

#include <stdint.h>

#include "backend/runtime/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Room for one measured number, of either type.
union YolkReading {
  float f32;
  double f64;
};

enum YolkTermKind {
  kYolkNumber,
  kYolkReadF32,  // Reading number `a`, as is kYolkReadF64.
  kYolkReadF64,
  kYolkRoot,  // Of the earlier term `a`. The rest take the terms `a` and `b`.
  kYolkProduct,
  kYolkRatio,   // One if they are equal, even if both are zero.
  kYolkLarger,  // NaN if either is, as is kYolkSmaller.
  kYolkSmaller,
  kYolkUnlessNan,  // Zero if `b` is NaN, or else `a`.
};

struct YolkTerm {
  int32_t kind;  // A YolkTermKind.
  int32_t a, b;
  double constant;
};

// Whether the last of `count` terms is at most one. They are evaluated in long
// double, in which no product of a few f64 overflows or underflows.
YOLK_RUNTIME_API int YolkHolds(const struct YolkTerm* terms, int64_t count,
                               const union YolkReading* readings);

#ifdef __cplusplus
}
#endif

#endif  // YOLK_BACKEND_RUNTIME_VERDICT_H_
