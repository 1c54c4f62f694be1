// The processor's side of the cost model: what instructions and bytes cost.

#ifndef YOLK_BACKEND_PLAN_COST_CYCLES_H_
#define YOLK_BACKEND_PLAN_COST_CYCLES_H_

#include <cstdint>

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "ir/function.h"
#include "ir/op.h"

namespace yolk::plan {

// About as quick as an addition.
bool IsLight(ir::Function function);
// A call, or a long sequence of instructions.
bool IsCall(ir::Function function);

// The time of `function` on one vector, in multiply-adds.
double Weight(ir::Function function, ir::DType dtype, int lanes);

// What one core reads in a cycle when it keeps going over `footprint` bytes.
double BytesPerCycle(double footprint, const Cpu& cpu);

// The cycles that `schedule` takes, if the first touch of memory is free.
double CountCycles(const Kernel& kernel, const Schedule& schedule,
                   const Cpu& cpu);

// A contraction as `batch` products of an m by k and a k by n matrix.
struct ProductShape {
  int64_t batch = 1, m = 1, n = 1, k = 1;
};
ProductShape ShapeOfProduct(const ir::Contract& contract, const Dims& lhs,
                            const Dims& rhs);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_COST_CYCLES_H_
