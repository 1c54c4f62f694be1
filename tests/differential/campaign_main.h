#ifndef YOLK_TESTS_DIFFERENTIAL_CAMPAIGN_MAIN_H_
#define YOLK_TESTS_DIFFERENTIAL_CAMPAIGN_MAIN_H_

#include <cstdint>
#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"

namespace yolk::differential {

// Takes `flag` off the front of the arguments, and says if it was there.
inline bool TakeFlag(absl::string_view flag, int& argc, char**& argv) {
  if (argc < 2 || argv[1] != flag) return false;
  argv[1] = argv[0];
  ++argv;
  --argc;
  return true;
}

// The `main` of a long run: `NAME SEED` prints a trial, and `NAME SEED COUNT`
// runs so many. `draw(seed)` gives a trial, and `find_failure(begin, end,
// tally)` the first that fails, if any.
template <typename Tally>
int RunCampaign(int argc, char** argv, auto draw, auto find_failure) {
  constexpr int kMaxFailures = 10;
  uint64_t seed = 0;
  uint64_t count = 0;
  if (argc == 2 && absl::SimpleAtoi(argv[1], &seed)) {
    absl::PrintF("%s", ToString(draw(seed)));
    return 0;
  }
  if (argc != 3 || !absl::SimpleAtoi(argv[1], &seed) ||
      !absl::SimpleAtoi(argv[2], &count)) {
    absl::FPrintF(stderr, "usage: %s [--KIND] SEED [COUNT]\n", argv[0]);
    return 2;
  }
  const uint64_t end = seed + count;
  Tally tally;
  int failures = 0;
  while (failures < kMaxFailures) {
    const auto failure = find_failure(seed, end, tally);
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
