// The derivatives of random programs.

#ifndef YOLK_TESTS_DERIVATIVE_CAMPAIGN_H_
#define YOLK_TESTS_DERIVATIVE_CAMPAIGN_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace yolk::differential {

// Counts programs. One agrees if finite differences confirm some element of its
// derivative that is not zero, and contradict none.
struct DerivativeTally {
  int64_t drawn = 0;
  int64_t first_agrees = 0;
  int64_t second_agrees = 0;
  int64_t compiled = 0;
};

// Compares the first and second derivatives of the program of that seed with
// finite differences, unless it is large or fails. If it `compiles`, the
// gradient also goes through a differential trial. The error has the program.
absl::Status TryDerivatives(uint64_t seed, bool compiles,
                            DerivativeTally& tally);

std::string ToString(const DerivativeTally& tally);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DERIVATIVE_CAMPAIGN_H_
