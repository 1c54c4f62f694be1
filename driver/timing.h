#ifndef YOLK_DRIVER_TIMING_H_
#define YOLK_DRIVER_TIMING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/executable.h"
#include "ir/tensor.h"

namespace yolk::driver {

// Floats are uniform in [0.5, 1.5), and anything else is 0 or 1. Internal.
absl::StatusOr<ir::Tensor> RandomTensor(const ir::Type& type, int seed);

// The least wall time, in seconds, of one whole call of each executable on
// warm buffers. There is at least one, and all have one signature. They share
// buffers and take turns, so that a busy moment on the machine does not single
// one out.
absl::StatusOr<std::vector<double>> TimeCalls(
    absl::Span<const Executable> executables,
    absl::Span<const ir::Tensor> inputs);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_TIMING_H_
