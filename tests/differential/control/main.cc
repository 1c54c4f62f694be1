// The long run. docs/testing.md describes it.

#include <cstdint>

#include "tests/differential/campaign_main.h"
#include "tests/differential/control/trial.h"

namespace yolk::differential::control {
namespace {

int Main(int argc, char** argv) {
  const Generator generate = TakeFlag("--sizes", argc, argv)
                                 ? RandomSizedExample
                             : TakeFlag("--nests", argc, argv) ? RandomNest
                                                               : RandomExample;
  return RunCampaign<Tally>(
      argc, argv,
      [=](uint64_t seed) { return Trial::FromSeed(generate, seed); },
      [=](uint64_t begin, uint64_t end, Tally& tally) {
        return FindFailure(generate, begin, end, tally);
      });
}

}  // namespace
}  // namespace yolk::differential::control

int main(int argc, char** argv) {
  return yolk::differential::control::Main(argc, argv);
}
