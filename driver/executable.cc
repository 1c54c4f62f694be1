#include "driver/executable.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::driver {

Signature Signature::Of(const ir::Program& program) {
  Signature signature = {.parameters = program.parameters,
                         .num_printed = program.num_printed};
  for (const ir::ValueId output : program.outputs) {
    signature.outputs.push_back(program.type(output));
  }
  return signature;
}

Signature Signature::Of(const ir::Procedure& procedure) {
  Signature signature = {.num_printed = procedure.num_printed};
  for (int i = 0; i < procedure.num_parameters; ++i) {
    const auto& [name, type] = procedure.variables[i];
    signature.parameters.push_back({name, type});
  }
  for (const ir::VariableId result : procedure.results) {
    signature.outputs.push_back(procedure.variables[result].type);
  }
  return signature;
}

double Signature::BufferBytes() const {
  double bytes = 0;
  for (const ir::Parameter& input : parameters) bytes += input.type.bytes();
  for (const ir::Type& output : outputs) bytes += output.bytes();
  return bytes;
}

Addresses::Addresses(absl::Span<const ir::Tensor> input_tensors,
                     std::vector<ir::Tensor>& output_tensors) {
  for (const ir::Tensor& input : input_tensors) inputs.push_back(input.data());
  for (ir::Tensor& output : output_tensors) outputs.push_back(output.data());
}

bool Executable::MayOverwrite(int output, int input) const {
  if (output < 0 || output >= std::ssize(signature_.outputs) || input < 0 ||
      input >= std::ssize(signature_.parameters)) {
    return false;
  }
  const ir::Type& result = signature_.outputs[output];
  const ir::Type& argument = signature_.parameters[input].type;
  return result.dtype == argument.dtype &&
         result.elements() == argument.elements() &&
         runner_->MayOverwrite(output, input);
}

absl::StatusOr<std::vector<ir::Tensor>> Executable::Run(
    absl::Span<const ir::Tensor> inputs) const {
  if (inputs.size() != signature_.parameters.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "main takes ", Count(signature_.parameters.size(), "input"), ", not ",
        inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ir::Parameter& parameter = signature_.parameters[i];
    const ir::Tensor& input = inputs[i];
    if (input.type() != parameter.type) {
      return absl::InvalidArgumentError(absl::StrCat(
          "input ", Quote(parameter.name), " has type ",
          ir::ToString(input.type()), ", not ", ir::ToString(parameter.type)));
    }
  }
  std::vector<ir::Tensor> outputs;
  for (const ir::Type& type : signature_.outputs) {
    YOLK_ASSIGN_OR_RETURN(ir::Tensor output, ir::Tensor::Allocate(type));
    outputs.push_back(std::move(output));
  }
  const Addresses addresses(inputs, outputs);
  YOLK_RETURN_IF_ERROR(Call(addresses.inputs.data(), addresses.outputs.data()));
  return outputs;
}

}  // namespace yolk::driver
