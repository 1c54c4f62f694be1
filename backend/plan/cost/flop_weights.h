// What each scalar function costs, as generated code.

#ifndef YOLK_BACKEND_PLAN_COST_FLOP_WEIGHTS_H_
#define YOLK_BACKEND_PLAN_COST_FLOP_WEIGHTS_H_

#include "ir/function.h"
#include "ir/type.h"

namespace yolk::plan {

// About as quick as an addition.
bool IsLight(ir::Function function);

// A call, or a long sequence of instructions.
bool IsCall(ir::Function function);

// The time of `function` on one vector, in multiply-adds.
double Weight(ir::Function function, ir::DType dtype, int lanes);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_COST_FLOP_WEIGHTS_H_
