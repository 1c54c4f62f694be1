// Exponentials, logarithms, powers and tanh as straight-line vector code. They
// are within 4 ulp, and exact where the result is a float, as log2(8) is.

#ifndef YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_
#define YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_

#include "absl/types/span.h"
#include "backend/codegen/builder.h"
#include "backend/codegen/lockstep.h"
#include "ir/function.h"

namespace yolk::codegen {

// Whether the function is emitted as a long chain of dependent instructions.
bool IsLongSequence(ir::Function function, const plan::Cpu& cpu);

// Requires IsLongSequence.
Values EmitInLockstep(ir::Function function,
                      absl::Span<const Lockstep> arguments);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_
