// The long run. docs/testing.md describes it.

#include <cstdint>

#include "tests/differential/campaign.h"
#include "tests/differential/campaign_main.h"
#include "tests/differential/sized_trial.h"

namespace yolk::differential {
namespace {

int Main(int argc, char** argv) {
  if (TakeFlag("--sizes", argc, argv)) {
    return RunCampaign<SizedTally>(
        argc, argv, SizedTrial::FromSeed,
        [](uint64_t begin, uint64_t end, SizedTally& tally) {
          return FindFailure(begin, end, tally);
        });
  }
  return RunCampaign<Tally>(argc, argv, Trial::FromSeed,
                            [](uint64_t begin, uint64_t end, Tally& tally) {
                              return FindFailure(begin, end, tally);
                            });
}

}  // namespace
}  // namespace yolk::differential

int main(int argc, char** argv) { return yolk::differential::Main(argc, argv); }
