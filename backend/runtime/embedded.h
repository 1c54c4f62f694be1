// The runtime as C text, for linking a program ahead of time.

#ifndef YOLK_BACKEND_RUNTIME_EMBEDDED_H_
#define YOLK_BACKEND_RUNTIME_EMBEDDED_H_

#include <string>

#include "absl/strings/string_view.h"

namespace yolk::runtime {

// C11 text that defines what runtime.h declares, and no global. It is meant to
// be followed by a caller of YolkCallProgram on what codegen::EmitObject made.
// Link with kLinkFlags. The thread pool, OpenBLAS and oneDNN are loaded on the
// first call, and only if the plan uses them.
std::string StandaloneSource(bool has_fourier);

// libm brings libmvec with it.
inline constexpr absl::string_view kLinkFlags = "-lm";

}  // namespace yolk::runtime

#endif  // YOLK_BACKEND_RUNTIME_EMBEDDED_H_
