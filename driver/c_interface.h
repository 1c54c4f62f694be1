// The C text around a program that is built ahead of time.

#ifndef YOLK_DRIVER_C_INTERFACE_H_
#define YOLK_DRIVER_C_INTERFACE_H_

#include <string>

#include "absl/strings/string_view.h"
#include "driver/c_details.h"
#include "driver/executable.h"

namespace yolk::driver {

// `word`, changed as little as it takes to be an identifier in C and in C++.
std::string CIdentifier(absl::string_view word);

// The header that declares `function`, an identifier.
std::string CHeader(absl::string_view function, const Signature& signature,
                    absl::string_view cpu, const CDetails& details);

// The definitions of what the header declares, to follow
// runtime::StandaloneSource and a runner. `file_name` is for error messages,
// unless `details` has files.
std::string CDefinition(absl::string_view function, const Signature& signature,
                        absl::string_view file_name, const CDetails& details);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_C_INTERFACE_H_
