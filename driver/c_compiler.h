#ifndef YOLK_DRIVER_C_COMPILER_H_
#define YOLK_DRIVER_C_COMPILER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace yolk::driver {

// Compiles `c_source` and links it with `objects`, by the system's C compiler:
// $CC, or `cc`. `flags` say what to make, and its bytes are returned. No file
// stays behind, even after Ctrl-C.
absl::StatusOr<std::string> CompileAndLink(
    absl::string_view c_source, absl::Span<const std::string> objects,
    absl::Span<const std::string> flags);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_C_COMPILER_H_
