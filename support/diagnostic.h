// Messages that point into a source text:
//
//   f.toy:2:7: error: unknown variable 'hieght'; did you mean 'height'?
//   print(hieght);
//         ^
//
// An error travels as an absl::Status whose message is that text.

#ifndef YOLK_SUPPORT_DIAGNOSTIC_H_
#define YOLK_SUPPORT_DIAGNOSTIC_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk {

enum class Severity : uint8_t { kError, kWarning, kNote };

// The three lines above, with no final newline; only the first if `position`
// is unknown. A long source line is cut to the part around the caret.
std::string FormatDiagnostic(const Source& source, Position position,
                             Severity severity, absl::string_view message);

// An InvalidArgument status that holds the formatted error.
absl::Status ErrorAt(const Source& source, Position position,
                     absl::string_view message);

// A user's word in single quotes, shortened if it is very long.
std::string Quote(absl::string_view word);

// "; did you mean 'height'?" for the candidate nearest to `name`, or "" if none
// is near. The order of `candidates` does not matter.
std::string DidYouMean(absl::string_view name,
                       absl::Span<const absl::string_view> candidates);

// "1 argument", "2 arguments".
std::string Count(int64_t count, absl::string_view noun);

}  // namespace yolk

#endif  // YOLK_SUPPORT_DIAGNOSTIC_H_
