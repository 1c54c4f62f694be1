// Timing one program under several optimizers.

#ifndef YOLK_CLI_BENCH_H_
#define YOLK_CLI_BENCH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/compile.h"
#include "ir/tensor.h"

namespace yolk::cli {

struct Measurement {
  optimizer::Strategy strategy;
  driver::Report report;
  double run_seconds = 0;
  int64_t fallbacks = 0;  // Among the calls that were timed.
};

// Under the optimizer in `options`, or with `compare` under each. No cache is
// used. `compile` compiles the program with the options that it is given.
absl::StatusOr<std::vector<Measurement>> Measure(
    absl::FunctionRef<absl::StatusOr<driver::Compiled>(const driver::Options&)>
        compile,
    driver::Options options, bool compare, absl::Span<const ir::Tensor> inputs);

std::string ToTable(absl::Span<const Measurement> measurements);
std::string ToJson(absl::Span<const Measurement> measurements);

}  // namespace yolk::cli

#endif  // YOLK_CLI_BENCH_H_
