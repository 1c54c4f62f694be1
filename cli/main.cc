#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "cli/command_line.h"

namespace {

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

}  // namespace

int main(int argc, char** argv) {
  ReturnToUsersDirectory();
  return yolk::cli::RunCommandLine({argv + 1, argv + argc});
}
