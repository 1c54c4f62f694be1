// A procedure as bytes, for the same uses as ir/serialize.h. Internal.

#ifndef YOLK_IR_CONTROL_SERIALIZE_H_
#define YOLK_IR_CONTROL_SERIALIZE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/control/procedure.h"

namespace yolk::ir {

// Everything that `procedure` holds, its names and positions included.
std::string Serialize(const Procedure& procedure);

// Refuses any bytes that are not those of a valid procedure.
absl::StatusOr<Procedure> DeserializeProcedure(absl::string_view bytes);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_SERIALIZE_H_
