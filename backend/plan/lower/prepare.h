// Brings a program into the shape that lowering expects.

#ifndef YOLK_BACKEND_PLAN_LOWER_PREPARE_H_
#define YOLK_BACKEND_PLAN_LOWER_PREPARE_H_

#include <optional>

#include "absl/types/span.h"
#include "ir/program.h"

namespace yolk::plan {

// An equal program with these properties, or nullopt if `program` has them:
//
// - It has no composite operation, no Size, and no empty piece or write.
// - Indices are constants that are in range, or come from WrapIndices or
// Nonzero, and so
//   none is negative.
// - The views of a value are taken before a write to it, so that the write can
//   go into the value's own memory.
std::optional<ir::Program> PrepareForLowering(const ir::Program& program,
                                              absl::Span<const ir::Form> forms);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_PREPARE_H_
