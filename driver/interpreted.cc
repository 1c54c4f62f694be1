#include "driver/interpreted.h"

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "ir/control/interpreter.h"
#include "ir/control/walk.h"
#include "optimizer/guard/guards.h"
#include "support/interruptible_scope.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

absl::Status KeepGoing() {
  return InterruptibleScope::ShouldStop() ? InterruptibleScope::Interrupted()
                                          : absl::OkStatus();
}

class InterpreterRunner : public Runner {
 public:
  explicit InterpreterRunner(ir::Procedure procedure)
      : procedure_(std::move(procedure)) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    std::vector<ir::Tensor> arguments;
    for (int i = 0; i < procedure_.num_parameters; ++i) {
      const ir::Variable& parameter = procedure_.variables[i];
      YOLK_ASSIGN_OR_RETURN(ir::Tensor argument,
                            ir::Tensor::Allocate(parameter.type));
      Copy(*inputs++, parameter.type, argument.data());
      arguments.push_back(std::move(argument));
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> results,
                          ir::Interpret(procedure_, arguments, KeepGoing));
    for (const ir::Tensor& result : results) {
      Copy(result.data(), result.type(), *outputs++);
    }
    return absl::OkStatus();
  }
  // Call copies the inputs first, and writes the outputs last.
  bool MayOverwrite(int /*output*/, int /*input*/) const override {
    return true;
  }

 private:
  // A buffer with no elements may be null.
  static void Copy(const void* from, const ir::Type& type, void* to) {
    if (type.bytes() > 0) std::memcpy(to, from, type.bytes());
  }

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
