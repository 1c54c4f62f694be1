// The code within a procedure that runs one plan.

#ifndef YOLK_BACKEND_CODEGEN_BLOCK_EMITTER_H_
#define YOLK_BACKEND_CODEGEN_BLOCK_EMITTER_H_

#include "backend/codegen/builder.h"
#include "backend/codegen/frame.h"
#include "backend/plan/plan.h"

namespace yolk::codegen {

// Takes the addresses of the plan's inputs and outputs. Unless it `is_hot`, the
// steps on arrays are left to the runtime, which is quickest to compile.
void EmitBlock(const plan::Plan& plan, const Values& inputs,
               const Values& outputs, bool is_hot, Frame& frame);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_BLOCK_EMITTER_H_
