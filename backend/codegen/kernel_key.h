// Which kernels can share their code.

#ifndef YOLK_BACKEND_CODEGEN_KERNEL_KEY_H_
#define YOLK_BACKEND_CODEGEN_KERNEL_KEY_H_

#include <cstdint>
#include <vector>

#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Generated kernels with equal keys have the same code. A key has every field
// of the kernel, but for those that only say where its operands are.
std::vector<int64_t> KeyOf(const plan::Kernel& kernel);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_KERNEL_KEY_H_
