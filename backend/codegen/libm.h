// The functions of libm, on vectors of either float type: a formula in line, a
// call to glibc's libmvec, or failing those a call for each lane.

#ifndef YOLK_BACKEND_CODEGEN_LIBM_H_
#define YOLK_BACKEND_CODEGEN_LIBM_H_

#include "absl/types/span.h"
#include "backend/codegen/builder.h"
#include "backend/plan/target.h"
#include "ir/function.h"

namespace yolk::codegen {

struct VectorCall {
  Values arguments;
  int count;  // Of the first lanes, which matter.
};

// Whether the function is emitted as a long chain of dependent instructions, so
// that several calls are quicker together than one by one.
bool IsLongSequence(ir::Function function, const plan::Cpu& cpu);

// A result for each of `calls`, whose vectors are all of one type.
Values EmitLibm(Builder& b, ir::Function function,
                absl::Span<const VectorCall> calls);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_LIBM_H_
