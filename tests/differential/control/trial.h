// One program with control flow: lowered, interpreted, printed and compiled,
// and each time compared with its direct evaluation.

#ifndef YOLK_TESTS_DIFFERENTIAL_CONTROL_TRIAL_H_
#define YOLK_TESTS_DIFFERENTIAL_CONTROL_TRIAL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "driver/compile.h"
#include "tests/differential/control/generator.h"
#include "tests/differential/routes.h"

namespace yolk::differential::control {

struct Trial {
  // The same on every run.
  static Trial FromSeed(Generator generate, uint64_t seed);

  Example example;
  // It is interpreted both with the default `unroll` and with 0, and compiled
  // with the one in here. If `symbolic`, the first call's sizes are the typical
  // ones.
  driver::Options options;
  Route route = Route::kJit;
  bool guard_the_ends = true;
  ProcedureFault fault = nullptr;
};

// What trials have covered.
struct Tally {
  int64_t programs = 0;
  int64_t compiled_with_control = 0;
  int64_t with_fewer_loops = 0;  // Once they are optimized.
  int64_t built = 0;
  int64_t calls = 0;    // The counts below are of these.
  int64_t failing = 0;  // As they should.
  int64_t turns = 0;
  int64_t with_empty_loops = 0;
  int64_t with_jumps = 0;
};

// The error says what was wrong. A worse bug ends the process.
absl::Status Run(const Trial& trial, Tally& tally);

struct Failure {
  uint64_t seed;
  Trial trial;
  std::string message;
};

// Runs the trials of the seeds in [begin, end) up to the first that fails, in a
// child process. The caller must have no other threads.
std::optional<Failure> FindFailure(Generator generate, uint64_t begin,
                                   uint64_t end, Tally& tally,
                                   ProcedureFault fault = nullptr);

// The options, any small inputs and the program.
std::string ToString(const Trial& trial);
std::string ToString(const Failure& failure);
std::string ToString(const Tally& tally);

}  // namespace yolk::differential::control

#endif  // YOLK_TESTS_DIFFERENTIAL_CONTROL_TRIAL_H_
