#ifndef YOLK_BACKEND_CODEGEN_KERNEL_EMITTER_H_
#define YOLK_BACKEND_CODEGEN_KERNEL_EMITTER_H_

#include "backend/codegen/builder.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Emits the body of a YolkKernel. Its operands are the kernel's accesses,
// its scratch if it has any, and its symbols.
void EmitKernel(const plan::Kernel& kernel, Builder& builder);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_KERNEL_EMITTER_H_
