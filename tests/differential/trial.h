// One program, optimized, compiled and compared with the interpreter.

#ifndef YOLK_TESTS_DIFFERENTIAL_TRIAL_H_
#define YOLK_TESTS_DIFFERENTIAL_TRIAL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backend/plan/plan.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "optimizer/options.h"
#include "tests/differential/oracle.h"

namespace yolk::differential {

// How an optimized program comes to run.
enum class Route : uint8_t {
  kJit,
  kPrinted,  // As Toy text, which is read again and compiled.
  kBuilt,    // As a shared library.
};

// A bug planted on purpose, to show that it is caught.
struct Fault {
  void (*in_program)(ir::Program&) = nullptr;  // After optimizing.
  void (*in_plan)(plan::Plan&) = nullptr;
};

struct Trial {
  // The same on every run.
  static Trial FromSeed(uint64_t seed);

  ir::Program program;
  std::vector<ir::Tensor> inputs;
  // The result of each is interpreted, and that of the last compiled too.
  std::vector<optimizer::Strategy> strategies;
  optimizer::Options options;  // But for the strategy.
  Route route = Route::kJit;
  bool guard_the_ends = true;  // Of the buffers, or else their starts.
  Fault fault;
};

// What trials have covered.
struct Tally {
  int64_t programs = 0;
  int64_t rewritten = 0;
  int64_t built = 0;
  int64_t with_library_calls = 0;
  int64_t with_several_tasks = 0;
  int64_t with_packed_tiles = 0;
  // Results, by how closely the contract fixes most of their elements.
  int64_t exact = 0;
  int64_t bounded = 0;
  int64_t open = 0;
};

void CountOutput(const Expected& expected, Tally& tally);

// The error says what was wrong with the first element that is.
absl::Status Compare(const absl::StatusOr<std::vector<ir::Tensor>>& results,
                     const std::vector<Expected>& expected);

// The error says what was wrong. A worse bug ends the process.
absl::Status Run(const Trial& trial, Tally& tally);

// The options, the program and any small inputs.
std::string ToString(const Trial& trial);
std::string ToString(const Tally& tally);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_TRIAL_H_
