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
#include "ir/sizes.h"

namespace yolk {

inline constexpr int64_t kMaxSteps = 256;
inline constexpr size_t kMaxNodes = 2000;
inline constexpr int64_t kSize = 3;  // Of each size that is a parameter.

// An empty tensor counts by its other extents, since loops still run over them.
// One whose size the call computes may be of any size.
inline bool IsSmall(const ir::Type& type, const ir::Sizes& sizes) {
  const ir::Shape shape = ir::WithSizes(type.shape, sizes);
  if (!shape.is_constant() || !ir::CheckShape(shape).ok()) return false;
  int64_t steps = 1;
  for (const int64_t extent : shape.constants())
    steps *= extent == 0 ? 1 : extent;
  return steps <= kMaxSteps;
}

inline ir::Sizes SizesOf(const ir::Procedure& procedure) {
  ir::Sizes sizes;
  for (const auto& [symbol, variable] : procedure.sizes) {
    if (variable < procedure.num_parameters) sizes[symbol] = kSize;
  }
  return sizes;
}

inline bool IsSmall(const ir::Program& program, const ir::Sizes& sizes = {}) {
  for (const ir::Parameter& parameter : program.parameters) {
    if (!IsSmall(parameter.type, sizes)) return false;
  }
  for (const ir::Node& node : program.nodes) {
    if (!IsSmall(node.type, sizes)) return false;
  }
  return program.nodes.size() <= kMaxNodes;
}

inline bool IsSmall(const ir::Procedure& procedure) {
  const ir::Sizes sizes = SizesOf(procedure);
  bool is_small = true;
  for (const ir::Variable& x : procedure.variables)
    is_small &= IsSmall(x.type, sizes);
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    is_small &= IsSmall(compute.program, sizes);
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
  const ir::Sizes sizes = SizesOf(procedure);
  std::vector<ir::Tensor> inputs;
  while (std::ssize(inputs) < procedure.num_parameters) {
    const ir::Type type =
        ir::WithSizes(procedure.variables[inputs.size()].type, sizes);
    ir::Tensor& input = inputs.emplace_back(*ir::Tensor::Allocate(type));
    for (int64_t i = 0; i < input.size(); ++i) {
      input.Set(i, IsFloat(type.dtype) ? i + inputs.size() : i % 2);
    }
  }
  for (const auto& [symbol, variable] : procedure.sizes) {
    if (sizes.contains(symbol)) inputs[variable].SetInteger(0, kSize);
  }
  return RunBriefly(procedure, inputs);
}

inline absl::StatusOr<std::vector<ir::Tensor>> RunOnCounts(
    const ir::Program& program) {
  return RunOnCounts(ir::Procedure::Of(program));
}

}  // namespace yolk

#endif  // YOLK_TESTS_FUZZ_SMALL_H_
