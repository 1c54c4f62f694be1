#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace yolk::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

// `bazel run` starts us among our runfiles, and says where the user is.
void ReturnToUsersDirectory() {
  const char* directory = std::getenv("BUILD_WORKING_DIRECTORY");
  std::error_code ignored;
  if (directory != nullptr &&
      absl::StrContains(std::filesystem::current_path(ignored).string(),
                        "/yolk.runfiles/")) {
    std::filesystem::current_path(directory, ignored);
  }
}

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
}  // namespace yolk::cli

int main(int argc, char** argv) {
  // A closed pipe and a file past its size limit are failed writes like others.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Only yolk's own threads call OpenBLAS here.
  setenv("OPENBLAS_NUM_THREADS", "1", /*overwrite=*/1);
  yolk::cli::ReturnToUsersDirectory();
  yolk::cli::Console console;
  try {
    return yolk::cli::Main({argv + 1, argv + argc}, console);
  } catch (const std::bad_alloc&) {
    console.Report(absl::ResourceExhaustedError("out of memory"));
    return yolk::cli::kBadInput;
  }
}
