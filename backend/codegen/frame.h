// The function that a procedure becomes: its variables, its calls of the
// runtime, and the ways in which it fails.

#ifndef YOLK_BACKEND_CODEGEN_FRAME_H_
#define YOLK_BACKEND_CODEGEN_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backend/codegen/builder.h"
#include "backend/codegen/tables.h"
#include "backend/plan/flow/procedure.h"
#include "ir/tensor.h"
#include "support/position.h"

namespace yolk::codegen {

class Frame {
 public:
  // Adds the function to `module`, and starts on its body.
  Frame(const plan::flow::Procedure& procedure, Tables& tables,
        LLVMModuleRef module);

  // Delivers the results, and ends the function. Returns one that calls it, and
  // can be YolkProgram::procedure.
  Value Finish();

  Builder& builder() { return b_; }
  Tables& tables() { return tables_; }

  // Control. After a jump or a failure, what is emitted is never reached.
  void Enter(BasicBlock block);  // Goes on there.
  void Jump(BasicBlock block);
  void Branch(Value condition, BasicBlock then, BasicBlock otherwise);
  // Runs `rare` if `condition` does not hold.
  void Unless(Value condition, absl::FunctionRef<void()> rare);

  // Memory.
  ir::DType dtype(ir::VariableId variable) const {
    return procedure_.variables[variable].type.dtype;
  }
  Value AddressOf(ir::VariableId variable);
  void Rotate(absl::Span<const ir::VariableId> variables);
  Value arena() const;  // The part that plans use.
  Value AddressOf(const ir::Tensor& constant);
  // On the stack, for the whole call.
  Value Allocate(ir::DType dtype, int64_t elements);
  void Copy(Value to, Value from, ir::DType dtype, int64_t elements);

  // Calls.
  void CallKernel(Value kernel, const Values& operands, int64_t extent);
  void RunSteps(int64_t first, int64_t count, const Values& inputs,
                const Values& outputs);
  Value Holds(const std::vector<YolkTerm>& verdict, Value readings);
  void NoteFallback();
  // Counts the time, and ends the call if it has been interrupted.
  void Spend(Value nanoseconds);

  // Failures.
  void Fail(absl::StatusCode code, absl::string_view message, Value number,
            Position position);
  // `index`, once it is known to lie in [0, extent), with `extent` added to a
  // negative one if it `wraps`. The message is that of kOutOfRange.
  Value CheckIndex(Value index, int64_t extent, bool wraps,
                   absl::string_view message, Position position);
  // A failure within `attempt` goes to `handler`, and does not end the call.
  void Try(absl::FunctionRef<void()> attempt, BasicBlock handler);

 private:
  Value host() const;
  Value ArrayOf(const Values& pointers);
  Value CallHost(size_t field, Values arguments);
  void SetInHost(size_t field, Value number);
  void Return(Value outcome);
  Value EmitEntry();

  const plan::flow::Procedure& procedure_;
  Tables& tables_;
  LLVMModuleRef module_;
  Builder b_;
  // By variable: its memory if it is on the stack, or else that of a pointer.
  Values cells_;
  Values outputs_;
  Value time_left_;  // Until the next poll.
  BasicBlock handler_ = nullptr;
  absl::flat_hash_map<const void*, Value> small_constants_;
  absl::flat_hash_map<size_t, Value> pointer_arrays_;  // By length.
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_FRAME_H_
