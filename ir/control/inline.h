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

// Adds the operations of `program` to `values`, and returns its outputs.
std::vector<ValueId> Inline(const Program& program,
                            absl::Span<const ValueId> inputs, Builder& values);

// Lets a caller put other code in the place of a block.
class InlineObserver {
 public:
  virtual ~InlineObserver() = default;

  // Called before the loop has any value of its own. `bounds` are its start,
  // stop and step, if it has a range.
  virtual void EnterLoop(absl::Span<const ValueId> bounds, Position position,
                         const Builder& values) = 0;
  virtual void LeaveLoop() = 0;
  // Adds what computes the block's outputs, and returns them.
  virtual std::vector<ValueId> AddBlock(const Program& block,
                                        absl::Span<const ValueId> inputs,
                                        Builder& values,
                                        ProcedureBuilder& control) = 0;
};

// Adds its statements to `control`, whose builder is `values`, and returns its
// results. Fails unless `inputs` have the types of its parameters, with the
// sizes that they give in the place of its symbols.
absl::StatusOr<std::vector<ValueId>> Inline(const Procedure& procedure,
                                            absl::Span<const ValueId> inputs,
                                            Builder& values,
                                            ProcedureBuilder& control,
                                            InlineObserver* observer = nullptr);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_INLINE_H_
