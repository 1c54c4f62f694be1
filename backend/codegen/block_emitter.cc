#include "backend/codegen/block_emitter.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backend/codegen/kernel_emitter.h"
#include "backend/codegen/small_matrices.h"
#include "backend/plan/flow/procedure.h"
#include "ir/ops/matrix_routines.h"
#include "ir/sizes.h"
#include "support/check.h"

namespace yolk::codegen {
namespace {

using plan::Buffer;
using plan::Kernel;
using plan::Step;

// A kernel of more points than this hardly notices the cost of a call.
constexpr double kMaxInlinedPoints = 256;
constexpr int64_t kMaxInlinedIndices = 8;
// A loop over a count that is typically up to this beats a call of the runtime.
constexpr int64_t kMaxLoopedIndices = 64;
// These bound the time to compile a long block, whose equal kernels share their
// code unless they are inlined. Kernels of scalars do not count.
constexpr int kMaxInlinedKernels = 64;
constexpr int kMaxCalledKernels = 512;

// How a step is run.
enum class Way : uint8_t {
  kInline,   // Its one kernel's code is part of the procedure's.
  kMatrix,   // So is its routine's, which leaves hard cases to the runtime.
  kForeign,  // The procedure calls its foreign routine.
  kCall,     // The procedure calls its kernels, if they come to one strip.
  kRuntime,  // The runtime walks its tables.
};

// The quickest way.
Way WayOf(const Step& step) {
  const bool may_be_whole =
      step.strips == 1 || !(step.units.is_constant() || step.share);
  if (step.tasks > 1 || !may_be_whole) return Way::kRuntime;
  const Kernel& first = step.kernels[0];
  if (const auto& call = first.routine_call) {
    if (const auto matrices = ir::MatrixProblem::Of(call->routine)) {
      return matrices->batch == 1 && call->schedule.lanes == 1 ? Way::kMatrix
                                                               : Way::kRuntime;
    }
    if (call->routine.kind == kYolkForeign) return Way::kForeign;
    const ir::Extent count = call->routine.arguments[0];
    const int64_t most =
        count.is_constant() ? kMaxInlinedIndices : kMaxLoopedIndices;
    return call->routine.kind == kYolkWrapIndices && count.typical() <= most
               ? Way::kInline
               : Way::kRuntime;
  }
  if (std::ranges::any_of(step.kernels, [](const Kernel& kernel) {
        return !kernel.generated() || kernel.schedule.streams;
      })) {
    return Way::kRuntime;
  }
  // Code for open extents has loops and masks, which LLVM would only spend time
  // on.
  return step.kernels.size() == 1 && step.IsWhole() &&
                 first.extents.is_constant() &&
                 first.Volume(first.all_axes()) <= kMaxInlinedPoints
             ? Way::kInline
             : Way::kCall;
}

bool IsScalar(const Step& step) {
  const Kernel& first = step.kernels[0];
  return WayOf(step) == Way::kInline && first.Volume(first.all_axes()) == 1 &&
         (!first.routine_call ||
          first.routine_call->routine.arguments[0].is_constant());
}

std::vector<Way> ChooseWays(const plan::Plan& plan, bool is_hot) {
  const int64_t arrays =
      std::ssize(plan.steps) - std::ranges::count_if(plan.steps, IsScalar);
  std::vector<Way> ways(plan.steps.size(), Way::kRuntime);
  if (arrays > kMaxCalledKernels) return ways;
  for (size_t i = 0; i < ways.size(); ++i) {
    const Step& step = plan.steps[i];
    // LLVM gains from seeing the numbers that a loop starts with.
    if (!is_hot && !IsScalar(step)) continue;
    ways[i] = WayOf(step);
    if (arrays <= kMaxInlinedKernels || ways[i] == Way::kRuntime ||
        IsScalar(step)) {
      continue;
    }
    ways[i] = step.kernels[0].generated() ? Way::kCall : Way::kRuntime;
  }
  return ways;
}

// Gives the symbol of a step's share its value.
void BindShare(const Step& step, Builder& b) {
  if (!step.share) return;
  const int64_t round = step.strips * step.share->granule;
  Value rounds = b.Divide(b.Index(step.units + (round - 1)), round);
  b.Bind(step.share->symbol,
         b.Select(b.Less(b.Index(0), rounds), rounds, b.Index(1)));
}

Value AsPointer(Value number, Frame& frame) {
  return LLVMBuildIntToPtr(frame.builder().instructions(), number,
                           LLVMTypeOf(frame.null()), "");
}

// Evaluates each thing once, and appends it to `inputs`.
class InputAppender final : public LateInputs {
 public:
  InputAppender(const Values& rooms, Values& inputs, Frame& frame)
      : rooms_(rooms), inputs_(inputs), frame_(frame) {}

  int64_t AddRoom(int64_t room) override {
    const auto [number, is_new] =
        room_numbers_.try_emplace(room, inputs_.size());
    if (is_new) inputs_.push_back(rooms_[room]);
    return number->second;
  }

  int64_t AddSize(const Step& step, ir::Extent size) override {
    // The symbol of a share means something else in each step.
    const bool is_shared =
        step.share && ir::SymbolsOf(size).contains(step.share->symbol);
    const Key key =
        is_shared ? Key(size, step.units, step.strips * step.share->granule)
                  : Key(size, 0, 0);
    const auto [number, is_new] =
        size_numbers_.try_emplace(key, inputs_.size());
    if (is_new) {
      if (is_shared) BindShare(step, frame_.builder());
      AddSizes({size});
    }
    return number->second;
  }

  int64_t AddSizes(const ir::Shape& sizes) override {
    for (const ir::Extent size : sizes)
      inputs_.push_back(AsPointer(frame_.builder().Index(size), frame_));
    return std::ssize(inputs_) - std::ssize(sizes);
  }

 private:
  using Key = std::tuple<ir::Extent, ir::Extent, int64_t>;

  const Values& rooms_;
  Values& inputs_;
  Frame& frame_;
  absl::flat_hash_map<int64_t, int64_t> room_numbers_;
  absl::flat_hash_map<Key, int64_t> size_numbers_;
};

class BlockEmitter {
 public:
  BlockEmitter(const plan::Plan& plan, const Values& inputs,
               const Values& outputs, bool is_hot, Frame& frame)
      : plan_(plan),
        inputs_(inputs),
        outputs_(outputs),
        frame_(frame),
        b_(frame.builder()),
        ways_(ChooseWays(plan, is_hot)),
        locals_(plan.buffers.size()) {}

  void Emit() {
    LayOutRooms();
    AllocateLocals();
    MarkLocals("llvm.lifetime.start");
    for (size_t i = 0, end = 0; i < ways_.size(); i = end) {
      const Step& step = plan_.steps[i];
      end = i + 1;
      switch (ways_[i]) {
        case Way::kInline:
          Inline(step.kernels[0]);
          break;
        case Way::kMatrix:
          frame_.Unless(InlineMatrix(step.kernels[0]),
                        [&] { LeaveToRuntime(i, end); });
          break;
        case Way::kForeign:
          CallForeign(step.kernels[0]);
          break;
        case Way::kCall:
          CallIfWhole(i);
          break;
        case Way::kRuntime:
          while (end < ways_.size() && ways_[end] == Way::kRuntime) ++end;
          LeaveToRuntime(i, end);
          break;
      }
    }
    MarkLocals("llvm.lifetime.end");
  }

 private:
  void LayOutRooms() {
    if (plan_.rooms.empty()) return;
    Value bytes = b_.Index(0);
    for (const ir::Extent room : plan_.rooms) {
      rooms_.push_back(bytes);
      bytes = b_.Add(bytes, b_.And(b_.Index(room + (plan::kCacheLineBytes - 1)),
                                   b_.Index(-plan::kCacheLineBytes)));
    }
    Value start = frame_.ReserveRooms(bytes);
    for (Value& room : rooms_) room = b_.Advance(start, room, ir::DType::kU8);
  }

  // A small temporary that only inlined code touches leaves the arena for the
  // stack, from which LLVM can take it into registers.
  void AllocateLocals() {
    std::vector<bool> escapes(plan_.buffers.size());
    for (size_t i = 0; i < ways_.size(); ++i) {
      if (ways_[i] == Way::kInline) continue;
      for (const Kernel& kernel : plan_.steps[i].kernels) {
        for (const plan::Access& access : kernel.accesses)
          escapes[access.buffer] = true;
        if (kernel.scratch != plan::kNone && ways_[i] != Way::kMatrix)
          escapes[kernel.scratch] = true;
      }
    }
    for (size_t id = 0; id < locals_.size(); ++id) {
      const Buffer& buffer = plan_.buffers[id];
      if (buffer.space == kYolkArena && !escapes[id] &&
          !plan::flow::IsLarge({buffer.dtype, {buffer.elements}})) {
        locals_[id] = frame_.Allocate(buffer.dtype, buffer.elements.constant());
      }
    }
  }

  // Blocks can then share the stack. A scalar never stays there.
  void MarkLocals(const char* intrinsic) {
    for (size_t id = 0; id < locals_.size(); ++id) {
      if (locals_[id] != nullptr && SurelyLess(1, plan_.buffers[id].elements))
        b_.Intrinsic(intrinsic, {locals_[id]});
    }
  }

  Value AddressOf(plan::BufferId id) {
    if (locals_[id] != nullptr) return locals_[id];
    const Buffer& buffer = plan_.buffers[id];
    switch (buffer.space) {
      case kYolkInput:
        return inputs_[buffer.place];
      case kYolkOutput:
        return outputs_[buffer.place];
      case kYolkConstant:
        return frame_.AddressOf(plan_.constants[buffer.place]);
      case kYolkArena:
        if (!buffer.elements.is_constant()) return rooms_[buffer.place];
        return b_.Advance(frame_.arena(), b_.Index(buffer.place),
                          ir::DType::kU8);
      case kYolkPositions:
        return frame_.null();
    }
    YOLK_UNREACHABLE();
  }

  Values OperandsOf(const Kernel& kernel) {
    Values operands;
    for (const plan::Access& access : kernel.accesses) {
      operands.push_back(b_.Advance(AddressOf(access.buffer),
                                    b_.Index(access.offset),
                                    plan_.buffers[access.buffer].dtype));
    }
    if (kernel.scratch != plan::kNone)
      operands.push_back(AddressOf(kernel.scratch));
    if (!kernel.generated()) return operands;
    for (const ir::Symbol& symbol : kernel.Symbols())
      operands.push_back(AsPointer(b_.Index(ir::Extent(symbol)), frame_));
    return operands;
  }

  void CallIfWhole(size_t number) {
    const Step& step = plan_.steps[number];
    const auto call = [&] {
      BindShare(step, b_);
      for (const Kernel& kernel : step.kernels) {
        frame_.CallKernel(frame_.tables().FunctionOf(kernel),
                          OperandsOf(kernel),
                          b_.Index(kernel.all_strips_extent));
      }
      return Values();
    };
    if (step.IsWhole()) {
      call();
      return;
    }
    b_.IfElse(
        b_.Less(b_.Index(step.units_per_strip), b_.Index(step.units)),
        [&] {
          LeaveToRuntime(number, number + 1);
          return Values();
        },
        call);
  }

  void CallForeign(const Kernel& kernel) {
    const plan::RoutineCall& call = *kernel.routine_call;
    frame_.Unless(frame_.CallForeign(call.routine.arguments[1].constant(),
                                     OperandsOf(kernel)),
                  [&] {
                    frame_.Fail(call.routine.failure_code,
                                call.routine.failure_message, b_.Index(0),
                                call.position);
                  });
  }

  void Inline(const Kernel& kernel) {
    if (kernel.routine_call)
      return WrapIndices(*kernel.routine_call, OperandsOf(kernel));
    b_.Inline(OperandsOf(kernel), b_.Index(kernel.all_strips_extent),
              [&] { EmitKernel(kernel, b_); });
  }

  void WrapIndices(const plan::RoutineCall& call, const Values& operands) {
    constexpr ir::DType kIndex = ir::DType::kI64;
    const ir::form::Routine& routine = call.routine;
    const auto wrap = [&](Value i, const Values& /*carried*/) {
      Value index = b_.Load(b_.Advance(operands[1], i, kIndex), kIndex, 1, 1);
      index = frame_.CheckIndex(index, routine.arguments[1], /*wraps=*/true,
                                routine.failure_message, call.position,
                                routine.failure_sizes);
      b_.Store(b_.Advance(operands[0], i, kIndex), index, 1);
      return Values();
    };
    const ir::Extent count = routine.arguments[0];
    if (count.is_constant()) {
      for (int64_t i = 0; i < count.constant(); ++i) wrap(b_.Index(i), {});
      return;
    }
    Value zero = b_.Index(0), end = b_.Index(count);
    b_.If(b_.Less(zero, end), {},
          [&] { return b_.Loop(zero, end, 1, {}, wrap); });
  }

  // Returns whether the result stands.
  Value InlineMatrix(const Kernel& kernel) {
    // Generated code has its scratch last of four, whatever else it takes.
    Values operands = OperandsOf(kernel);
    operands.resize(4, operands.back());
    Value stands = nullptr;
    b_.Inline(operands, /*extent=*/b_.Index(1), [&] {
      EmitSmallMatrices(*kernel.routine_call, b_);
      stands = IsOrdinaryMatrix(*kernel.routine_call, b_);
    });
    return stands;
  }

  void LeaveToRuntime(size_t begin, size_t end) {
    const auto steps = absl::MakeSpan(plan_.steps).subspan(begin, end - begin);
    // An address that the runtime is given would keep a scalar in memory.
    Values inputs(inputs_.size()), outputs(outputs_.size());
    for (const Step& step : steps) {
      for (const Kernel& kernel : step.kernels) {
        for (const plan::Access& access : kernel.accesses) {
          const Buffer& buffer = plan_.buffers[access.buffer];
          if (buffer.space == kYolkInput)
            inputs[buffer.place] = inputs_[buffer.place];
          if (buffer.space == kYolkOutput)
            outputs[buffer.place] = outputs_[buffer.place];
        }
      }
    }
    InputAppender late(rooms_, inputs, frame_);
    const int64_t first = frame_.tables().AddSteps(plan_, steps, &late);
    frame_.RunSteps(first, steps.size(), inputs, outputs);
  }

  const plan::Plan& plan_;
  const Values& inputs_;
  const Values& outputs_;
  Frame& frame_;
  Builder& b_;
  const std::vector<Way> ways_;  // By step.
  Values locals_;                // By buffer. Null if it is not on the stack.
  Values rooms_;                 // Where each starts.
};

}  // namespace

void EmitBlock(const plan::Plan& plan, const Values& inputs,
               const Values& outputs, bool is_hot, Frame& frame) {
  BlockEmitter(plan, inputs, outputs, is_hot, frame).Emit();
}

}  // namespace yolk::codegen
