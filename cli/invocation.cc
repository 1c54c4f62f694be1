#include "cli/invocation.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backend/plan/planner.h"
#include "cli/bench.h"
#include "driver/planning.h"
#include "driver/tuning.h"
#include "ir/failure.h"
#include "optimizer/explain/explain.h"
#include "optimizer/guard/guards.h"
#include "optimizer/optimizer.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::cli {
namespace {

std::string SourceName(const std::string& path) {
  return path == "-" ? "<stdin>" : path;
}

// Puts its place before the error of a program that has no source text.
absl::Status WithPlace(const absl::Status& status,
                       absl::string_view file_name) {
  const std::optional<Position> position = ir::PositionOfFailure(status);
  if (!position || !position->known()) return status;
  return {status.code(),
          absl::StrCat(file_name, ":", position->line, ":", position->column,
                       ": error: ", status.message())};
}

// The line that --stats gives to the calls that failed a guard.
std::string Fallbacks(int64_t count, const driver::Options& options) {
  if (options.optimizer.math != optimizer::Math::kChecked) return "";
  return absl::StrCat("fell back: ", Count(count, "call"), "\n");
}

}  // namespace

absl::StatusOr<Source> ReadSource(const std::string& path) {
  YOLK_ASSIGN_OR_RETURN(const std::string bytes,
                        path == "-" ? ReadStandardInput(kMaxSourceBytes)
                                    : ReadFile(path, kMaxSourceBytes));
  return Source::Decode(SourceName(path), bytes);
}

absl::StatusOr<Invocation> Invocation::Start(const Arguments& arguments,
                                             Console& console) {
  Invocation invocation(arguments, console);
  optimizer::Options& options = invocation.options_.optimizer;
  for (const std::string& path : arguments.rule_files) {
    YOLK_ASSIGN_OR_RETURN(const Source source, ReadSource(path));
    YOLK_ASSIGN_OR_RETURN(options.rules, options.rules.WithFile(source));
  }
  options.file_name = arguments.command == Command::kRepl
                          ? "<repl>"
                          : SourceName(arguments.file);
  options.progress = [&console](absl::string_view line) {
    console.SetProgressDetail(line);
  };
  if (arguments.trace) {
    options.trace = [&console](absl::string_view line) {
      console.Log(absl::StrCat(line, "\n")).IgnoreError();
    };
  }
  // A cached program would leave nothing to report, and an entry in the REPL is
  // seldom seen again.
  if (arguments.trace || arguments.stats ||
      arguments.command == Command::kRepl) {
    invocation.options_.cache = false;
  }
  return invocation;
}

absl::StatusOr<Invocation> Invocation::TunedFor(
    const ir::Procedure& procedure) const {
  Invocation tuned = *this;
  const ir::Program* program = procedure.AsProgram();
  if (!options_.tune || program == nullptr) return tuned;
  const Progress progress(console_, "tuning");
  YOLK_ASSIGN_OR_RETURN(tuned.options_.optimizer,
                        driver::Tune(*program, options_.optimizer));
  return tuned;
}

absl::StatusOr<optimizer::Optimized> Invocation::Optimize(
    const ir::Program& program) const {
  const Progress progress(console_, "optimizing");
  YOLK_ASSIGN_OR_RETURN(optimizer::Optimized optimized,
                        optimizer::Optimize(program, options_.optimizer));
  ReportStats(optimized.stats);
  if (arguments_.stats) {
    const ir::Program& run =
        optimized.guarded ? optimized.guarded->program : optimized.program;
    ReportMemory(driver::Signature::Of(run),
                 plan::MakePlan(run, options_.optimizer.target).arena_bytes);
  }
  return optimized;
}

absl::StatusOr<optimizer::OptimizedProcedure> Invocation::Optimize(
    const ir::Procedure& procedure) const {
  const Progress progress(console_, "optimizing");
  YOLK_ASSIGN_OR_RETURN(optimizer::OptimizedProcedure optimized,
                        optimizer::Optimize(procedure, options_.optimizer));
  ReportStats(optimized.stats);
  if (arguments_.stats) {
    ReportMemory(
        driver::Signature::Of(procedure),
        driver::MakePlan(optimized, options_.optimizer.target).arena_bytes);
  }
  return optimized;
}

absl::StatusOr<std::string> Invocation::Explain(
    const ir::Procedure& procedure) const {
  YOLK_RETURN_IF_ERROR(ReportStatsOf(procedure));
  const Progress progress(console_, "optimizing");
  return optimizer::Explain(procedure, options_.optimizer);
}

absl::Status Invocation::ReportStatsOf(const ir::Procedure& procedure) const {
  if (!arguments_.stats) return absl::OkStatus();
  Invocation untraced = *this;
  untraced.options_.optimizer.trace = nullptr;
  const ir::Program* program = procedure.AsProgram();
  return program != nullptr ? untraced.Optimize(*program).status()
                            : untraced.Optimize(procedure).status();
}

absl::StatusOr<driver::Executable> Invocation::Compile(Compiler compile) const {
  const Progress progress(console_, "compiling");
  YOLK_ASSIGN_OR_RETURN(driver::Compiled compiled, compile(options_));
  const driver::Report& report = compiled.report;
  console_.Warn(report.warnings);
  if (report.stats) ReportStats(*report.stats);
  if (arguments_.stats) {
    if (options_.engine == driver::Engine::kJit) {
      ReportMemory(compiled.executable.signature(), report.temporary_bytes);
    }
    console_
        .Log(absl::StrCat("compiled in ", FormatSeconds(report.compile_seconds),
                          "\n"))
        .IgnoreError();
  }
  return std::move(compiled.executable);
}

absl::StatusOr<std::vector<ir::Tensor>> Invocation::Run(
    const driver::Executable& executable,
    absl::Span<const ir::Tensor> inputs) const {
  const Progress progress(console_, "running");
  const Stopwatch stopwatch;
  absl::StatusOr<std::vector<ir::Tensor>> outputs = executable.Run(inputs);
  if (!outputs.ok())
    return WithPlace(outputs.status(), options_.optimizer.file_name);
  if (arguments_.stats) {
    console_
        .Log(absl::StrCat("ran in ", FormatSeconds(stopwatch.seconds()), "\n",
                          Fallbacks(executable.fallbacks(), options_)))
        .IgnoreError();
  }
  return outputs;
}

absl::Status Invocation::Bench(Compiler compile,
                               absl::Span<const ir::Tensor> inputs) const {
  const Progress progress(console_, "timing");
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<Measurement> measurements,
      Measure(compile, options_, /*compare=*/!arguments_.names_optimizer,
              inputs));
  console_.Warn(measurements.front().report.warnings);
  for (const Measurement& measurement : measurements) {
    if (measurement.report.stats) ReportStats(*measurement.report.stats);
    if (arguments_.stats)
      console_.Log(Fallbacks(measurement.fallbacks, options_)).IgnoreError();
  }
  return console_.Print(arguments_.json ? ToJson(measurements)
                                        : ToTable(measurements));
}

void Invocation::ReportStats(const optimizer::Stats& stats) const {
  if (arguments_.stats) {
    console_.Log(optimizer::FormatStats(stats)).IgnoreError();
  } else if (stats.proved_optimal) {
    console_
        .Log(*stats.proved_optimal ? "exact extraction: proved optimal\n"
                                   : "exact extraction: not proved optimal "
                                     "within the work limit\n")
        .IgnoreError();
  }
}

void Invocation::ReportMemory(const driver::Signature& signature,
                              int64_t temporary_bytes) const {
  console_
      .Log(absl::StrCat("\npeak memory: ",
                        FormatBytes(signature.BufferBytes() + temporary_bytes),
                        ", of which temporaries take ",
                        FormatBytes(temporary_bytes), "\n"))
      .IgnoreError();
}

}  // namespace yolk::cli
