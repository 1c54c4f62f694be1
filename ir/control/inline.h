// Makes a procedure a part of one that is being built.

#ifndef YOLK_IR_CONTROL_INLINE_H_
#define YOLK_IR_CONTROL_INLINE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/builder.h"
#include "ir/control/procedure.h"
#include "ir/program.h"

namespace yolk::ir {

// Adds its statements to `control`, whose builder is `values`, and returns its
// results. Fails unless `inputs` have the types of its parameters, with the
// sizes that they give in the place of its symbols.
absl::StatusOr<std::vector<ValueId>> Inline(const Procedure& procedure,
                                            absl::Span<const ValueId> inputs,
                                            Builder& values,
                                            ProcedureBuilder& control);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_INLINE_H_
