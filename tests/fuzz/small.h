// Running the programs that a fuzzer finds, if that is quick.

#ifndef YOLK_TESTS_FUZZ_SMALL_H_
#define YOLK_TESTS_FUZZ_SMALL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/interpreter.h"
#include "ir/control/walk.h"
#include "ir/program.h"

namespace yolk {

inline constexpr int64_t kMaxSteps = 256;
inline constexpr size_t kMaxNodes = 2000;

// An empty tensor counts by its other extents, since loops still run over them.
inline bool IsSmall(const ir::Type& type) {
  int64_t steps = 1;
  for (const int64_t extent : type.shape) steps *= extent == 0 ? 1 : extent;
  return steps <= kMaxSteps;
}

inline bool IsSmall(const ir::Program& program) {
  for (const ir::Parameter& parameter : program.parameters) {
    if (!IsSmall(parameter.type)) return false;
  }
  for (const ir::Node& node : program.nodes) {
    if (!IsSmall(node.type)) return false;
  }
  return program.nodes.size() <= kMaxNodes;
}

inline bool IsSmall(const ir::Procedure& procedure) {
  bool is_small = true;
  for (const ir::Variable& x : procedure.variables) is_small &= IsSmall(x.type);
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    is_small &= IsSmall(compute.program);
  });
  return is_small;
}

// A loop may never end.
inline absl::StatusOr<std::vector<ir::Tensor>> RunBriefly(
    const ir::Procedure& procedure, const std::vector<ir::Tensor>& inputs) {
  if (!IsSmall(procedure)) return absl::CancelledError("too large");
  int64_t turns = 0;
  return ir::Interpret(procedure, inputs, [&] {
    return ++turns > kMaxSteps ? absl::CancelledError("too long")
                               : absl::OkStatus();
  });
}

// Floats count up, and the other inputs are 0 and 1 by turns.
inline absl::StatusOr<std::vector<ir::Tensor>> RunOnCounts(
    const ir::Procedure& procedure) {
  std::vector<ir::Tensor> inputs;
  while (std::ssize(inputs) < procedure.num_parameters) {
    const ir::Type& type = procedure.variables[inputs.size()].type;
    ir::Tensor& input = inputs.emplace_back(*ir::Tensor::Allocate(type));
    for (int64_t i = 0; i < input.size(); ++i) {
      input.Set(i, IsFloat(type.dtype) ? i + inputs.size() : i % 2);
    }
  }
  return RunBriefly(procedure, inputs);
}

inline absl::StatusOr<std::vector<ir::Tensor>> RunOnCounts(
    const ir::Program& program) {
  return RunOnCounts(ir::Procedure::Of(program));
}

}  // namespace yolk

#endif  // YOLK_TESTS_FUZZ_SMALL_H_
