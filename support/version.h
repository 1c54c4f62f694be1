#ifndef YOLK_SUPPORT_VERSION_H_
#define YOLK_SUPPORT_VERSION_H_

namespace yolk {

// As pyproject.toml has it.
inline constexpr char kVersion[] =
#include "support/version.inc"
    ;

}  // namespace yolk

#endif  // YOLK_SUPPORT_VERSION_H_
