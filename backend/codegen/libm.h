#ifndef YOLK_BACKEND_CODEGEN_LIBM_H_
#define YOLK_BACKEND_CODEGEN_LIBM_H_

#include "absl/strings/string_view.h"
#include "backend/codegen/builder.h"

namespace yolk::codegen {

// The function of libm called `name`, on vectors of either float type of which
// the first `count` lanes matter: a few instructions, a call to glibc's
// libmvec, or failing those a call for each lane.
Value EmitLibm(Builder& b, absl::string_view name, const Values& arguments,
               int count);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_LIBM_H_
