// The processor's side of the cost model: the cycles of a kernel, and of a
// byte.

#ifndef YOLK_BACKEND_PLAN_COST_CYCLES_H_
#define YOLK_BACKEND_PLAN_COST_CYCLES_H_

#include <cstdint>

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "ir/function.h"
#include "ir/op.h"

namespace yolk::plan {

// What one core reads in a cycle when it keeps going over `footprint` bytes.
double BytesPerCycle(double footprint, const Cpu& cpu);

// The cycles that `schedule` takes, if the first touch of memory is free.
double CountCycles(const Kernel& kernel, const Schedule& schedule,
                   const Cpu& cpu);

// A contraction as `batch` products of an m by k and a k by n matrix.
struct ProductShape {
  int64_t batch = 1, m = 1, n = 1, k = 1;
};
// Takes a fold of two operands, and the rank of its result.
ProductShape ShapeOfProduct(const ir::form::Fold& fold, int rank);

// Whether rows that are so far apart compete for a few sets of L1.
inline bool RowsAlias(Extent bytes) { return IsMultiple(bytes, 2048); }

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_COST_CYCLES_H_
