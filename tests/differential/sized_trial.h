// One program with run-time sizes, compiled once and called at several sizes.
// Each call is compared with the interpreter's answer for the same text,
// lowered for that call's shapes alone.

#ifndef YOLK_TESTS_DIFFERENTIAL_SIZED_TRIAL_H_
#define YOLK_TESTS_DIFFERENTIAL_SIZED_TRIAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "driver/compile.h"
#include "ir/extent.h"
#include "tests/differential/routes.h"
#include "tests/differential/script.h"
#include "tests/differential/trial.h"

namespace yolk::differential {

struct SizedTrial {
  // The same on every run.
  static SizedTrial FromSeed(uint64_t seed);

  Script script;
  ir::Sizes typical;  // What it is compiled for.
  int64_t least = 0;  // Of every size, as the compiler is told.
  std::vector<ir::Sizes> calls;
  uint64_t seed_of_inputs = 0;
  bool has_special_inputs = false;
  driver::Options options;
  Route route = Route::kJit;
  bool guard_the_ends = true;
  ProcedureFault fault = nullptr;
};

// What trials have covered.
struct SizedTally {
  int64_t programs = 0;
  int64_t built = 0;
  int64_t calls = 0;
  int64_t with_a_zero = 0;
  int64_t with_a_one = 0;
  int64_t refused = 0;  // By the reference, as for the maximum of nothing.
  Tally outputs;
};

// The error says what was wrong. A worse bug ends the process.
absl::Status Run(const SizedTrial& trial, SizedTally& tally);

struct SizedFailure {
  uint64_t seed;
  SizedTrial shrunk;    // Unless it hangs.
  std::string message;  // Of the shrunk trial.
};

// Runs the trials of the seeds in [begin, end) up to the first that fails, in
// child processes. The caller must have no other threads.
std::optional<SizedFailure> FindFailure(uint64_t begin, uint64_t end,
                                        SizedTally& tally,
                                        ProcedureFault fault = nullptr);

std::string ToString(const SizedTrial& trial);
std::string ToString(const SizedFailure& failure);
std::string ToString(const SizedTally& tally);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_SIZED_TRIAL_H_
