// saturate FILE.egg [--stats]
//
// Runs a program in egglog's language, and prints the size of the e-graph as
// egglog counts it.

#include <cstdint>
#include <iostream>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bench/egglog/interpreter.h"
#include "support/file.h"

int main(int argc, char** argv) {
  const bool print_stats = argc == 3 && absl::string_view(argv[2]) == "--stats";
  if (argc != 2 && !print_stats) {
    std::cerr << "usage: saturate FILE.egg [--stats]\n";
    return 2;
  }
  constexpr int64_t kMaxBytes = int64_t{64} << 20;
  const absl::StatusOr<std::string> text = yolk::ReadFile(argv[1], kMaxBytes);
  if (!text.ok()) {
    std::cerr << text.status().message() << "\n";
    return 1;
  }
  const absl::Status status = yolk::egglog::RunProgram(
      *text, std::cout, print_stats ? &std::cerr : nullptr);
  if (!status.ok()) std::cerr << argv[1] << ":" << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
