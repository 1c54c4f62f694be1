// What checked arithmetic costs on each workload, on one thread:
//
//   ./bazelw run //bench:guards [-- TEXT]   # Those whose path has TEXT.
//
// It times a call against `--math=fast`, and one that falls back against
// `--math=strict`, and counts the calls that fall back on ordinary data.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "driver/buffers.h"
#include "driver/compile.h"
#include "driver/inputs.h"
#include "driver/timing.h"
#include "frontend/frontend.h"
#include "support/file.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk {
namespace {

using driver::Executable;
using optimizer::Math;

constexpr char kWorkloads[] = "bench/workloads";
constexpr int kOrdinaryCalls = 200;

// How many calls fall back on inputs from `distribution`. Each input is a
// window at a random place in one long array.
absl::StatusOr<int64_t> CountFallbacks(const Executable& executable,
                                       absl::Span<const ir::Tensor> like,
                                       auto distribution) {
  constexpr int64_t kPlaces = 1 << 20;
  std::mt19937_64 random(like.size());
  int64_t longest = 0;
  for (const ir::Tensor& input : like)
    longest = std::max(longest, input.size());
  std::vector<double> pool(longest + kPlaces);
  for (double& element : pool) element = distribution(random);

  YOLK_ASSIGN_OR_RETURN(driver::Buffers buffers,
                        driver::Buffers::For(executable.signature(), like));
  std::vector<const void*> inputs(like.size());
  const int64_t before = executable.fallbacks();
  for (int call = 0; call < kOrdinaryCalls; ++call) {
    for (const void*& input : inputs) input = &pool[random() % kPlaces];
    YOLK_RETURN_IF_ERROR(executable.Call(inputs.data(), buffers.NextOutputs()));
  }
  return executable.fallbacks() - before;
}

// Prints a row, and returns the time of `checked` over that of `fast`.
absl::StatusOr<double> Measure(const std::filesystem::path& path) {
  YOLK_ASSIGN_OR_RETURN(const std::string text,
                        ReadFile(path, kMaxSourceBytes));
  YOLK_ASSIGN_OR_RETURN(Source source, Source::Decode(path, text));
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                        frontend::Parse(std::move(source)));
  YOLK_ASSIGN_OR_RETURN(driver::Inputs inputs,
                        driver::BindInputs(module, {}, /*random=*/true));
  const auto compile = [&](Math math) {
    return driver::Compile(module,
                           {.optimizer = {.math = math}, .cache = false});
  };
  YOLK_ASSIGN_OR_RETURN(const driver::Compiled fast, compile(Math::kFast));
  YOLK_ASSIGN_OR_RETURN(const driver::Compiled compiled,
                        compile(Math::kChecked));
  const Executable& checked = compiled.executable;
  const int64_t guards = compiled.report.stats->guards;
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<double> passing,
      driver::TimeCalls({fast.executable, checked}, inputs.tensors));
  const double ratio = passing[1] / passing[0];
  absl::PrintF("%-18s %6d %10.4f %9.2f", path.stem().string(), guards,
               1e3 * passing[1], ratio);
  if (guards == 0) return ratio;

  YOLK_ASSIGN_OR_RETURN(const int64_t on_uniform,
                        CountFallbacks(checked, inputs.tensors,
                                       std::uniform_real_distribution()));
  YOLK_ASSIGN_OR_RETURN(
      const int64_t on_normal,
      CountFallbacks(checked, inputs.tensors, std::normal_distribution()));

  for (ir::Tensor& input : inputs.tensors) input.Set(0, INFINITY);
  YOLK_ASSIGN_OR_RETURN(const driver::Compiled strict, compile(Math::kStrict));
  const int64_t before = checked.fallbacks();
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<double> failing,
      driver::TimeCalls({strict.executable, checked}, inputs.tensors));
  absl::PrintF(" %8d %7d", on_uniform, on_normal);
  if (checked.fallbacks() > before)
    absl::PrintF(" %18.2f", failing[1] / failing[0]);
  return ratio;
}

absl::Status Run(absl::string_view only) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(kWorkloads)) {
    const std::string path = entry.path();
    if (absl::EndsWith(path, ".toy") && !absl::EndsWith(path, ".best.toy") &&
        absl::StrContains(path, only)) {
      paths.push_back(entry.path());
    }
  }
  if (paths.empty()) return absl::NotFoundError("no workload has that name");
  std::ranges::sort(paths);
  absl::PrintF("%-46s fell back of %d\n%-18s %6s %10s %9s %8s %7s %18s\n", "",
               kOrdinaryCalls, "workload", "guards", "ms", "over fast",
               "uniform", "normal", "fallback / strict");
  double logarithms = 0;
  for (const std::filesystem::path& path : paths) {
    YOLK_ASSIGN_OR_RETURN(const double ratio, Measure(path));
    absl::PrintF("\n");
    logarithms += std::log(ratio);
  }
  absl::PrintF("%-36s %9.2f\n", "geometric mean",
               std::exp(logarithms / paths.size()));
  return absl::OkStatus();
}

}  // namespace
}  // namespace yolk

int main(int argc, char** argv) {
  const absl::Status status = yolk::Run(argc > 1 ? argv[1] : "");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
