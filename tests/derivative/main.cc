// Tries random programs until COUNT of them agree with finite differences.

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "tests/derivative/campaign.h"

int main(int argc, char** argv) {
  constexpr int kMostFailures = 10;
  constexpr int kCompiledOneIn = 50;
  int64_t count = 0;
  uint64_t seed = 0;
  if (argc < 2 || argc > 3 || !absl::SimpleAtoi(argv[1], &count) ||
      (argc == 3 && !absl::SimpleAtoi(argv[2], &seed))) {
    std::cerr << "usage: campaign COUNT [FIRST_SEED]\n";
    return 2;
  }
  yolk::differential::DerivativeTally tally;
  int failures = 0;
  for (; tally.first_agrees < count && failures < kMostFailures; ++seed) {
    const absl::Status status =
        TryDerivatives(seed, seed % kCompiledOneIn == 0, tally);
    if (status.ok()) continue;
    std::cout << status.message() << '\n' << std::flush;
    ++failures;
  }
  std::cout << ToString(tally) << "; " << failures << " failed\n";
  return failures == 0 ? 0 : 1;
}
