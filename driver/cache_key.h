#ifndef YOLK_DRIVER_CACHE_KEY_H_
#define YOLK_DRIVER_CACHE_KEY_H_

#include <optional>
#include <string>

#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/type.h"
#include "optimizer/options.h"
#include "support/source.h"

namespace yolk::driver {

// Text that spells out everything that compiled code and its warnings depend
// on. Nullopt if something cannot be named: a rule written in C++, or a binary
// that was linked with no build ID.
std::optional<std::string> CacheKey(const Source& source,
                                    const optimizer::Options& options,
                                    absl::Span<const ir::Type> input_types);

// Internal. The same for a program that has no source text.
std::optional<std::string> CacheKey(const ir::Program& program,
                                    const optimizer::Options& options);
std::optional<std::string> CacheKey(const ir::Procedure& procedure,
                                    const optimizer::Options& options);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_CACHE_KEY_H_
