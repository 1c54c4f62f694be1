#include "ir/serialize.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "ir/bytes.h"
#include "support/status_macros.h"

namespace yolk::ir {

std::string Serialize(const Program& program) {
  bytes::Writer writer;
  writer.Write(program.parameters.size());
  for (const auto& [name, type] : program.parameters)
    writer.WriteAll(name, type);
  writer.Write(program.nodes.size());
  for (const Node& node : program.nodes) {
    const auto& [position, name] = node.origin;
    writer.WriteAll(node.op, node.operands, position.line, position.column,
                    name);
  }
  writer.WriteAll(program.outputs, program.num_printed);
  return std::move(writer).bytes();
}

absl::StatusOr<Program> Deserialize(absl::string_view bytes) {
  absl::Status damaged = absl::DataLossError("not a serialized program");
  bytes::Reader reader(bytes);
  std::vector<Parameter> parameters(reader.ReadCount());
  for (Parameter& parameter : parameters) {
    parameter = {reader.Read<std::string>(), reader.Read<Type>()};
  }
  Builder builder(parameters);
  const auto exist = [&](const Dims& values) {
    return std::ranges::all_of(values, [&](int64_t value) {
      return value >= 0 && value < builder.size();
    });
  };
  for (size_t value = 0, count = reader.ReadCount(); value < count; ++value) {
    const Op op = reader.ReadOp();
    const Dims operands = reader.Read<Dims>();
    const Origin origin{{reader.Read<int>(), reader.Read<int>()},
                        reader.Read<std::string>()};
    const auto* input = std::get_if<Input>(&op);
    if (!reader.ok() || !exist(operands) ||
        (input != nullptr &&
         (input->index < 0 || input->index >= std::ssize(parameters) ||
          input->type != parameters[input->index].type))) {
      return damaged;
    }
    YOLK_ASSIGN_OR_RETURN(
        const ValueId added,
        builder.Add(op, ValueIds(operands.begin(), operands.end()), origin));
    if (std::cmp_not_equal(added, value)) return damaged;
  }
  const Dims outputs = reader.Read<Dims>();
  const int num_printed = reader.Read<int>();
  if (!reader.ok() || !reader.done() || !exist(outputs) || num_printed < 0 ||
      num_printed > std::ssize(outputs)) {
    return damaged;
  }
  return builder.Finish(ValueIds(outputs.begin(), outputs.end()), num_printed);
}

}  // namespace yolk::ir
