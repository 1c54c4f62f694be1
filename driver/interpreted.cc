#include "driver/interpreted.h"

#include <cstring>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "driver/buffers.h"
#include "ir/control/interpreter.h"
#include "ir/control/walk.h"
#include "ir/sizes.h"
#include "optimizer/guard/guards.h"
#include "support/interruptible_scope.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

absl::Status KeepGoing() {
  return InterruptibleScope::ShouldStop() ? InterruptibleScope::Interrupted()
                                          : absl::OkStatus();
}

// A buffer with no elements may be null.
void Copy(const void* from, const ir::Type& type, void* to) {
  if (type.bytes() > 0) std::memcpy(to, from, type.bytes());
}

class InterpreterRunner : public Runner {
 public:
  explicit InterpreterRunner(ir::Procedure procedure)
      : signature_(Signature::Of(procedure)),
        procedure_(std::move(procedure)) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    for (int i = 0; i < std::ssize(signature_.outputs); ++i) {
      if (signature_.IsLate(i))
        LateOutput::Clear(outputs[i], signature_.outputs[i].rank());
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> arguments,
                          Read(inputs));
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> results,
                          ir::Interpret(procedure_, arguments, KeepGoing));
    return Write(results, outputs);
  }
  // Call copies the inputs first, and writes the outputs last.
  bool MayOverwrite(int /*output*/, int /*input*/) const override {
    return true;
  }

 private:
  absl::StatusOr<std::vector<ir::Tensor>> Read(
      const void* const* inputs) const {
    YOLK_ASSIGN_OR_RETURN(const ir::Sizes sizes, signature_.SizesOf(inputs));
    std::vector<ir::Tensor> arguments;
    for (const ir::Parameter& parameter : signature_.parameters) {
      YOLK_ASSIGN_OR_RETURN(
          ir::Tensor argument,
          ir::Tensor::Allocate(ir::WithSizes(parameter.type, sizes)));
      Copy(*inputs++, argument.type(), argument.data());
      arguments.push_back(std::move(argument));
    }
    return arguments;
  }

  // It writes nothing unless there is memory for all the late outputs.
  absl::Status Write(const std::vector<ir::Tensor>& results,
                     void* const* outputs) const {
    std::vector<Buffer> late(results.size());
    for (int i = 0; i < std::ssize(results); ++i) {
      if (!signature_.IsLate(i)) continue;
      late[i] = AllocateBuffer(results[i].type().bytes());
      if (!late[i]) return absl::ResourceExhaustedError("out of memory");
    }
    for (int i = 0; i < std::ssize(results); ++i) {
      const ir::Tensor& result = results[i];
      Copy(result.data(), result.type(), late[i] ? late[i].get() : outputs[i]);
      if (late[i])
        LateOutput::Fill(outputs[i], result.shape(), std::move(late[i]));
    }
    return absl::OkStatus();
  }

  Signature signature_;
  ir::Procedure procedure_;
};

Executable Interpreting(ir::Procedure procedure) {
  Signature signature = Signature::Of(procedure);
  return {std::move(signature),
          std::make_shared<InterpreterRunner>(std::move(procedure))};
}

}  // namespace

Executable Interpreted(ir::Program program) {
  return Interpreting(ir::Procedure::Of(std::move(program)));
}

Executable Interpreted(optimizer::OptimizedProcedure optimized) {
  auto guarded = optimized.guarded.begin();
  ir::ForEachCompute(optimized.procedure.body, [&](ir::Compute& compute) {
    if (*guarded != nullptr) compute.program = (*guarded)->fallback;
    ++guarded;
  });
  return Interpreting(std::move(optimized.procedure));
}

}  // namespace yolk::driver
