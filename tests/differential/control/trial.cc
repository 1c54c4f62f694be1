#include "tests/differential/control/trial.h"

#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/control/validate.h"
#include "ir/control/walk.h"
#include "optimizer/loops/loops.h"
#include "support/status_macros.h"
#include "tests/differential/calls.h"
#include "tests/differential/child.h"

namespace yolk::differential::control {
namespace {

using Tensors = std::vector<ir::Tensor>;

// Whether it is one of the errors that a program may be meant to end in.
bool IsProgramsOwn(const absl::Status& status) {
  for (const char* words :
       {"out of range", "cannot be 0", "on purpose", "an empty axis",
        "cannot multiply", "the built function failed"}) {
    if (absl::StrContains(status.message(), words)) return true;
  }
  return false;
}

absl::Status Compare(const absl::StatusOr<Tensors>& results,
                     const Example::Call& call) {
  if (call.fails() && results.ok())
    return absl::InternalError("it should have failed");
  if (call.fails() && IsProgramsOwn(results.status())) return absl::OkStatus();
  YOLK_RETURN_IF_ERROR(results.status());
  if (results->size() != call.results.size()) {
    return absl::InternalError(
        absl::StrCat("there are ", results->size(), " results"));
  }
  for (size_t k = 0; k < results->size(); ++k) {
    const ir::Tensor& got = (*results)[k];
    const ir::Tensor& wanted = call.results[k];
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

using Engine = absl::FunctionRef<absl::StatusOr<Tensors>(const Tensors&)>;

// Makes every call of the example by `run`.
absl::Status Check(absl::string_view stage, const Example& example,
                   Engine run) {
  for (size_t i = 0; i < example.calls.size(); ++i) {
    const Example::Call& call = example.calls[i];
    const absl::Status status = Compare(run(call.inputs), call);
    if (status.ok()) continue;
    return absl::InternalError(
        absl::StrCat(stage, ", call ", i, ": ", status.message(), "\n"));
  }
  return absl::OkStatus();
}

absl::Status CheckInterpreted(absl::string_view stage, const Example& example,
                              const absl::StatusOr<ir::Procedure>& procedure) {
  const auto run = [&](const Tensors& inputs) -> absl::StatusOr<Tensors> {
    YOLK_RETURN_IF_ERROR(procedure.status());
    YOLK_ASSIGN_OR_RETURN(const Tensors all,
                          driver::Signature::Of(*procedure).WithHidden(inputs));
    return ir::Interpret(*procedure, all);
  };
  return Check(stage, example, run);
}

int CountLoops(const ir::Procedure& procedure) {
  int count = 0;
  ir::ForEachStatement(procedure.body, [&](const ir::Statement& statement) {
    count += std::holds_alternative<ir::Loop>(statement.kind);
  });
  return count;
}

absl::StatusOr<ir::Procedure> Lower(const Trial& trial, int unroll) {
  YOLK_ASSIGN_OR_RETURN(Source source,
                        Source::Decode("trial", trial.example.source));
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                        frontend::Parse(std::move(source)));
  std::vector<ir::Type> types;
  if (trial.options.symbolic) {
    for (const ir::Tensor& input : trial.example.calls[0].inputs)
      types.push_back(input.type());
  }
  YOLK_ASSIGN_OR_RETURN(
      frontend::Lowered lowered,
      frontend::Lower(module, types, {.unroll = unroll, .keep_sizes = true}));
  YOLK_RETURN_IF_ERROR(ir::Validate(lowered.procedure));
  if (trial.fault != nullptr) trial.fault(lowered.procedure);
  return std::move(lowered.procedure);
}

}  // namespace

Trial Trial::FromSeed(Generator generate, uint64_t seed) {
  using enum optimizer::Math;
  using enum optimizer::Strategy;
  Random random(seed);
  Trial trial{generate(random)};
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
  trial.options.symbolic = random.Chance(0.5);
  return trial;
}

absl::Status Run(const Trial& trial, Tally& tally) {
  const Example& example = trial.example;
  ++tally.programs;
  for (const Example::Call& call : example.calls) {
    ++tally.calls;
    tally.failing += call.fails();
    tally.turns += call.execution.turns;
    tally.with_empty_loops += call.execution.empty_loops > 0;
    tally.with_jumps += call.execution.jumps > 0;
  }

  const int other_unroll =
      trial.options.unroll == 0 ? frontend::kDefaultUnroll : 0;
  YOLK_RETURN_IF_ERROR(
      CheckInterpreted(absl::StrCat("interpreted with --unroll=", other_unroll),
                       example, Lower(trial, other_unroll)));
  const absl::StatusOr<ir::Procedure> procedure =
      Lower(trial, trial.options.unroll);
  YOLK_RETURN_IF_ERROR(CheckInterpreted("interpreted", example, procedure));
  // Unrolling may show a program's error when compiling.
  if (!procedure.ok()) return absl::OkStatus();
  YOLK_RETURN_IF_ERROR(
      CheckInterpreted("printed and interpreted", example,
                       PrintAndRead(*procedure, trial.options)));
  tally.compiled_with_control += procedure->AsProgram() == nullptr;
  const auto optimized =
      loops::TransformLoops(*procedure, trial.options.optimizer);
  YOLK_RETURN_IF_ERROR(optimized.status());
  tally.with_fewer_loops +=
      CountLoops(optimized->procedure) < CountLoops(*procedure);
  YOLK_RETURN_IF_ERROR(CheckInterpreted("lifted and interpreted", example,
                                        optimized->procedure));
  tally.built += trial.route == Route::kBuilt;
  const absl::StatusOr<driver::Executable> executable =
      CompileBy(trial.route, *procedure, trial.options);
  const auto run = [&](const Tensors& inputs) -> absl::StatusOr<Tensors> {
    YOLK_RETURN_IF_ERROR(executable.status());
    return CallGuarded(*executable, inputs, trial.guard_the_ends);
  };
  return Check("compiled", example, run);
}

std::optional<Failure> FindFailure(Generator generate, uint64_t begin,
                                   uint64_t end, Tally& tally,
                                   ProcedureFault fault) {
  const auto trial_of = [&](uint64_t seed) {
    Trial trial = Trial::FromSeed(generate, seed);
    trial.fault = fault;
    return trial;
  };
  const auto batch = RunSeeds(begin, end, tally, trial_of);
  if (!batch.failed()) return std::nullopt;
  return Failure{batch.seed, trial_of(batch.seed), batch.message};
}

std::string ToString(const Trial& trial) {
  std::string text = Describe(trial.route, trial.options);
  for (const Example::Call& call : trial.example.calls) {
    text += "# call:";
    for (const ir::Tensor& input : call.inputs) {
      absl::StrAppend(&text, " ", ToString(input.type()));
      for (int64_t i = 0; input.size() <= 40 && i < input.size(); ++i)
        absl::StrAppend(&text, " ", input.Get(i));
    }
    text += "\n";
  }
  return text + trial.example.source;
}

std::string ToString(const Failure& failure) {
  return absl::StrCat("Seed ", failure.seed, " fails:\n",
                      ToString(failure.trial), failure.message);
}

std::string ToString(const Tally& tally) {
  return absl::StrFormat(
      "%d programs, which take %d turns of loops\n"
      "%d compiled with control flow left, %d with a loop lifted, %d built as "
      "libraries\n"
      "%d calls: %d meet a loop of no turns, %d jump, %d end in an error as "
      "they "
      "should\n",
      tally.programs, tally.turns, tally.compiled_with_control,
      tally.with_fewer_loops, tally.built, tally.calls, tally.with_empty_loops,
      tally.with_jumps, tally.failing);
}

}  // namespace yolk::differential::control
