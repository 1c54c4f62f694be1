#include "backend/codegen/block_emitter.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "backend/codegen/kernel_emitter.h"
#include "backend/codegen/small_matrices.h"
#include "backend/plan/flow/procedure.h"
#include "ir/ops/matrix_routines.h"
#include "support/check.h"

namespace yolk::codegen {
namespace {

using plan::Buffer;
using plan::Kernel;
using plan::Step;

// A kernel of more points than this hardly notices the cost of a call.
constexpr double kMaxInlinedPoints = 256;
constexpr int64_t kMaxInlinedIndices = 8;
// These bound the time to compile a long block, whose equal kernels share their
// code unless they are inlined. Kernels of scalars do not count.
constexpr int kMaxInlinedKernels = 64;
constexpr int kMaxCalledKernels = 512;

// How a step is run.
enum class Way : uint8_t {
  kInline,   // Its one kernel's code is part of the procedure's.
  kMatrix,   // So is its routine's, which leaves hard cases to the runtime.
  kCall,     // The procedure calls its kernels.
  kRuntime,  // The runtime walks its tables.
};

// The quickest way.
Way WayOf(const Step& step) {
  if (step.tasks > 1 || step.strips > 1) return Way::kRuntime;
  const Kernel& first = step.kernels[0];
  if (const auto& call = first.routine_call) {
    if (const auto matrices = ir::MatrixProblem::Of(call->routine)) {
      return matrices->batch == 1 && call->schedule.lanes == 1 ? Way::kMatrix
                                                               : Way::kRuntime;
    }
    YOLK_CHECK(call->routine.kind == kYolkWrapIndices);
    return call->routine.arguments[0] <= kMaxInlinedIndices ? Way::kInline
                                                            : Way::kRuntime;
  }
  if (std::ranges::any_of(step.kernels, [](const Kernel& kernel) {
        return !kernel.generated() || kernel.schedule.streams;
      })) {
    return Way::kRuntime;
  }
  return step.kernels.size() == 1 &&
                 first.Volume(first.all_axes()) <= kMaxInlinedPoints
             ? Way::kInline
             : Way::kCall;
}

bool IsScalar(const Step& step) {
  const Kernel& first = step.kernels[0];
  return WayOf(step) == Way::kInline && first.Volume(first.all_axes()) == 1;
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
        case Way::kCall:
          for (const Kernel& kernel : step.kernels) {
            frame_.CallKernel(frame_.tables().FunctionOf(kernel),
                              OperandsOf(kernel), kernel.short_strip_extent);
          }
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
          buffer.bytes() <= plan::flow::kMaxSmallBytes) {
        locals_[id] = frame_.Allocate(buffer.dtype, buffer.elements);
      }
    }
  }

  // Blocks can then share the stack. A scalar never stays there.
  void MarkLocals(const char* intrinsic) {
    for (size_t id = 0; id < locals_.size(); ++id) {
      if (locals_[id] != nullptr && plan_.buffers[id].elements > 1)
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
        return b_.Advance(frame_.arena(), b_.Index(buffer.place),
                          ir::DType::kU8);
      case kYolkPositions:
        return LLVMConstNull(LLVMTypeOf(frame_.arena()));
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
    return operands;
  }

  void Inline(const Kernel& kernel) {
    if (kernel.routine_call)
      return WrapIndices(*kernel.routine_call, OperandsOf(kernel));
    b_.Inline(OperandsOf(kernel), kernel.short_strip_extent,
              [&] { EmitKernel(kernel, b_); });
  }

  void WrapIndices(const plan::RoutineCall& call, const Values& operands) {
    constexpr ir::DType kIndex = ir::DType::kI64;
    const ir::form::Routine& routine = call.routine;
    for (int64_t i = 0; i < routine.arguments[0]; ++i) {
      Value index =
          b_.Load(b_.Advance(operands[1], b_.Index(i), kIndex), kIndex, 1, 1);
      index = frame_.CheckIndex(index, routine.arguments[1], /*wraps=*/true,
                                routine.failure_message, call.position);
      b_.Store(b_.Advance(operands[0], b_.Index(i), kIndex), index, 1);
    }
  }

  // Returns whether the result stands.
  Value InlineMatrix(const Kernel& kernel) {
    // Generated code has its scratch last of four, whatever else it takes.
    Values operands = OperandsOf(kernel);
    operands.resize(4, operands.back());
    Value stands = nullptr;
    b_.Inline(operands, /*extent=*/1, [&] {
      EmitSmallMatrices(*kernel.routine_call, b_);
      stands = IsOrdinaryMatrix(*kernel.routine_call, b_);
    });
    return stands;
  }

  void LeaveToRuntime(size_t begin, size_t end) {
    const auto steps = absl::MakeSpan(plan_.steps).subspan(begin, end - begin);
    // An address that the runtime is given would keep a scalar in memory.
    Value unused = LLVMConstNull(LLVMTypeOf(frame_.arena()));
    Values inputs(inputs_.size(), unused), outputs(outputs_.size(), unused);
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
    frame_.RunSteps(frame_.tables().AddSteps(plan_, steps), steps.size(),
                    inputs, outputs);
  }

  const plan::Plan& plan_;
  const Values& inputs_;
  const Values& outputs_;
  Frame& frame_;
  Builder& b_;
  const std::vector<Way> ways_;  // By step.
  Values locals_;                // By buffer. Null if it is not on the stack.
};

}  // namespace

void EmitBlock(const plan::Plan& plan, const Values& inputs,
               const Values& outputs, bool is_hot, Frame& frame) {
  BlockEmitter(plan, inputs, outputs, is_hot, frame).Emit();
}

}  // namespace yolk::codegen
