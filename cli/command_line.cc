#include "cli/command_line.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace yolk::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

// As opposed to a terminal or /dev/null.
bool InputIsRedirected() {
  struct stat status;
  return fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

int Main(const std::vector<std::string>& words, Console& console) {
  // toyc with no arguments reads a program; a person gets the commands.
  if (words.empty() && !InputIsRedirected()) {
    console.Log(ParseArguments({"--help"})->help).IgnoreError();
    return kBadUsage;
  }
  const absl::StatusOr<Arguments> arguments = ParseArguments(words);
  if (!arguments.ok()) {
    console.Report(arguments.status());
    return kBadUsage;
  }
  const absl::Status status = Execute(*arguments, console);
  if (status.ok()) return EXIT_SUCCESS;
  console.Report(status);
  return kBadInput;
}

}  // namespace

int RunCommandLine(const std::vector<std::string>& words) {
  // A closed pipe and a file past its size limit are failed writes like others.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Only yolk's own threads call OpenBLAS here.
  setenv("OPENBLAS_NUM_THREADS", "1", /*overwrite=*/1);
  Console console;
  try {
    return Main(words, console);
  } catch (const std::bad_alloc&) {
    console.Report(absl::ResourceExhaustedError("out of memory"));
    return kBadInput;
  }
}

}  // namespace yolk::cli
