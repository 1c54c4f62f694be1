#include "tests/differential/calls.h"

#include <cstring>
#include <deque>

#include "support/status_macros.h"
#include "tests/backend/guarded_buffer.h"
#include "tests/backend/harness.h"

namespace yolk::differential {

using backend_testing::GuardedBuffer;

plan::Target RandomTarget(Random& random) {
  using enum plan::Library;
  plan::Target target = {.threads = random.Pick({1, 1, 1, 1, 1, 2, 2, 3}),
                         .library = random.Pick({kNone, kBlas, kBlas, kDnnl})};
  const std::vector<plan::Cpu> cpus = backend_testing::RunnableCpus();
  target.cpu = cpus[random.Pick<size_t>({0, 0, 1, 1, 2}) % cpus.size()];
  // These bring the paths for large tensors within the interpreter's reach.
  if (random.Chance(0.4)) {
    target.cpu.l1_bytes = random.Pick({1, 2, 4}) << 10;
    target.cpu.l2_bytes = 8 * target.cpu.l1_bytes;
  }
  if (random.Chance(0.4)) target.cpu.l3_bytes = random.Pick({1, 1, 64}) << 10;
  if (random.Chance(0.6)) target.cpu.dispatch_cycles = 1;
  return target;
}

absl::StatusOr<std::vector<ir::Tensor>> CallGuarded(
    Callable call, absl::Span<const ir::Tensor> arguments,
    absl::Span<const ir::Type> types, bool guard_the_ends) {
  std::deque<GuardedBuffer> buffers;
  std::vector<const void*> inputs;
  for (const ir::Tensor& input : arguments) {
    buffers.emplace_back(input.bytes().size(), guard_the_ends);
    std::memcpy(buffers.back().data(), input.data(), input.bytes().size());
    buffers.back().MakeReadOnly();
    inputs.push_back(buffers.back().data());
  }
  std::vector<void*> outputs;
  for (const ir::Type& type : types) {
    buffers.emplace_back(type.bytes(), guard_the_ends);
    outputs.push_back(buffers.back().data());
  }

  std::vector<ir::Tensor> calls[2];
  for (std::vector<ir::Tensor>& results : calls) {
    YOLK_RETURN_IF_ERROR(call(inputs.data(), outputs.data()));
    for (size_t i = 0; i < outputs.size(); ++i) {
      results.push_back(*ir::Tensor::Allocate(types[i]));
      std::memcpy(results.back().data(), outputs[i], types[i].bytes());
    }
  }
  for (const GuardedBuffer& buffer : buffers) {
    if (!buffer.MarginIsIntact()) {
      return absl::InternalError("a write landed beside a result");
    }
  }
  if (calls[0] != calls[1]) {
    return absl::InternalError("a second call gave other results");
  }
  return calls[0];
}

}  // namespace yolk::differential
