#include "driver/interpreted.h"

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "ir/interpreter.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

class InterpreterRunner : public Runner {
 public:
  explicit InterpreterRunner(ir::Program program)
      : program_(std::move(program)) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    std::vector<ir::Tensor> arguments;
    for (const ir::Parameter& parameter : program_.parameters) {
      YOLK_ASSIGN_OR_RETURN(ir::Tensor argument,
                            ir::Tensor::Allocate(parameter.type));
      Copy(*inputs++, parameter.type, argument.data());
      arguments.push_back(std::move(argument));
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> results,
                          ir::Interpret(program_, arguments));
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

  ir::Program program_;
};

}  // namespace

Executable Interpreted(ir::Program program) {
  Signature signature = Signature::Of(program);
  return {std::move(signature),
          std::make_shared<InterpreterRunner>(std::move(program))};
}

}  // namespace yolk::driver
