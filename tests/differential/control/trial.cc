#include "tests/differential/control/trial.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/control/text/printer.h"
#include "ir/control/validate.h"
#include "optimizer/procedure.h"
#include "support/status_macros.h"
#include "tests/differential/built_library.h"
#include "tests/differential/calls.h"
#include "tests/differential/child.h"

namespace yolk::differential::control {
namespace {

using Tensors = std::vector<ir::Tensor>;

// Whether it is one of the errors that a program may be meant to end in.
bool IsProgramsOwn(const absl::Status& status) {
  for (const char* words : {"out of range", "cannot be 0", "on purpose",
                            "the built function failed"}) {
    if (absl::StrContains(status.message(), words)) return true;
  }
  return false;
}

absl::Status Compare(const absl::StatusOr<Tensors>& results,
                     const Example& example) {
  if (example.fails() && results.ok())
    return absl::InternalError("it should have failed");
  if (example.fails() && IsProgramsOwn(results.status()))
    return absl::OkStatus();
  YOLK_RETURN_IF_ERROR(results.status());
  if (results->size() != example.results.size()) {
    return absl::InternalError(
        absl::StrCat("there are ", results->size(), " results"));
  }
  for (size_t k = 0; k < results->size(); ++k) {
    const ir::Tensor& got = (*results)[k];
    const ir::Tensor& wanted = example.results[k];
    if (got.type() != wanted.type()) {
      return absl::InternalError(
          absl::StrCat("result ", k, " is ", ToString(got.type())));
    }
    for (int64_t i = 0; i < got.size(); ++i) {
      if (got.Get(i) == wanted.Get(i)) continue;
      return absl::InternalError(
          absl::StrFormat("element %d of result %d is %.17g, not %.17g", i, k,
                          got.Get(i), wanted.Get(i)));
    }
  }
  return absl::OkStatus();
}

absl::Status Blame(absl::string_view stage, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::InternalError(absl::StrCat(stage, ": ", status.message(), "\n"));
}

absl::StatusOr<ir::Procedure> Lower(const Trial& trial, int unroll) {
  YOLK_ASSIGN_OR_RETURN(
      ir::Procedure procedure,
      frontend::LowerTextToProcedure(trial.example.source, {.unroll = unroll}));
  YOLK_RETURN_IF_ERROR(ir::Validate(procedure));
  if (trial.fault != nullptr) trial.fault(procedure);
  return procedure;
}

absl::StatusOr<ir::Procedure> PrintAndRead(const Trial& trial,
                                           const ir::Procedure& procedure) {
  return frontend::LowerTextToProcedure(ir::ToToy(procedure),
                                        {.unroll = trial.options.unroll});
}

absl::StatusOr<Tensors> Interpret(
    const absl::StatusOr<ir::Procedure>& procedure, const Example& example) {
  YOLK_RETURN_IF_ERROR(procedure.status());
  return ir::Interpret(*procedure, example.inputs);
}

absl::StatusOr<Tensors> CompileAndCall(const Trial& trial,
                                       ir::Procedure procedure, Tally& tally) {
  const std::vector<ir::Type> types = driver::Signature::Of(procedure).outputs;
  const auto call = [&](Callable callable) {
    return CallGuarded(callable, trial.example.inputs, types,
                       trial.guard_the_ends);
  };
  if (trial.route != Route::kJit) {
    YOLK_ASSIGN_OR_RETURN(
        const optimizer::OptimizedProcedure optimized,
        optimizer::Optimize(procedure, trial.options.optimizer));
    procedure = optimized.procedure;
  }
  if (trial.route == Route::kBuilt) {
    ++tally.built;
    YOLK_ASSIGN_OR_RETURN(
        const BuiltLibrary library,
        BuiltLibrary::Of(procedure, trial.options.optimizer.target));
    return call(library);
  }
  if (trial.route == Route::kPrinted) {
    YOLK_ASSIGN_OR_RETURN(procedure, PrintAndRead(trial, procedure));
  }
  YOLK_ASSIGN_OR_RETURN(const driver::Compiled compiled,
                        driver::Compile(procedure, trial.options));
  return call([&](const void* const* in, void* const* out) {
    return compiled.executable.Call(in, out);
  });
}

}  // namespace

Trial Trial::FromSeed(uint64_t seed) {
  using enum optimizer::Math;
  using enum optimizer::Strategy;
  Random random(seed);
  Trial trial{RandomExample(random)};
  trial.options.cache = false;
  if (random.Chance(0.5)) trial.options.unroll = 0;
  trial.options.optimizer.math =
      random.Pick({kChecked, kChecked, kStrict, kFast});
  trial.options.optimizer.strategy =
      random.Pick({kEGraph, kEGraph, kEGraph, kGreedy, kNone});
  trial.options.optimizer.target = RandomTarget(random);
  if (random.Chance(0.08)) trial.route = Route::kPrinted;
  // Each takes a run of the C compiler.
  if (seed % 500 == 1) trial.route = Route::kBuilt;
  trial.guard_the_ends = random.Chance(0.8);
  return trial;
}

absl::Status Run(const Trial& trial, Tally& tally) {
  const Example& example = trial.example;
  ++tally.programs;
  tally.failing += example.fails();
  tally.turns += example.execution.turns;
  tally.with_empty_loops += example.execution.empty_loops > 0;
  tally.with_jumps += example.execution.jumps > 0;

  const int other_unroll =
      trial.options.unroll == 0 ? frontend::kDefaultUnroll : 0;
  YOLK_RETURN_IF_ERROR(
      Blame(absl::StrCat("interpreted with --unroll=", other_unroll),
            Compare(Interpret(Lower(trial, other_unroll), example), example)));
  const absl::StatusOr<ir::Procedure> procedure =
      Lower(trial, trial.options.unroll);
  YOLK_RETURN_IF_ERROR(
      Blame("interpreted", Compare(Interpret(procedure, example), example)));
  // Unrolling may show a program's error when compiling.
  if (!procedure.ok()) return absl::OkStatus();
  YOLK_RETURN_IF_ERROR(Blame(
      "printed and interpreted",
      Compare(Interpret(PrintAndRead(trial, *procedure), example), example)));
  tally.compiled_with_control += procedure->AsProgram() == nullptr;
  return Blame("compiled",
               Compare(CompileAndCall(trial, *procedure, tally), example));
}

std::optional<Failure> FindFailure(uint64_t begin, uint64_t end, Tally& tally,
                                   Fault fault) {
  using Report = ChildReport<Tally>;
  const Report batch = InChild(Report{tally}, [&](Report& report) {
    for (uint64_t seed = begin; seed < end && !report.failed(); ++seed) {
      report.seed = seed;
      StartTrialTimer();
      Trial trial = Trial::FromSeed(seed);
      trial.fault = fault;
      report.Fail(Run(trial, report.tally).message());
    }
  });
  tally = batch.tally;
  if (!batch.failed()) return std::nullopt;
  return Failure{batch.seed, batch.message};
}

std::string ToString(const Trial& trial) {
  constexpr const char* kRoutes[] = {"JIT", "printed and read again", "built"};
  constexpr const char* kModes[] = {"strict", "checked", "fast"};
  const optimizer::Options& options = trial.options.optimizer;
  std::string text =
      absl::StrCat("# ", kRoutes[static_cast<int>(trial.route)],
                   " --unroll=", trial.options.unroll,
                   " --optimizer=", Name(options.strategy),
                   " --math=", kModes[static_cast<int>(options.math)], "\n# ",
                   ToString(options.target), "\n");
  for (size_t k = 0; k < trial.example.inputs.size(); ++k) {
    const ir::Tensor& input = trial.example.inputs[k];
    if (input.size() > 40) continue;
    absl::StrAppend(&text, "# x", k, " =");
    for (int64_t i = 0; i < input.size(); ++i)
      absl::StrAppend(&text, " ", input.Get(i));
    text += "\n";
  }
  return text + trial.example.source;
}

std::string ToString(const Failure& failure) {
  return absl::StrCat("Seed ", failure.seed, " fails:\n",
                      ToString(Trial::FromSeed(failure.seed)), failure.message);
}

std::string ToString(const Tally& tally) {
  return absl::StrFormat(
      "%d programs, which take %d turns of loops\n"
      "%d compiled with control flow left, %d built as libraries\n"
      "%d meet a loop of no turns, %d jump, %d end in an error as they "
      "should\n",
      tally.programs, tally.turns, tally.compiled_with_control, tally.built,
      tally.with_empty_loops, tally.with_jumps, tally.failing);
}

}  // namespace yolk::differential::control
