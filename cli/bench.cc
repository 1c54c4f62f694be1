#include "cli/bench.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/console.h"
#include "driver/timing.h"
#include "support/status_macros.h"

namespace yolk::cli {

absl::StatusOr<std::vector<Measurement>> Measure(
    absl::FunctionRef<absl::StatusOr<driver::Compiled>(const driver::Options&)>
        compile,
    driver::Options options, bool compare,
    absl::Span<const ir::Tensor> inputs) {
  using enum optimizer::Strategy;
  std::vector<optimizer::Strategy> strategies = {options.optimizer.strategy};
  if (compare) strategies = {kNone, kGreedy, kEGraph};
  options.cache = false;

  std::vector<Measurement> measurements;
  std::vector<driver::Executable> executables;
  for (const optimizer::Strategy strategy : strategies) {
    options.optimizer.strategy = strategy;
    YOLK_ASSIGN_OR_RETURN(driver::Compiled compiled, compile(options));
    measurements.push_back({strategy, std::move(compiled.report)});
    executables.push_back(std::move(compiled.executable));
  }
  YOLK_ASSIGN_OR_RETURN(const std::vector<double> seconds,
                        driver::TimeCalls(executables, inputs));
  for (size_t i = 0; i < seconds.size(); ++i) {
    measurements[i].run_seconds = seconds[i];
    measurements[i].fallbacks = executables[i].fallbacks();
  }
  return measurements;
}

std::string ToTable(absl::Span<const Measurement> measurements) {
  static constexpr char kRow[] = "%-9s %10s %9s %11s %11s %11s\n";
  std::string text = absl::StrFormat(kRow, "optimizer", "run", "speed-up",
                                     "predicted", "optimizing", "compiling");
  for (const auto& [strategy, report, run_seconds, fallbacks] : measurements) {
    absl::StrAppendFormat(
        &text, kRow, Name(strategy), FormatSeconds(run_seconds),
        absl::StrFormat("%.2fx", measurements[0].run_seconds / run_seconds),
        FormatSeconds(report.predicted_seconds),
        FormatSeconds(report.optimize_seconds),
        FormatSeconds(report.compile_seconds));
  }
  for (const Measurement& row : measurements) {
    if (row.fallbacks == 0) continue;
    absl::StrAppend(
        &text, "Under ", Name(row.strategy),
        ", these inputs fail a guard, so each call also ran as written.\n");
  }
  return text;
}

std::string ToJson(absl::Span<const Measurement> measurements) {
  const auto append = [](std::string* text, const Measurement& row) {
    absl::StrAppendFormat(
        text,
        R"({"optimizer": "%s", "run_ms": %.9f, "predicted_ms": %.9f, )"
        R"("optimize_ms": %.6f, "compile_ms": %.6f})",
        Name(row.strategy), 1e3 * row.run_seconds,
        1e3 * row.report.predicted_seconds, 1e3 * row.report.optimize_seconds,
        1e3 * row.report.compile_seconds);
  };
  return absl::StrCat(R"({"results": [)",
                      absl::StrJoin(measurements, ", ", append), "]}\n");
}

}  // namespace yolk::cli
