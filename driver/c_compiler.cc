#include "driver/c_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/file.h"
#include "support/interrupts.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

std::string Environment(const char* variable, const char* otherwise) {
  const absl::string_view value = absl::StripAsciiWhitespace(
      absl::NullSafeStringView(std::getenv(variable)));
  return std::string(value.empty() ? otherwise : value);
}

// What the command prints goes to the file `log`, and into any error.
absl::Status Run(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child;
  const int error =
      posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return ErrnoError(command[0], "run the C compiler (set CC to name one)");
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return absl::OkStatus();
  const std::string printed = ReadFile(log, 1 << 20).value_or("");
  return absl::InternalError(absl::StrCat(
      "the C compiler (", command[0], ") failed", printed.empty() ? "" : ":\n",
      absl::StripAsciiWhitespace(printed).substr(0, 2000)));
}

}  // namespace

absl::StatusOr<std::string> CompileAndLink(
    absl::string_view c_source, absl::Span<const std::string> objects,
    absl::Span<const std::string> flags) {
  const DeferredInterrupts interrupts;
  std::string directory = Environment("TMPDIR", "/tmp") + "/yolk-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    return ErrnoError(directory, "make a temporary directory");
  }
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(directory, ignored);
  };
  const std::string source_path = directory + "/entry.c";
  const std::string result_path = directory + "/linked";
  YOLK_RETURN_IF_ERROR(WriteFile(source_path, c_source));

  std::vector<std::string> command =
      absl::StrSplit(Environment("CC", "cc"), ' ', absl::SkipEmpty());
  command.insert(command.end(),
                 {"-O2", "-fPIC", source_path, "-o", result_path});
  for (size_t i = 0; i < objects.size(); ++i) {
    command.push_back(absl::StrCat(directory, "/kernels", i, ".o"));
    YOLK_RETURN_IF_ERROR(WriteFile(command.back(), objects[i]));
  }
  command.insert(command.end(), flags.begin(), flags.end());
  YOLK_RETURN_IF_ERROR(Run(command, directory + "/log"));
  return ReadFile(result_path, MemoryLimit());
}

}  // namespace yolk::driver
