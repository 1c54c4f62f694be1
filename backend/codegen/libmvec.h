// Calls to glibc's vector functions.

#ifndef YOLK_BACKEND_CODEGEN_LIBMVEC_H_
#define YOLK_BACKEND_CODEGEN_LIBMVEC_H_

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backend/codegen/lockstep.h"

namespace yolk::codegen::lockstep {

// Whether code for `cpu` can call a vector form of libm's function `name`.
bool HasLibmvec(absl::string_view name);

// Requires HasLibmvec, and vectors that fit in a register. libmvec would take
// NaNs, infinities and the ends of a domain lane by lane, so it is given none.
Lockstep CallLibmvec(absl::string_view name,
                     absl::Span<const Lockstep> arguments);

}  // namespace yolk::codegen::lockstep

#endif  // YOLK_BACKEND_CODEGEN_LIBMVEC_H_
