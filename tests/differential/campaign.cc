#include "tests/differential/campaign.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/differential/child.h"
#include "tests/differential/shrink.h"

namespace yolk::differential {
namespace {

using Report = ChildReport<Tally>;

void RunTimed(const Trial& trial, Report& report) {
  StartTrialTimer();
  report.Fail(Run(trial, report.tally).message());
}

Report RunAlone(const Trial& trial, bool quiet) {
  return InChild(Report{}, [&](Report& report) {
    if (quiet) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    RunTimed(trial, report);
  });
}

}  // namespace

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
  const Report batch = InChild(Report{tally}, [&](Report& report) {
    for (uint64_t seed = begin; seed < end && !report.failed(); ++seed) {
      report.seed = seed;
      RunTimed(trial_of(seed), report);
    }
  });
  tally = batch.tally;
  if (!batch.failed()) return std::nullopt;

  const auto fails = [](const Trial& trial) {
    return RunAlone(trial, /*quiet=*/true).failed();
  };
  Trial trial = trial_of(batch.seed);
  if (batch.hung) return Failure{batch.seed, std::move(trial), batch.message};
  if (!fails(trial)) {
    return Failure{
        batch.seed, std::move(trial),
        absl::StrCat("only after the seeds from ", begin, ": ", batch.message)};
  }
  trial = Shrink(std::move(trial), fails);
  std::string message = RunAlone(trial, /*quiet=*/false).message;
  return Failure{batch.seed, std::move(trial), std::move(message)};
}

}  // namespace yolk::differential
