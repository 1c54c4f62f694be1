#include "tests/differential/campaign.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <new>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "support/check.h"
#include "tests/differential/shrink.h"

namespace yolk::differential {
namespace {

constexpr int kSecondsForATrial = 60;

// What a child tells its parent, even if it dies.
struct Report {
  bool failed() const { return message[0] != '\0'; }
  void Fail(absl::string_view text) { text.copy(message, sizeof message - 1); }

  Tally tally;
  uint64_t seed = 0;  // The latest.
  char message[8192] = {};
  bool hung = false;
};

Report InChild(const Report& start, absl::FunctionRef<void(Report&)> work) {
  void* memory = mmap(nullptr, sizeof(Report), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  YOLK_CHECK(memory != MAP_FAILED);
  Report& shared = *new (memory) Report(start);
  const pid_t child = fork();
  YOLK_CHECK(child >= 0);
  if (child == 0) {
    const rlimit no_core = {};
    setrlimit(RLIMIT_CORE, &no_core);
    work(shared);
    _exit(0);
  }
  int status = 0;
  YOLK_CHECK(waitpid(child, &status, 0) == child);
  Report report = shared;
  munmap(memory, sizeof(Report));

  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    report.hung = true;
    report.Fail(absl::StrCat("no answer in ", kSecondsForATrial, " s\n"));
  } else if (WIFSIGNALED(status)) {
    report.Fail(
        absl::StrCat("ended by a signal: ", strsignal(WTERMSIG(status)), "\n"));
  } else if (status != 0) {
    report.Fail(absl::StrCat("exited with status ", WEXITSTATUS(status), "\n"));
  }
  return report;
}

void RunTimed(const Trial& trial, Report& report) {
  alarm(kSecondsForATrial);
  report.Fail(Run(trial, report.tally).message());
  alarm(0);
}

Report RunAlone(const Trial& trial, bool quiet) {
  return InChild({}, [&](Report& report) {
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
  const Report batch = InChild({tally}, [&](Report& report) {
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
