#include "backend/runtime/verdict.h"

#include <math.h>

#include "backend/runtime/internal.h"

enum { kMostTermsOnStack = 512 };

static long double ValueOfTerm(const struct YolkTerm* term,
                               const union YolkReading* readings,
                               const long double* values) {
  if (term->kind == kYolkNumber) return term->constant;
  if (term->kind == kYolkReadF32) return readings[term->a].f32;
  if (term->kind == kYolkReadF64) return readings[term->a].f64;
  const long double a = values[term->a];
  const long double b = values[term->b];
  switch (term->kind) {
    case kYolkRoot:
      return sqrtl(a);
    case kYolkProduct:
      return a * b;
    case kYolkRatio:
      return a == b ? 1 : a / b;
    case kYolkLarger:
      return a > b || isnan(a) ? a : b;
    case kYolkSmaller:
      return a < b || isnan(a) ? a : b;
    default:
      return isnan(b) ? 0 : a;
  }
}

int YolkHolds(const struct YolkTerm* terms, int64_t count,
              const union YolkReading* readings) {
  long double on_stack[kMostTermsOnStack];
  long double* values =
      count <= kMostTermsOnStack
          ? on_stack
          : (long double*)YolkTakeArena(count * sizeof(long double));
  if (values == NULL) return 0;
  long double last = 0;
  for (int64_t i = 0; i < count; ++i) {
    last = values[i] = ValueOfTerm(&terms[i], readings, values);
  }
  if (values != on_stack) YolkReturnArena((char*)values);
  return last <= 1;
}
