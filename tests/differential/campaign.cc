#include "tests/differential/campaign.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/differential/child.h"
#include "tests/differential/shrink.h"

namespace yolk::differential {

std::string ToString(const Failure& failure) {
  return absl::StrCat("Seed ", failure.seed, " fails:\n",
                      ToString(failure.shrunk), failure.message);
}

std::optional<Failure> FindFailure(uint64_t begin, uint64_t end, Tally& tally,
                                   Fault fault) {
  const auto trial_of = [&](uint64_t seed) {
    Trial trial = Trial::FromSeed(seed);
    trial.fault = fault;
    return trial;
  };
  const auto batch = RunSeeds(begin, end, tally, trial_of);
  if (!batch.failed()) return std::nullopt;

  const auto fails = [](const Trial& trial) {
    return RunAlone<Tally>(trial, /*quiet=*/true).failed();
  };
  Trial trial = trial_of(batch.seed);
  if (batch.hung) return Failure{batch.seed, std::move(trial), batch.message};
  if (!fails(trial)) {
    return Failure{
        batch.seed, std::move(trial),
        absl::StrCat("only after the seeds from ", begin, ": ", batch.message)};
  }
  trial = Shrink(std::move(trial), fails);
  std::string message = RunAlone<Tally>(trial, /*quiet=*/false).message;
  return Failure{batch.seed, std::move(trial), std::move(message)};
}

}  // namespace yolk::differential
