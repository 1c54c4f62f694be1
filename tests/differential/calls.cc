#include "tests/differential/calls.h"

#include <cstring>
#include <deque>
#include <iterator>
#include <map>
#include <utility>

#include "driver/buffers.h"
#include "ir/sizes.h"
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
    Callable call, const driver::Signature& signature,
    absl::Span<const ir::Tensor> arguments, bool guard_the_ends) {
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> all,
                        signature.WithHidden(arguments));
  std::deque<GuardedBuffer> buffers;
  std::vector<const void*> inputs;
  for (const ir::Tensor& input : all) {
    buffers.emplace_back(input.bytes().size(), guard_the_ends);
    std::memcpy(buffers.back().data(), input.data(), input.bytes().size());
    buffers.back().MakeReadOnly();
    inputs.push_back(buffers.back().data());
  }
  YOLK_ASSIGN_OR_RETURN(const ir::Sizes sizes,
                        signature.SizesOf(inputs.data()));
  std::vector<ir::Type> types;
  std::map<int, driver::LateOutput> late;
  std::vector<void*> outputs;
  for (int i = 0; i < std::ssize(signature.outputs); ++i) {
    types.push_back(ir::WithSizes(signature.outputs[i], sizes));
    outputs.push_back(
        signature.IsLate(i)
            ? late.emplace(i, types[i]).first->second.buffer()
            : buffers.emplace_back(types[i].bytes(), guard_the_ends).data());
  }

  std::vector<ir::Tensor> calls[2];
  for (std::vector<ir::Tensor>& results : calls) {
    YOLK_RETURN_IF_ERROR(call(inputs.data(), outputs.data()));
    for (int i = 0; i < std::ssize(outputs); ++i) {
      if (late.contains(i)) {
        YOLK_ASSIGN_OR_RETURN(ir::Tensor result, late.at(i).ToTensor());
        late.at(i).Release();
        results.push_back(std::move(result));
        continue;
      }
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
