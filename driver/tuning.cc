#include "driver/tuning.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "driver/timing.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

// A smaller gain may be noise.
constexpr double kLeastGain = 1.03;
// A variation that is predicted to be this much slower is not timed.
constexpr double kMostPredictedLoss = 3;

// Each stands for one way in which the cost model may be wrong about this
// machine, and leads to the plan that would then be best.
std::vector<optimizer::Options> Variations(optimizer::Options options) {
  options.trace = nullptr;
  std::vector<optimizer::Options> all = {options};
  const auto vary = [&]() -> auto& { return all.emplace_back(options); };
  const plan::Target& target = options.target;
  if (options.strategy != optimizer::Strategy::kNone) {
    vary().strategy = optimizer::Strategy::kNone;
    for (const double factor : {0.4, 2.5}) {
      plan::Cpu& cpu = vary().target.cpu;
      cpu.l3_bytes_per_cycle *= factor;
      cpu.memory_bytes_per_cycle *= factor;
    }
  }
  vary().target.cpu.l2_bytes /= 2;
  vary().target.cpu.l3_bytes /= 4;
  vary().target.cpu.streams_stores = !target.cpu.streams_stores;
  if (target.cpu.vector_bytes == 64) {
    plan::Cpu& cpu = vary().target.cpu;
    cpu.vector_bytes = 32;
    cpu.multiply_adds_per_cycle = 2;
  }
  if (target.cpu.vector_bytes < 64 && target.library == plan::Library::kBlas) {
    vary().target.library = plan::Library::kNone;
  }
  if (target.threads > 1) {
    vary().target.threads = 1;
    vary().target.cpu.dispatch_cycles /= 4;
  }
  return all;
}

}  // namespace

absl::StatusOr<optimizer::Options> Tune(const ir::Program& program,
                                        const optimizer::Options& options) {
  if (options.target.cpu.name != plan::Cpu::Host().name) {
    return absl::InvalidArgumentError(
        "tuning times this machine, so it cannot be for another CPU");
  }
  std::vector<optimizer::Options> tried;
  std::vector<Executable> executables;
  double first_prediction = 0;
  for (optimizer::Options& variation : Variations(options)) {
    absl::StatusOr<Compiled> compiled =
        Compile(program, {.optimizer = variation, .cache = false});
    if (!compiled.ok()) {
      // A variation may fail, as for lack of memory, but not the first.
      if (tried.empty() || absl::IsCancelled(compiled.status())) {
        return compiled.status();
      }
      continue;
    }
    const double predicted = compiled->report.predicted_seconds;
    if (tried.empty()) first_prediction = predicted;
    if (predicted > kMostPredictedLoss * first_prediction) continue;
    tried.push_back(std::move(variation));
    executables.push_back(std::move(compiled->executable));
  }

  std::vector<ir::Tensor> inputs;
  for (const ir::Parameter& parameter : program.parameters) {
    YOLK_ASSIGN_OR_RETURN(ir::Tensor input,
                          RandomTensor(parameter.type, inputs.size()));
    inputs.push_back(std::move(input));
  }
  absl::StatusOr<std::vector<double>> seconds = TimeCalls(executables, inputs);
  if (!seconds.ok()) return options;
  seconds->front() /= kLeastGain;
  optimizer::Options best =
      tried[std::ranges::min_element(*seconds) - seconds->begin()];
  best.trace = options.trace;
  return best;
}

}  // namespace yolk::driver
