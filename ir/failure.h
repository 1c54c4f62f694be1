// How a call reports the program's own errors, such as an index out of range.
// Internal.

#ifndef YOLK_IR_FAILURE_H_
#define YOLK_IR_FAILURE_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "support/position.h"

namespace yolk::ir {

// `message`, with `number` in the place of "$0". It remembers `position`.
absl::Status Failure(absl::StatusCode code, absl::string_view message,
                     int64_t number, Position position);

// Where the operation stands that failed, which may be unknown. Nullopt unless
// `status` is a Failure.
std::optional<Position> PositionOfFailure(const absl::Status& status);

}  // namespace yolk::ir

#endif  // YOLK_IR_FAILURE_H_
