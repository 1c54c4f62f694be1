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

  // Sizes. Builder::Index then takes extents with these symbols.
  void Bind(absl::Span<const ir::SizeBinding> sizes);
  // Fails if the shape has more than ir::kMaxElements.
  void CheckShape(const ir::Shape& shape);

  // Memory.
  ir::DType dtype(ir::VariableId variable) const {
    return procedure_.variables[variable].type.dtype;
  }
  Value AddressOf(ir::VariableId variable);
  void Rotate(absl::Span<const ir::VariableId> variables);
  void Reserve(const plan::flow::Reserve& reserve);
  Value arena() const;  // The part that plans use.
  // Likewise, for the rooms of one plan.
  Value ReserveRooms(Value bytes);
  Value AddressOf(const ir::Tensor& constant);
  Value null() const;
  // On the stack, for the whole call.
  Value Allocate(ir::DType dtype, int64_t elements);
  void Copy(Value to, Value from, ir::DType dtype, ir::Extent elements);

  // Calls.
  void CallKernel(Value kernel, const Values& operands, Value extent);
  // Returns whether it has succeeded.
  Value CallForeign(int64_t routine, const Values& operands);
  // Inputs and outputs that the steps do not use may be null.
  void RunSteps(int64_t first, int64_t count, const Values& inputs,
                const Values& outputs);
  Value Holds(const std::vector<YolkTerm>& verdict, Value readings);
  void NoteFallback();
  // Counts the time, and ends the call if it has been interrupted.
  void Spend(Value nanoseconds);

  // Failures. A message has "$0" for the number, and "$n" for each size.
  void Fail(absl::StatusCode code, absl::string_view message, Value number,
            Position position, const ir::Shape& sizes = {});
  // That of the latest statement, which is blamed if memory runs out.
  Position position() const { return position_; }
  void set_position(Position position) { position_ = position; }
  // `index`, once it is known to lie in [0, extent), with `extent` added to a
  // negative one if it `wraps`. The message is that of kOutOfRange.
  Value CheckIndex(Value index, ir::Extent extent, bool wraps,
                   absl::string_view message, Position position,
                   const ir::Shape& sizes);
  // A failure within `attempt` goes to `handler`, and does not end the call.
  void Try(absl::FunctionRef<void()> attempt, BasicBlock handler);

 private:
  // The stack cells that describe a variable. All move with its buffer.
  struct Cells {
    // Its memory if it is on the stack, or else that of a pointer.
    Value data = nullptr;
    // Only if it is flexible. See YolkHost::grow.
    Value capacity = nullptr;
    Value slot = nullptr;
  };

  Value NewCell(Value contents);
  Value Contents(Value cell);
  Cells NewFlexibleCells(Value buffer);  // With no capacity.
  void Grow(const Cells& cells, Value bytes, bool keeps);
  void FailForMemory(Value bytes);
  Value BytesIn(const ir::Type& type);
  void TakeSizeParameters();
  Value PointerOfLateOutput(const plan::flow::Result& result);
  void DeliverLateOutputs();
  Value host() const;
  Value ArrayOf(const Values& pointers);
  // It returns an i64 unless `result` is given.
  Value CallHost(size_t field, Values arguments, LLVMTypeRef result = nullptr);
  Value InHost(size_t field);
  void SetInHost(size_t field, Value number);
  void Return(Value outcome);
  Value EmitEntry();

  const plan::flow::Procedure& procedure_;
  Tables& tables_;
  LLVMModuleRef module_;
  Builder b_;
  std::vector<Cells> cells_;  // By variable.
  Cells rooms_;
  int64_t slots_ = 0;
  Position position_;
  Values outputs_;
  Value time_left_;  // Until the next poll.
  BasicBlock handler_ = nullptr;
  absl::flat_hash_map<const void*, Value> small_constants_;
  absl::flat_hash_map<size_t, Value> pointer_arrays_;  // By length.
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_FRAME_H_
