// A program as bytes, for the key of a cache and for passing it between
// processes. Only the build that wrote the bytes reads them. Internal.

#ifndef YOLK_IR_SERIALIZE_H_
#define YOLK_IR_SERIALIZE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"

namespace yolk::ir {

// Everything that `program` holds, its names and positions included.
std::string Serialize(const Program& program);

// Refuses any bytes that are not those of a valid program.
absl::StatusOr<Program> Deserialize(absl::string_view bytes);

}  // namespace yolk::ir

#endif  // YOLK_IR_SERIALIZE_H_
