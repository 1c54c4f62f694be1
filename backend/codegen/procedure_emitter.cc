#include "backend/codegen/procedure_emitter.h"

#include <cstdint>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "backend/codegen/block_emitter.h"
#include "backend/codegen/frame.h"
#include "ir/control/windows.h"

namespace yolk::codegen {
namespace {

namespace flow = plan::flow;

constexpr ir::DType kIndex = ir::DType::kI64;

class ProcedureEmitter {
 public:
  explicit ProcedureEmitter(Frame& frame)
      : frame_(frame), b_(frame.builder()) {}

  void Emit(const flow::Statements& statements) {
    for (const flow::Statement& statement : statements) {
      frame_.set_position(statement.position);
      std::visit([&](const auto& kind) { Emit(kind); }, statement.kind);
    }
  }

 private:
  Value Read(ir::VariableId scalar) {
    return b_.Load(frame_.AddressOf(scalar), frame_.dtype(scalar), 1, 1);
  }
  Value Read(const ir::Bound& bound) {
    if (bound.variable) return Read(*bound.variable);
    // It may be lower than any Extent.
    return LLVMConstInt(b_.ScalarType(kIndex), bound.constant,
                        /*SignExtend=*/1);
  }

  // Leaves.

  void Emit(const flow::Leaf& leaf) {
    is_hot_ = leaf.repeats;
    frame_.Bind(leaf.sizes);
    for (const ir::Shape& shape : leaf.unbounded) frame_.CheckShape(shape);
    distances_.clear();
    for (const ir::Place& place : leaf.shifted) {
      Value distance = b_.Index(0);
      for (const ir::Shift& shift : place.window->shifts) {
        Value index = frame_.CheckIndex(
            Read(shift.index), shift.extent, shift.wraps,
            ir::IndexFailureMessage(shift), shift.position,
            shift.extent.is_constant() ? ir::Shape() : ir::Shape{shift.extent});
        distance = b_.Add(distance, b_.Scale(index, shift.stride));
      }
      distances_.push_back(distance);
    }
    for (const flow::Action& action : leaf.actions)
      std::visit([&](const auto& kind) { Emit(kind); }, action);
    if (leaf.polled_time != 0) frame_.Spend(b_.Index(leaf.polled_time));
  }

  Value Locate(const flow::Address& address) {
    Value distance = b_.Index(address.offset);
    if (address.shifts != plan::kNone)
      distance = b_.Add(distances_[address.shifts], distance);
    Value start = frame_.AddressOf(address.variable);
    const ir::DType dtype = frame_.dtype(address.variable);
    // A window that is empty in this call may start anywhere.
    if (!address.offset.is_constant())
      return b_.Advance(start, distance, dtype);
    return LLVMBuildInBoundsGEP2(b_.instructions(), b_.ScalarType(dtype), start,
                                 &distance, 1, "");
  }

  void Emit(const flow::Run& run) { Emit(run, is_hot_); }
  void Emit(const flow::Run& run, bool is_hot) {
    Values inputs, outputs;
    for (const flow::Address& input : run.inputs)
      inputs.push_back(Locate(input));
    for (const flow::Address& output : run.outputs)
      outputs.push_back(Locate(output));
    EmitBlock(run.plan, inputs, outputs, is_hot, frame_);
  }

  void Emit(const flow::GuardedRun& guarded) {
    BasicBlock fallback = b_.NewBlock("fallback"), done = b_.NewBlock("done");
    frame_.Try([&] { Emit(guarded.regrouped); }, fallback);
    frame_.Unless(
        frame_.Holds(guarded.verdict, frame_.AddressOf(guarded.readings)),
        [&] { frame_.Jump(fallback); });
    frame_.Jump(done);
    frame_.Enter(fallback);
    frame_.NoteFallback();
    Emit(guarded.fallback, /*is_hot=*/false);
    frame_.Enter(done);
  }

  void Emit(const flow::Copy& copy) {
    Value to = Locate(copy.to);
    frame_.Copy(to, Locate(copy.from), frame_.dtype(copy.to.variable),
                copy.elements);
  }

  void Emit(const flow::Reserve& reserve) { frame_.Reserve(reserve); }
  void Emit(const flow::Rotate& rotate) { frame_.Rotate(rotate.variables); }

  // Control.

  void Emit(const flow::If& branch) {
    const auto arm = [&](const flow::Statements& statements) {
      Emit(statements);
      return Values();
    };
    Value condition = Read(branch.condition);
    b_.IfElse(
        b_.Compare(LLVMIntNE, condition, b_.SplatLike(0, condition)),
        [&] { return arm(branch.then); },
        [&] { return arm(branch.otherwise); });
  }

  // A jump to `label` goes to the end of `body`.
  void EmitLabelled(ir::Label label, const flow::Statements& body) {
    BasicBlock end = ends_[label] = b_.NewBlock("end");
    Emit(body);
    frame_.Enter(end);
  }

  void Emit(const flow::Block& block) { EmitLabelled(block.label, block.body); }

  void Emit(const flow::Loop& loop) {
    if (loop.range) return EmitCounted(loop, *loop.range);
    BasicBlock head = b_.NewBlock("turn");
    frame_.Enter(head);
    EmitLabelled(loop.label, loop.body);
    frame_.Jump(head);
  }

  void EmitCounted(const flow::Loop& loop, const ir::Range& range) {
    Value start = Read(range.start), stop = Read(range.stop);
    Value step = Read(range.step);
    Value rises = b_.Less(b_.Index(0), step);
    Value low = b_.Select(rises, start, stop);
    Value high = b_.Select(rises, stop, start);
    b_.If(b_.Less(low, high), {}, [&] {
      if (loop.turns_per_poll == 0) {
        EmitTurns(loop, start, stop, step);
        return Values();
      }
      // The turns go in stretches, so that the innermost loop has no poll.
      Value next = frame_.Allocate(kIndex, 1);
      b_.Store(next, start, 1);
      BasicBlock head = b_.NewBlock("stretch"), done = b_.NewBlock("done");
      frame_.Enter(head);
      Value first = b_.Load(next, kIndex, 1, 1);
      Value left = CountTurns(first, stop, step);
      Value most = b_.Index(loop.turns_per_poll);
      Value goes_on = b_.Compare(LLVMIntULT, most, left);
      Value end = b_.Select(
          goes_on, b_.Binary(LLVMAdd, first, b_.Binary(LLVMMul, most, step)),
          stop);
      EmitTurns(loop, first, end, step, [&](Value counter) {
        // LLVM would lose sight of the bounds, and so keep checks of indices.
        Assume(
            b_.Select(rises, b_.Less(counter, stop), b_.Less(stop, counter)));
        Assume(b_.Not(b_.Select(rises, b_.Less(counter, start),
                                b_.Less(start, counter))));
      });
      frame_.Spend(b_.Scale(b_.Select(goes_on, most, left),
                            flow::kNanosecondsPerPoll / loop.turns_per_poll));
      b_.Store(next, end, 1);
      frame_.Branch(goes_on, head, done);
      frame_.Enter(done);
      return Values();
    });
  }

  // As an unsigned number. Requires that there is a turn.
  Value CountTurns(Value start, Value stop, Value step) {
    Value rises = b_.Less(b_.Index(0), step);
    const auto outwards = [&](Value x) {
      return b_.Select(rises, x, b_.Binary(LLVMSub, b_.Index(0), x));
    };
    Value distance = outwards(b_.Binary(LLVMSub, stop, start));
    Value further = b_.Binary(
        LLVMUDiv, b_.Binary(LLVMSub, distance, b_.Index(1)), outwards(step));
    return b_.Binary(LLVMAdd, further, b_.Index(1));
  }

  // Requires that there is a turn.
  void EmitTurns(
      const flow::Loop& loop, Value start, Value stop, Value step,
      absl::FunctionRef<void(Value counter)> begin_turn = [](Value) {}) {
    const auto turn = [&](Value counter) {
      b_.Store(frame_.AddressOf(loop.range->counter), counter, 1);
      begin_turn(counter);
      EmitLabelled(loop.label, loop.body);
    };
    if (step == b_.Index(1)) {
      b_.Loop(start, stop, 1, {}, [&](Value counter, const Values&) {
        turn(counter);
        return Values();
      });
      return;
    }
    // The step past the last turn may wrap around, so the turns are counted.
    Value count = CountTurns(start, stop, step);
    Value taken = b_.NewCounter();
    BasicBlock head = b_.NewBlock("turn"), done = b_.NewBlock("done");
    frame_.Enter(head);
    Value number = b_.Load(taken, kIndex, 1, 1);
    turn(b_.Binary(LLVMAdd, start, b_.Binary(LLVMMul, number, step)));
    number = b_.Binary(LLVMAdd, number, b_.Index(1));
    b_.Store(taken, number, 1);
    frame_.Branch(b_.Compare(LLVMIntULT, number, count), head, done);
    frame_.Enter(done);
  }

  void Assume(Value condition) {
    b_.CallIntrinsic("llvm.assume", {}, {condition});
  }

  void Emit(const flow::Poll& poll) {
    frame_.Spend(b_.Index(poll.nanoseconds));
  }
  void Emit(const ir::Jump& jump) { frame_.Jump(ends_.at(jump.label)); }
  void Emit(const ir::Fail& fail) {
    frame_.Fail(fail.code, fail.message, b_.Index(0), frame_.position());
  }

  Frame& frame_;
  Builder& b_;
  absl::flat_hash_map<ir::Label, BasicBlock> ends_;
  // Of the latest leaf: whether it is in a loop, and how many elements each of
  // its windows has moved.
  bool is_hot_ = false;
  Values distances_;
};

}  // namespace

EmittedProcedure EmitProcedure(const flow::Procedure& procedure, Tables& tables,
                               LLVMModuleRef module) {
  Frame frame(procedure, tables, module);
  ProcedureEmitter(frame).Emit(procedure.body);
  return {frame.Finish(), frame.builder().function()};
}

}  // namespace yolk::codegen
