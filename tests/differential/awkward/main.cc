// campaign FIRST COUNT [fast]: tries the promise on the programs of COUNT
// seeds, and prints each breach. `fast` shows what happens with no guards.

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "optimizer/options.h"
#include "tests/differential/awkward/promise.h"

int main(int argc, char** argv) {
  using yolk::optimizer::Math;
  uint64_t first = 0;
  uint64_t count = 0;
  const bool fast = argc == 4 && absl::string_view(argv[3]) == "fast";
  if (argc != (fast ? 4 : 3) || !absl::SimpleAtoi(argv[1], &first) ||
      !absl::SimpleAtoi(argv[2], &count)) {
    std::cerr << "usage: campaign FIRST COUNT [fast]\n";
    return 2;
  }
  yolk::differential::PromiseTally tally;
  int64_t failures = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const absl::Status status =
        TryPromise(seed, fast ? Math::kFast : Math::kChecked, tally);
    if (status.ok()) continue;
    ++failures;
    std::cout << "seed " << seed << ": " << status.message() << '\n'
              << std::flush;
  }
  std::cout << ToString(tally) << failures << " programs failed.\n";
  return failures == 0 ? 0 : 1;
}
