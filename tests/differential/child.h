// Runs trials where a crash or a hang is one more failure.

#ifndef YOLK_TESTS_DIFFERENTIAL_CHILD_H_
#define YOLK_TESTS_DIFFERENTIAL_CHILD_H_

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "support/check.h"

namespace yolk::differential {

inline constexpr int kSecondsForATrial = 60;

// Ends this process if the trial that starts now hangs. A campaign at a low
// priority may get a hundredth of a core, so the clock on the wall has far
// longer.
inline void StartTrialTimer() {
  const itimerval computing = {.it_value = {.tv_sec = kSecondsForATrial}};
  setitimer(ITIMER_PROF, &computing, nullptr);
  alarm(10 * kSecondsForATrial);
}

// What a child tells its parent, even if it dies.
template <typename Tally>
struct ChildReport {
  bool failed() const { return message[0] != '\0'; }
  void Fail(absl::string_view text) { text.copy(message, sizeof message - 1); }

  Tally tally;
  uint64_t seed = 0;  // The latest.
  char message[8192] = {};
  bool hung = false;
};

// Calls `work` with a copy of `start` in a child process, and gives what it
// made of that. The caller must have no other threads.
template <typename Report, typename Work>
Report InChild(const Report& start, Work work) {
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

  if (WIFSIGNALED(status) &&
      (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM)) {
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

// Runs the trials of the seeds in [begin, end) up to the first that fails, in a
// child process. `Run` is that of the trial's namespace.
template <typename Tally>
ChildReport<Tally> RunSeeds(uint64_t begin, uint64_t end, Tally& tally,
                            const auto& trial_of) {
  const auto batch = InChild(ChildReport<Tally>{tally}, [&](auto& report) {
    for (uint64_t seed = begin; seed < end && !report.failed(); ++seed) {
      report.seed = seed;
      StartTrialTimer();
      report.Fail(Run(trial_of(seed), report.tally).message());
    }
  });
  tally = batch.tally;
  return batch;
}

// The same for one trial. If `quiet`, a crash says nothing on standard error.
template <typename Tally>
ChildReport<Tally> RunAlone(const auto& trial, bool quiet) {
  return InChild(ChildReport<Tally>{}, [&](auto& report) {
    if (quiet) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    StartTrialTimer();
    report.Fail(Run(trial, report.tally).message());
  });
}

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_CHILD_H_
