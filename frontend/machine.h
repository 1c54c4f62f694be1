// The machine that Inline runs. It has stacks of operands, calls and blocks, so
// that no program, however deep, uses the real stack.
//
// It does at once what it can know, and leaves the rest to run time. A loop is
// first *rolled*: its body is run once, on phis. That is undone and done again
// until the phis have the types that the body gives back. It is also undone,
// and the loop unrolled, if that promises more or if the body meets an
// *obstacle*, such as a `print`.

#ifndef YOLK_FRONTEND_MACHINE_H_
#define YOLK_FRONTEND_MACHINE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/inliner.h"
#include "frontend/paths.h"
#include "frontend/phis.h"
#include "frontend/sizes.h"
#include "frontend/subscripts.h"
#include "frontend/tensor_builder.h"
#include "frontend/values.h"
#include "ir/control/builder.h"
#include "ir/program.h"

namespace yolk::frontend {

class Machine {
 public:
  struct Options {
    // The most turns of a loop that is unrolled, by the reason for it.
    int64_t if_it_pays = 0;
    int64_t for_shapes = 0;
    int64_t always = 0;
    bool has_sizes = false;  // Whether an extent may be left to run time.
  };

  Machine(const ast::File& file, Options options)
      : file_(file), options_(options) {
    if (options.has_sizes) tensors_.arrays().set_sizes(&sizes_);
  }

  // As Inline. Call it once.
  absl::StatusOr<Inlined> Run(const ast::Function& entry, const Inputs& inputs);

  // After Run has failed: whether it lacked a value that an earlier loop might
  // have given it, had that been unrolled.
  bool MayGainFromUnrolling() const {
    return lacked_value_ && left_rolled_ && !met_long_loop_;
  }
  // Likewise, whether Options::has_sizes might have helped.
  bool lacked_sizes() const { return tensors_.lacked_sizes(); }

 private:
  // Operations that were evaluated and not undone.
  struct Work {
    int64_t operations = 0;
    int64_t on_arrays = 0;
  };

  // The state at the start of a turn.
  struct Checkpoint {
    Paths::Mark paths;
    size_t operands;
    size_t faults;
    Work work;
    int64_t sizes;   // Sizes::definitions.
    Values carried;  // One for each place that the loop assigns.
  };

  // The turns of a `range` that are still to come.
  struct Turns {
    int64_t next;
    int64_t step;
    uint64_t count;
  };

  struct Rolled {
    ir::ProcedureBuilder::LoopStart start;
    Values phis;  // As Checkpoint::carried.
    int attempt;
  };

  struct Loop {
    ir::ValueIds range;  // Start, stop and step in i64; empty for a `while`.
    std::optional<Turns> turns;  // If the range is known.
    // A `while` can until its condition turns out not to be known.
    bool can_unroll = true;
    bool unrolls = false;   // All its further turns, not only this one.
    absl::Status obstacle;  // Why it had to, if it did.
    int64_t turns_unrolled = 0;
    std::optional<Checkpoint> turn;  // While one is open.
    std::optional<Rolled> rolled;
  };

  // A chain of `if` and `else`.
  struct Branch {
    Values before;              // Of the places that it assigns.
    size_t arm;                 // The statement that opened the current one.
    bool may_skip_arm = false;  // A run-time condition guards it.
    int open_elses = 0;
  };

  struct Block {
    const ast::Statement* opener;
    size_t num_variables;  // Of those outside it.
    Paths::Exit exit;      // That of a loop's turn is the next.
    std::variant<Branch, Loop> state;
  };

  using CallKey = std::pair<const ast::Function*, Values>;

  struct Frame {
    CallKey call;
    int id;  // Among the calls of `faults_`.
    Paths::Exit exit;
    size_t operands_before;
    int64_t effects_before;
    std::vector<Value> variables;  // By slot.
    std::vector<Block> blocks;
    size_t next_statement = 0;
    ast::ExpressionId next_expression = 0;
    // In a call by `grad`, its result is replaced by the gradient in this.
    std::optional<Value> variable;
  };

  Frame& frame() { return frames_.back(); }
  const ast::Function& function() { return *frame().call.first; }
  Block& block() { return frame().blocks.back(); }
  Loop& loop() { return std::get<Loop>(block().state); }
  Site At(Position position) { return {frame().id, position}; }

  // machine.cc: calls and simple statements.

  // The values of the parameters of `entry`, and then of its sizes.
  absl::StatusOr<Values> TakeInputs(const ast::Function& entry,
                                    const Inputs& inputs);
  absl::StatusOr<Value> TakeInput(const ast::Function& entry,
                                  const ast::Declaration& parameter,
                                  const ast::Kind& kind, const ir::Shape& sizes,
                                  absl::Span<const InputTensor>& inputs);
  absl::Status AddOutputs(const Value& value);
  // Evaluates the next expression, or ends a statement, a block or a call.
  absl::Status Step();
  void SetPosition(Position position);  // For the operations that follow.
  absl::Status CheckLimits(Position position);
  absl::Status Execute(const ast::Statement& statement);
  void GoTo(size_t statement);
  Values Pop(size_t count);
  void Enter(const ast::Function& callee, Position call, Values arguments);
  void EndCall();
  // Prints and statements, which keep a call's result from being used again.
  int64_t CountEffects() const;
  void Declare(const ast::Statement& statement);
  Value Initialize(const ast::Declaration& declared, const Value& value);
  void Store(const ast::Statement& store);
  // The field or the row of `value` that goes to one variable of `count`.
  Value Share(const Value& value, int which, int count, Position position);

  // machine_expressions.cc.

  // Replaces its operands on the stack by its value. That of a call arrives
  // when the callee ends.
  absl::Status Evaluate(const ast::Expression& expression);
  absl::Status Call(const Builtin& builtin, const ast::Expression& expression);
  void Call(const ast::Function& callee, Position position);
  void EnterGradient(const ast::Function& callee, Position position);
  // The values of the parameters of `callee`, and then of its sizes.
  Values PopArguments(const ast::Function& callee, Position position);
  Value Gradient(const Value& result, const Value& variables, Position call);
  // What `lower` makes of the tensors in `operands`, unless one is a fault.
  Value Combine(absl::Span<const Value> operands, Position position,
                absl::FunctionRef<
                    absl::StatusOr<TensorValue>(absl::Span<const TensorValue>)>
                    lower);
  Value Subscript(const ast::Index& index, absl::Span<const Value> operands,
                  Position position);
  // The tensor, or the fault that stands for it in the current call.
  Value Settle(const absl::StatusOr<TensorValue>& result, Position position);

  // machine_blocks.cc: branches, and what they share with loops.

  void OpenBlock(const ast::Statement& opener,
                 std::variant<Branch, Loop> state);
  // The values of the places that `block` assigns.
  Values Assigned(const Block& block);
  // Sets those of the innermost block, and drops the variables inside it.
  void Restore(const Values& values);
  // No path goes on in the innermost block's arm or turn.
  absl::Status EndPart();
  void CloseBlock(size_t next_statement);
  // Takes a condition off the stack: true, false, or a boolean scalar.
  absl::StatusOr<std::variant<bool, ir::ValueId>> PopCondition(
      const ast::Statement& statement);
  absl::Status CheckDepth(Position position);
  absl::Status StartArm(const ast::Statement& arm);
  void SkipArm(Branch& branch);
  void EndArm(Branch& branch);

  // machine_loops.cc.

  absl::Status StartLoop(const ast::Statement& opener);
  absl::StatusOr<ir::ValueIds> PopRange(const ast::Statement& opener);
  absl::Status StartTurn();
  absl::Status UnrollTurn();
  bool IsTooLongToUnroll();
  // `patterns` are for the phis, and empty at the first attempt.
  absl::Status Roll(Values patterns = {}, int attempt = 1);
  void EnterBody(ir::ValueId counter);
  absl::Status Test(const ast::Statement& test);
  void LeaveLoop(bool only_turn);
  absl::Status EndTurn();
  absl::Status EndRolledTurn();
  bool PaysToUnroll();
  void UndoTurn();
  // Unrolls the innermost rolled loop that can be. With none, it gives `error`.
  absl::Status MeetObstacle(const absl::Status& error);
  // The innermost loop, in any open call, that is `wanted`, or null.
  Loop* FindLoop(absl::FunctionRef<bool(const Loop&)> wanted);
  bool IsInLoop() {
    return FindLoop([](const Loop&) { return true; }) != nullptr;
  }
  Interval IntervalOf(ir::ValueId value);

  const ast::File& file_;
  const Options options_;
  ir::Builder builder_;
  TensorBuilder tensors_{builder_};
  ir::ProcedureBuilder procedure_{builder_};
  Sizes sizes_{builder_, procedure_};
  Structs structs_;
  Faults faults_;
  Phis phis_{tensors_, procedure_, sizes_, structs_, faults_};
  Paths paths_{builder_, procedure_, phis_};

  std::vector<Value> stack_;
  std::vector<Frame> frames_;
  // Of finished calls that had no effects. Without this, a function that calls
  // another twice with one argument doubles the work at each level.
  absl::flat_hash_map<CallKey, Value> results_;
  // The last step met it, and the next deals with it.
  absl::Status obstacle_;

  int steps_ = 0;
  Work work_;
  bool lacked_value_ = false;
  bool left_rolled_ = false;    // A loop that could have been unrolled.
  bool met_long_loop_ = false;  // One of more turns than Options::for_shapes.

  std::vector<ir::ValueId> outputs_;
  std::vector<Adaptability> adaptabilities_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_MACHINE_H_
