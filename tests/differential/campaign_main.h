#ifndef YOLK_TESTS_DIFFERENTIAL_CAMPAIGN_MAIN_H_
#define YOLK_TESTS_DIFFERENTIAL_CAMPAIGN_MAIN_H_

#include <cstdint>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace yolk::differential {

// The `main` of a long run: `NAME SEED` prints a trial, and `NAME SEED COUNT`
// runs so many. FindFailure and ToString are those of the namespace of `Tally`.
template <typename Trial, typename Tally>
int RunCampaign(int argc, char** argv) {
  constexpr int kMaxFailures = 10;
  uint64_t seed = 0;
  uint64_t count = 0;
  if (argc == 2 && absl::SimpleAtoi(argv[1], &seed)) {
    absl::PrintF("%s", ToString(Trial::FromSeed(seed)));
    return 0;
  }
  if (argc != 3 || !absl::SimpleAtoi(argv[1], &seed) ||
      !absl::SimpleAtoi(argv[2], &count)) {
    absl::FPrintF(stderr, "usage: %s SEED [COUNT]\n", argv[0]);
    return 2;
  }
  const uint64_t end = seed + count;
  Tally tally;
  int failures = 0;
  while (failures < kMaxFailures) {
    const auto failure = FindFailure(seed, end, tally);
    if (!failure) break;
    absl::PrintF("%s\n", ToString(*failure));
    std::fflush(stdout);
    ++failures;
    seed = failure->seed + 1;
  }
  absl::PrintF("%s%d failed\n", ToString(tally), failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_CAMPAIGN_MAIN_H_
