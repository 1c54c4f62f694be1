// Holds checked arithmetic to its promise: see docs/floating-point.md.

#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROMISE_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROMISE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "optimizer/options.h"

namespace yolk::differential {

// What trials of the promise have covered.
struct PromiseTally {
  int64_t programs = 0;
  int64_t guarded = 0;
  int64_t judged = 0;  // Results to which the promise applied.
  // Calls of guarded programs, and how many of them fell back.
  int64_t awkward_calls = 0;
  int64_t awkward_fallbacks = 0;
  int64_t ordinary_calls = 0;  // Those whose results are all judged.
  int64_t ordinary_fallbacks = 0;
};

// Tries the program that `seed` names on several sets of data. The error says
// how the promise was broken.
absl::Status TryPromise(uint64_t seed, optimizer::Math math,
                        PromiseTally& tally);

std::string ToString(const PromiseTally& tally);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROMISE_H_
