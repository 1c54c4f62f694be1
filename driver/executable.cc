#include "driver/executable.h"

#include <iterator>

#include "driver/buffers.h"
#include "support/status_macros.h"

namespace yolk::driver {

bool Executable::MayOverwrite(int output, int input) const {
  if (output < 0 || output >= std::ssize(signature_.outputs) || input < 0 ||
      input >= std::ssize(signature_.parameters)) {
    return false;
  }
  const ir::Type& result = signature_.outputs[output];
  const ir::Type& argument = signature_.parameters[input].type;
  return result.dtype == argument.dtype &&
         ir::NumElements(result.shape) == ir::NumElements(argument.shape) &&
         !signature_.IsLate(output) && runner_->MayOverwrite(output, input);
}

absl::StatusOr<std::vector<ir::Tensor>> Executable::Run(
    absl::Span<const ir::Tensor> inputs) const {
  YOLK_ASSIGN_OR_RETURN(Buffers buffers, Buffers::For(signature_, inputs));
  YOLK_RETURN_IF_ERROR(Call(buffers.inputs(), buffers.NextOutputs()));
  return std::move(buffers).Results();
}

}  // namespace yolk::driver
