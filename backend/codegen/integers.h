// The scalar functions of the IR that take or give integers and booleans.

#ifndef YOLK_BACKEND_CODEGEN_INTEGERS_H_
#define YOLK_BACKEND_CODEGEN_INTEGERS_H_

#include "backend/codegen/builder.h"
#include "ir/function.h"
#include "ir/type.h"

namespace yolk::codegen {

Value EmitCast(Builder& b, Value vector, ir::DType from, ir::DType to);

// For arguments of `dtype`, which is no float. No lane can trap, whatever it
// holds.
Value EmitIntegerFunction(Builder& b, ir::Function function, ir::DType dtype,
                          const Values& arguments);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_INTEGERS_H_
