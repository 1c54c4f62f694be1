// The scalar functions of the IR, on vectors.

#ifndef YOLK_BACKEND_CODEGEN_FUNCTIONS_H_
#define YOLK_BACKEND_CODEGEN_FUNCTIONS_H_

#include "backend/codegen/builder.h"
#include "ir/function.h"

namespace yolk::codegen {

// `dtype` is that of the last argument.
// Only the first `count` lanes of the result mean anything. A lane's bits do
// not depend on its position or on the width of the vector, so a value is the
// same wherever it is computed. Only a plain scalar may take libm's rounding.
Value EmitFunction(Builder& b, ir::Function function, ir::DType dtype,
                   const Values& arguments, int count);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_FUNCTIONS_H_
