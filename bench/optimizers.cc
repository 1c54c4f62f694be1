// Times each workload under each optimizer, on one thread:
//
//   ./bazelw run //bench:optimizers -- --benchmark_filter=lora
//
// Beside the time of a call stand its predicted time, the optimizer's own time,
// the size of the e-graph and the arithmetic of the plan.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "driver/buffers.h"
#include "driver/compile.h"
#include "driver/inputs.h"
#include "frontend/frontend.h"
#include "support/file.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk {
namespace {

namespace fs = std::filesystem;
using optimizer::Strategy;

constexpr char kWorkloads[] = "bench/workloads";

absl::Status Measure(const std::string& path, Strategy strategy,
                     benchmark::State& state) {
  YOLK_ASSIGN_OR_RETURN(const std::string text,
                        ReadFile(path, kMaxSourceBytes));
  YOLK_ASSIGN_OR_RETURN(Source source, Source::Decode(path, text));
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                        frontend::Parse(std::move(source)));
  YOLK_ASSIGN_OR_RETURN(const driver::Inputs inputs,
                        driver::BindInputs(module, {}, /*random=*/true));
  YOLK_ASSIGN_OR_RETURN(
      const driver::Compiled compiled,
      driver::Compile(module,
                      {.optimizer = {.strategy = strategy}, .cache = false}));
  const auto& [executable, report] = compiled;
  YOLK_ASSIGN_OR_RETURN(
      driver::Buffers buffers,
      driver::Buffers::For(executable.signature(), inputs.tensors));
  // The first call maps the pages of the outputs and the temporaries.
  YOLK_RETURN_IF_ERROR(
      executable.Call(buffers.inputs(), buffers.NextOutputs()));

  while (state.KeepRunning()) {
    YOLK_RETURN_IF_ERROR(
        executable.Call(buffers.inputs(), buffers.NextOutputs()));
  }
  state.counters = {{"predicted_ms", 1e3 * report.predicted_seconds},
                    {"optimize_ms", 1e3 * report.optimize_seconds},
                    {"nodes", report.stats->nodes},
                    {"classes", report.stats->classes},
                    {"flops", report.flops}};
  return absl::OkStatus();
}

void Register(const fs::path& path, Strategy strategy) {
  const std::string name =
      absl::StrCat(path.parent_path().filename().string(), "/",
                   path.stem().string(), "/", optimizer::Name(strategy));
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    const absl::Status status = Measure(path, strategy, state);
    if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  })->Unit(benchmark::kMillisecond);
}

int Main(int argc, char** argv) {
  // A later flag overrides this one.
  std::string table = "--benchmark_counters_tabular";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, table.data());
  int count = arguments.size();
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  if (!fs::is_directory(kWorkloads)) {
    std::fprintf(stderr, "run this from the directory of %s\n", kWorkloads);
    return 2;
  }

  std::vector<fs::path> paths(fs::recursive_directory_iterator(kWorkloads), {});
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    if (path.extension() != ".toy" || path.stem().extension() == ".best") {
      continue;
    }
    for (const Strategy strategy :
         {Strategy::kNone, Strategy::kGreedy, Strategy::kEGraph}) {
      Register(path, strategy);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace
}  // namespace yolk

int main(int argc, char** argv) { return yolk::Main(argc, argv); }
