#include "tests/differential/sized_trial.h"

#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/control/sizes.h"
#include "ir/control/text/printer.h"
#include "ir/control/validate.h"
#include "ir/interpreter.h"
#include "ir/sizes.h"
#include "optimizer/procedure.h"
#include "support/status_macros.h"
#include "tests/differential/calls.h"
#include "tests/differential/child.h"
#include "tests/differential/generator.h"
#include "tests/differential/oracle.h"
#include "tests/differential/routes.h"

namespace yolk::differential {
namespace {

using Tensors = std::vector<ir::Tensor>;

// Mostly a multiple of a vector's or a tile's width, or a neighbour of one.
int64_t RandomSize(int64_t least, int64_t most, Random& random) {
  const int64_t width = random.Pick({2, 4, 6, 8, 12, 16, 24, 32, 64, 128});
  const int64_t size =
      random.Chance(0.25)
          ? random.Between(0, most)
          : random.Between(1, most / width + 1) * width + random.Between(-1, 1);
  return std::max(size <= most ? size : size % (most + 1), least);
}

// The largest sizes, any, some of the least, and some of the next.
std::vector<ir::Sizes> RandomCalls(const std::vector<ir::Symbol>& symbols,
                                   int64_t least, Random& random) {
  std::vector<ir::Sizes> calls(4);
  for (const ir::Symbol& symbol : symbols) {
    for (ir::Sizes& call : calls)
      call[symbol] = RandomSize(least, symbol.typical, random);
    calls[0][symbol] = symbol.typical;
  }
  for (const int64_t step : {0, 1}) {
    do {
      const ir::Symbol symbol = random.Pick(symbols);
      calls[2 + step][symbol] = std::min(least + step, symbol.typical);
    } while (random.Chance(0.4));
  }
  return random.Shuffled(calls);
}

std::string ToString(const ir::Sizes& sizes) {
  return absl::StrJoin(sizes, " ", [](std::string* text, const auto& size) {
    absl::StrAppend(text, size.first.name, "=", size.second);
  });
}

bool Has(const ir::Sizes& sizes, int64_t value) {
  return std::ranges::count(sizes, value, &ir::Sizes::value_type::second) > 0;
}

class Runner {
 public:
  Runner(const SizedTrial& trial, frontend::Module module, SizedTally& tally)
      : trial_(trial), module_(std::move(module)), tally_(tally) {}

  absl::Status Run() {
    YOLK_ASSIGN_OR_RETURN(procedure_, Lower(trial_.typical, /*keep=*/true));
    RaiseLeast();
    YOLK_RETURN_IF_ERROR(ir::Validate(procedure_));
    if (trial_.fault != nullptr) trial_.fault(procedure_);
    tally_.built += trial_.route == Route::kBuilt;
    YOLK_ASSIGN_OR_RETURN(const driver::Executable executable,
                          CompileBy(trial_.route, procedure_, trial_.options));
    for (const ir::Sizes& sizes : trial_.calls) {
      const absl::Status status = Call(executable, sizes);
      if (status.ok()) continue;
      return absl::InternalError(
          absl::StrCat("at ", ToString(sizes), ", ", status.message()));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<ir::Parameter> ParametersAt(const ir::Sizes& sizes) const {
    std::vector<ir::Parameter> parameters = trial_.script.Parameters();
    for (auto& [name, type] : parameters) type = ir::WithSizes(type, sizes);
    return parameters;
  }

  absl::StatusOr<ir::Procedure> Lower(const ir::Sizes& sizes, bool keep) const {
    std::vector<ir::Type> types;
    for (const auto& [name, type] : ParametersAt(sizes)) types.push_back(type);
    YOLK_ASSIGN_OR_RETURN(
        frontend::Lowered lowered,
        frontend::Lower(module_, types, {.keep_sizes = keep}));
    return std::move(lowered.procedure);
  }

  // In Toy any size may be 0, but not in a traced function.
  void RaiseLeast() {
    std::map<ir::Symbol, ir::Symbol> raised;
    for (const auto& [symbol, variable] :
         driver::Signature::Of(procedure_).sizes) {
      raised[symbol] = symbol;
      raised[symbol].least = trial_.least;
    }
    if (trial_.least > 0) procedure_ = ir::WithSymbols(procedure_, raised);
  }

  // At constant shapes an empty result needs no operand, so this error would be
  // missed where it leads only to one.
  bool IndexesEmptyAxis(const Tensors& inputs) const {
    const auto all = driver::Signature::Of(procedure_).WithHidden(inputs);
    const absl::Status status = ir::Interpret(procedure_, *all).status();
    static const std::regex& kError =
        *new std::regex(R"(for axis (\d+) of an array of shape \[([\d,]+)\])");
    const std::string message(status.message());
    std::smatch found;
    if (!std::regex_search(message, found, kError)) return false;
    const std::vector<std::string> extents = absl::StrSplit(found.str(2), ',');
    return extents[std::stoi(found.str(1))] == "0";
  }

  // Nullopt if the program has an error at these sizes.
  std::optional<std::vector<Expected>> Reference(const ir::Sizes& sizes,
                                                 const Tensors& inputs) {
    const absl::StatusOr<ir::Procedure> exact = Lower(sizes, /*keep=*/false);
    const ir::Program* program = exact.ok() ? exact->AsProgram() : nullptr;
    // Only an empty axis makes an operation fail.
    if (Has(sizes, 0) && !(program && ir::Interpret(*program, inputs).ok()))
      return std::nullopt;
    if (Has(sizes, 0) && IndexesEmptyAxis(inputs)) return std::nullopt;
    YOLK_CHECK(program != nullptr);
    const std::vector<Expected> nodes =
        Expect(*program, inputs,
               trial_.options.optimizer.math == optimizer::Math::kStrict);
    std::vector<Expected> expected;
    for (const ir::ValueId output : program->outputs)
      CountOutput(expected.emplace_back(nodes[output]), tally_.outputs);
    return expected;
  }

  absl::Status Call(const driver::Executable& executable,
                    const ir::Sizes& sizes) {
    ++tally_.calls;
    tally_.with_a_zero += Has(sizes, 0);
    tally_.with_a_one += Has(sizes, 1);
    Random random(trial_.seed_of_inputs);
    const Tensors inputs = RandomInputs({.parameters = ParametersAt(sizes)},
                                        trial_.has_special_inputs, random);
    const auto expected = Reference(sizes, inputs);
    const absl::StatusOr<Tensors> results =
        CallGuarded(executable, inputs, trial_.guard_the_ends);
    // The error may be in a value that nothing needs, so only a crash is wrong.
    if (!expected) {
      ++tally_.refused;
      return absl::OkStatus();
    }
    const absl::Status status = Compare(results, *expected);
    return status.ok() ? status : Blame(status, inputs, *expected);
  }

  // Names the first stage whose result the interpreter finds wrong.
  absl::Status Blame(const absl::Status& status, const Tensors& inputs,
                     const std::vector<Expected>& expected) const {
    const auto report = [](absl::string_view stage, const absl::Status& error,
                           const ir::Procedure& procedure) {
      return absl::InternalError(absl::StrCat(stage, ": ", error.message(),
                                              "\n", ir::ToToy(procedure)));
    };
    YOLK_ASSIGN_OR_RETURN(const Tensors all,
                          driver::Signature::Of(procedure_).WithHidden(inputs));
    absl::Status interpreted =
        Compare(ir::Interpret(procedure_, all), expected);
    if (!interpreted.ok())
      return report("the front end", interpreted, procedure_);
    YOLK_ASSIGN_OR_RETURN(
        const optimizer::OptimizedProcedure optimized,
        optimizer::Optimize(procedure_, trial_.options.optimizer));
    interpreted = Compare(ir::Interpret(optimized.procedure, all), expected);
    return interpreted.ok()
               ? report("the back end", status, optimized.procedure)
               : report("the optimizer", interpreted, optimized.procedure);
  }

  const SizedTrial& trial_;
  const frontend::Module module_;
  SizedTally& tally_;
  ir::Procedure procedure_;
};

// Each is `trial` with one thing less. The boldest come first.
std::vector<SizedTrial> Simplifications(const SizedTrial& trial) {
  std::vector<SizedTrial> all;
  const auto add = [&]() -> SizedTrial& { return all.emplace_back(trial); };
  for (const ir::Sizes& call : trial.calls) add().calls = {call};
  add().route = Route::kJit;
  add().least = 0;
  add().options.optimizer.strategy = optimizer::Strategy::kNone;
  add().options.optimizer.target.threads = 1;
  add().options.optimizer.target.library = plan::Library::kNone;
  add().options.optimizer.target.cpu = plan::Cpu::Host();
  const std::vector<Script::Variable>& variables = trial.script.variables;
  for (const Script::Variable& variable : variables) {
    Script& script = add().script;
    script.results = {variable.name};
    script.printed.clear();
  }
  for (size_t i = variables.size(); i-- > 0;)
    add().script.variables[i].definition.clear();
  for (SizedTrial& each : all) each.script = each.script.Pruned();
  const std::string original = ToString(trial);
  std::erase_if(all, [&](const auto& x) { return ToString(x) == original; });
  return all;
}

}  // namespace

SizedTrial SizedTrial::FromSeed(uint64_t seed) {
  using enum optimizer::Math;
  using enum optimizer::Strategy;
  Random random(seed);
  SizedTrial trial = {.script = RandomSizedScript(random)};
  trial.least = random.Chance(0.25) ? 2 : 0;
  for (const ir::Symbol& symbol : trial.script.symbols) {
    const int64_t most = symbol.typical;
    trial.typical[symbol] = random.Pick<int64_t>(
        {most, most, most, 2, std::max<int64_t>(most / 5, 2), 6 * most});
  }
  trial.calls = RandomCalls(trial.script.symbols, trial.least, random);
  trial.seed_of_inputs = random.Below(1 << 30);
  optimizer::Options& options = trial.options.optimizer;
  trial.options.cache = false;
  options.math = random.Pick({kStrict, kStrict, kChecked, kFast, kFast, kFast});
  options.strategy = random.Pick({kEGraph, kEGraph, kEGraph, kGreedy, kNone});
  options.target = RandomTarget(random);
  trial.has_special_inputs =
      random.Chance(options.math == kStrict ? 0.5 : 0.05);
  if (random.Chance(0.08)) trial.route = Route::kPrinted;
  // Each takes a run of the C compiler.
  if (seed % 250 == 1) {
    trial.route = Route::kBuilt;
    trial.script.printed.clear();
  }
  trial.guard_the_ends = random.Chance(0.8);
  return trial;
}

absl::Status Run(const SizedTrial& trial, SizedTally& tally) {
  ++tally.programs;
  YOLK_ASSIGN_OR_RETURN(Source source,
                        Source::Decode("trial", ToString(trial.script)));
  YOLK_ASSIGN_OR_RETURN(frontend::Module module,
                        frontend::Parse(std::move(source)));
  return Runner(trial, std::move(module), tally).Run();
}

std::optional<SizedFailure> FindFailure(uint64_t begin, uint64_t end,
                                        SizedTally& tally,
                                        ProcedureFault fault) {
  const auto trial_of = [&](uint64_t seed) {
    SizedTrial trial = SizedTrial::FromSeed(seed);
    trial.fault = fault;
    return trial;
  };
  const auto batch = RunSeeds(begin, end, tally, trial_of);
  if (!batch.failed()) return std::nullopt;
  SizedTrial trial = trial_of(batch.seed);
  if (batch.hung) return SizedFailure{batch.seed, trial, batch.message};

  // After a success the list is gone through from the same place, since what
  // came before it would mostly be refused again.
  std::string message = batch.message;
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    std::vector<SizedTrial> simpler = Simplifications(trial);
    for (size_t i = 0; i < simpler.size();) {
      const auto report = RunAlone<SizedTally>(simpler[i], /*quiet=*/true);
      if (!report.failed()) {
        ++i;
        continue;
      }
      trial = simpler[i];
      message = report.message;
      simpler = Simplifications(trial);
      shrunk = true;
    }
  }
  return SizedFailure{batch.seed, std::move(trial), std::move(message)};
}

std::string ToString(const SizedTrial& trial) {
  std::string text =
      absl::StrCat(Describe(trial.route, trial.options), "# compiled for ",
                   ToString(trial.typical), ", none below ", trial.least, "\n");
  for (const ir::Sizes& call : trial.calls)
    absl::StrAppend(&text, "# called at ", ToString(call), "\n");
  return text + ToString(trial.script);
}

std::string ToString(const SizedFailure& failure) {
  return absl::StrCat("Seed ", failure.seed, " fails:\n",
                      ToString(failure.shrunk), failure.message);
}

std::string ToString(const SizedTally& tally) {
  return absl::StrFormat(
      "%d programs, %d of them built as libraries\n"
      "%d calls: %d with a size of 0, %d with one of 1, %d that are errors\n"
      "outputs: %d compared bit for bit, %d within a bound, %d mostly open\n",
      tally.programs, tally.built, tally.calls, tally.with_a_zero,
      tally.with_a_one, tally.refused, tally.outputs.exact,
      tally.outputs.bounded, tally.outputs.open);
}

}  // namespace yolk::differential
