// Running the programs that a fuzzer finds, if that is quick.

#ifndef YOLK_TESTS_FUZZ_SMALL_H_
#define YOLK_TESTS_FUZZ_SMALL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/interpreter.h"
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

// Floats count up, and the other inputs are 0 and 1 by turns.
inline absl::StatusOr<std::vector<ir::Tensor>> RunOnCounts(
    const ir::Program& program) {
  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : program.parameters) {
    ir::Tensor& input =
        inputs.emplace_back(*ir::Tensor::Allocate(parameter.type));
    for (int64_t i = 0; i < input.size(); ++i) {
      input.Set(i, IsFloat(parameter.type.dtype) ? i + inputs.size() : i % 2);
    }
  }
  return ir::Interpret(program, inputs);
}

}  // namespace yolk

#endif  // YOLK_TESTS_FUZZ_SMALL_H_
