#include "ir/numpy_printer.h"

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "ir/spelling/numpy_lines.h"
#include "ir/spelling/statements.h"
#include "support/status_macros.h"

namespace yolk::ir {

absl::StatusOr<NumPySource> ToNumPy(
    const Program& program, const std::vector<std::string>& inputs,
    const std::vector<std::string>& taken_names) {
  if (inputs.size() != program.parameters.size()) {
    return absl::InvalidArgumentError("each parameter needs one name");
  }
  YOLK_RETURN_IF_ERROR(spelling::CheckNumPyFunctions(program));
  std::vector<std::string> values = inputs;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = spelling::AsNumPyValue(inputs[i], program.parameters[i].type);
  }
  spelling::Names names(taken_names);
  spelling::NumPyLines spelled =
      spelling::SpellNumPyLines(program, values, names);

  NumPySource source{.lines = std::move(spelled.lines)};
  absl::flat_hash_set<ValueId> given;
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    const ValueId output = program.outputs[i];
    const Node& node = program.nodes[output];
    const auto& [phrase, owner] = spelled.outputs[i];
    const bool is_own_array = given.insert(output).second && owner == output &&
                              !node.As<Input>() && node.type.rank() > 0;
    source.outputs.push_back(is_own_array ? phrase.text
                                          : spelling::Copied(phrase).text);
  }
  return source;
}

}  // namespace yolk::ir
