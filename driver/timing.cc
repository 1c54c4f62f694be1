#include "driver/timing.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <random>

#include "driver/buffers.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::driver {
namespace {

constexpr int kTurns = 4;
constexpr double kSecondsPerTurn = 0.03;
// Reading the clock takes tens of nanoseconds, so quick calls go in batches.
constexpr double kLeastBatchSeconds = 20e-6;
// Once an executable has had this long, more turns would tell little more.
constexpr double kEnoughSeconds = 2;

struct Timing {
  double least = std::numeric_limits<double>::infinity();  // Of one call.
  double spent = 0;
};

absl::Status TakeTurn(const Executable& executable, Buffers& buffers,
                      Timing& timing) {
  const Stopwatch turn;
  for (int64_t calls = 1; turn.seconds() < kSecondsPerTurn;) {
    const Stopwatch batch;
    for (int64_t i = 0; i < calls; ++i) {
      YOLK_RETURN_IF_ERROR(
          executable.Call(buffers.inputs(), buffers.NextOutputs()));
    }
    const double seconds = batch.seconds();
    if (seconds < kLeastBatchSeconds) {
      calls *= 2;
    } else {
      timing.least = std::min(timing.least, seconds / calls);
    }
  }
  timing.spent += turn.seconds();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ir::Tensor> RandomTensor(const ir::Type& type, int seed) {
  YOLK_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate(type));
  std::mt19937_64 random(seed);
  if (!IsFloat(type.dtype)) {
    // Integers may be indices, and 0 and 1 fit any axis of two or more.
    for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
      tensor.SetInteger(i, static_cast<int64_t>(random() >> 63));
    }
    return tensor;
  }
  // No more bits than the type has, so that nothing rounds up to 1.5.
  const int bits = type.dtype == ir::DType::kF32 ? 23 : 52;
  const double step = 1.0 / static_cast<double>(int64_t{1} << bits);
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    const auto steps = static_cast<int64_t>(random() >> (64 - bits));
    tensor.Set(i, 0.5 + step * static_cast<double>(steps));
  }
  return tensor;
}

absl::StatusOr<std::vector<double>> TimeCalls(
    absl::Span<const Executable> executables,
    absl::Span<const ir::Tensor> inputs) {
  YOLK_ASSIGN_OR_RETURN(Buffers buffers,
                        Buffers::For(executables.front().signature(), inputs));
  // The first call maps the pages of the outputs and the temporaries.
  for (const Executable& executable : executables) {
    YOLK_RETURN_IF_ERROR(
        executable.Call(buffers.inputs(), buffers.NextOutputs()));
  }

  std::vector<Timing> timings(executables.size());
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t i = 0; i < executables.size(); ++i) {
      if (timings[i].spent > kEnoughSeconds) continue;
      YOLK_RETURN_IF_ERROR(TakeTurn(executables[i], buffers, timings[i]));
    }
  }
  std::vector<double> seconds(timings.size());
  std::ranges::transform(timings, seconds.begin(), &Timing::least);
  return seconds;
}

}  // namespace yolk::driver
