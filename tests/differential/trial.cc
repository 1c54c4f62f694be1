#include "tests/differential/trial.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/planner.h"
#include "frontend/frontend.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "optimizer/optimizer.h"
#include "support/check.h"
#include "support/status_macros.h"
#include "tests/differential/built_library.h"
#include "tests/differential/calls.h"
#include "tests/differential/generator.h"
#include "tests/differential/oracle.h"

namespace yolk::differential {
namespace {

using optimizer::Strategy;
using Tensors = std::vector<ir::Tensor>;

absl::StatusOr<Tensors> CallGuarded(const Trial& trial, Callable call) {
  return differential::CallGuarded(call, driver::Signature::Of(trial.program),
                                   trial.inputs, trial.guard_the_ends);
}

void Count(const plan::Plan& plan, Tally& tally) {
  bool calls = false;
  bool tasks = false;
  bool packs = false;
  for (const plan::Step& step : plan.steps) {
    tasks |= step.tasks > 1;
    for (const plan::Kernel& kernel : step.kernels) {
      calls |= kernel.library_call.has_value();
      packs |= !kernel.schedule.packs.empty();
    }
  }
  tally.with_library_calls += calls;
  tally.with_several_tasks += tasks;
  tally.with_packed_tiles += packs;
}

absl::StatusOr<Tensors> Execute(const Trial& trial, ir::Program program,
                                Tally& tally) {
  if (trial.route == Route::kBuilt) {
    ++tally.built;
    YOLK_ASSIGN_OR_RETURN(
        const BuiltLibrary library,
        BuiltLibrary::Of(ir::Procedure::Of(program), trial.options.target));
    return CallGuarded(trial, library);
  }
  if (trial.route == Route::kPrinted) {
    YOLK_ASSIGN_OR_RETURN(program, frontend::LowerText(ir::ToToy(program)));
  }
  plan::Plan plan = plan::MakePlan(program, trial.options.target);
  if (trial.fault.in_plan) trial.fault.in_plan(plan);
  Count(plan, tally);
  YOLK_ASSIGN_OR_RETURN(const std::string object, codegen::EmitObject(plan));
  YOLK_ASSIGN_OR_RETURN(const auto code, codegen::LoadedObject::Load(object));
  return CallGuarded(trial, [&](const void* const* in, void* const* out) {
    return code->Call(in, out);
  });
}

}  // namespace

// A bound of a hundredth of the largest element would let real bugs by.
void CountOutput(const Expected& expected, Tally& tally) {
  const int64_t size = expected.value.size();
  double largest = 0;
  for (int64_t i = 0; i < size; ++i) {
    const double value = std::abs(expected.value.Get(i));
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  int64_t exact = 0;
  int64_t open = 0;
  for (int64_t i = 0; i < size; ++i) {
    exact += expected.radius.Get(i) == 0;
    open += expected.radius.Get(i) > std::max(largest / 100, 1e-9);
  }
  ++(2 * exact >= size ? tally.exact
     : 2 * open > size ? tally.open
                       : tally.bounded);
}

absl::Status Compare(const absl::StatusOr<Tensors>& results,
                     const std::vector<Expected>& expected) {
  YOLK_RETURN_IF_ERROR(results.status());
  for (size_t k = 0; k < expected.size(); ++k) {
    const ir::Tensor& result = results->at(k);
    const auto& [value, radius] = expected[k];
    if (result.type() != value.type()) {
      return absl::InternalError(
          absl::StrCat("output ", k, " is ", ToString(result.type())));
    }
    for (int64_t i = 0, size = result.size(); i < size; ++i) {
      if (expected[k].Allows(i, result)) continue;
      return absl::InternalError(absl::StrFormat(
          "element %d of output %d is %.17g, not within %.3g of %.17g", i, k,
          result.Get(i), radius.Get(i), value.Get(i)));
    }
  }
  return absl::OkStatus();
}

Trial Trial::FromSeed(uint64_t seed) {
  Random random(seed);
  const std::string source = RandomSource(random);
  absl::StatusOr<ir::Program> program = frontend::LowerText(source);
  if (!program.ok()) {
    absl::FPrintF(stderr, "%s%s\n", source, program.status().message());
  }
  YOLK_CHECK(program.ok());

  Trial trial = {
      .program = *std::move(program),
      .strategies = {Strategy::kNone, Strategy::kGreedy, Strategy::kEGraph}};
  std::swap(trial.strategies[random.Pick({0, 1, 2, 2})],
            trial.strategies.back());
  const bool strict = random.Chance(0.35);
  if (strict) trial.options.math = optimizer::Math::kStrict;
  trial.options.target = RandomTarget(random);
  if (random.Chance(0.01)) {
    trial.options.extraction = optimizer::Extraction::kExact;
  }
  if (random.Chance(0.08)) trial.route = Route::kPrinted;
  trial.guard_the_ends = random.Chance(0.8);
  // Each takes a run of the C compiler.
  if (seed % 250 == 1) {
    trial.route = Route::kBuilt;
    trial.program.num_printed = 0;
  }
  const bool special = random.Chance(strict ? 0.6 : 0.05);
  trial.inputs = RandomInputs(trial.program, special, random);
  // Few programs this small pay for a guard, so most regroup without.
  if (random.Chance(0.7) && !strict)
    trial.options.math = optimizer::Math::kFast;
  return trial;
}

absl::Status Run(const Trial& trial, Tally& tally) {
  ++tally.programs;
  const std::vector<Expected> nodes =
      Expect(trial.program, trial.inputs,
             trial.options.math == optimizer::Math::kStrict);
  std::vector<Expected> expected;
  for (const ir::ValueId output : trial.program.outputs) {
    CountOutput(expected.emplace_back(nodes[output]), tally);
  }

  std::vector<ir::Program> programs = {trial.program};
  const auto blame = [&](absl::string_view stage, const absl::Status& status) {
    return status.ok() ? status
                       : absl::InternalError(absl::StrCat(
                             stage, ": ", status.message(), "\nOptimized:\n",
                             ir::ToToy(programs.back())));
  };
  optimizer::Options options = trial.options;
  for (const Strategy strategy : trial.strategies) {
    options.strategy = strategy;
    YOLK_ASSIGN_OR_RETURN(optimizer::Optimized optimized,
                          optimizer::Optimize(trial.program, options));
    ir::Program& program = programs.emplace_back(std::move(optimized.program));
    if (trial.fault.in_program) trial.fault.in_program(program);
    if (std::count(programs.begin(), programs.end(), program) > 1) continue;
    ++tally.rewritten;
    YOLK_RETURN_IF_ERROR(
        blame("the optimizer",
              Compare(ir::Interpret(program, trial.inputs), expected)));
  }
  return blame("the back end",
               Compare(Execute(trial, programs.back(), tally), expected));
}

std::string ToString(const Trial& trial) {
  constexpr const char* kRoutes[] = {"JIT", "printed and read again", "built"};
  std::string text = absl::StrCat("# ", kRoutes[static_cast<int>(trial.route)]);
  for (const Strategy strategy : trial.strategies) {
    absl::StrAppend(&text, " --optimizer=", Name(strategy));
  }
  const optimizer::Math math = trial.options.math;
  if (math == optimizer::Math::kStrict) text += " --strict";
  if (math == optimizer::Math::kFast) text += " --math=fast";
  if (trial.options.extraction == optimizer::Extraction::kExact) {
    text += " --extract=exact";
  }
  absl::StrAppend(&text, "\n# ", ToString(trial.options.target), "\n");
  for (size_t k = 0; k < trial.inputs.size(); ++k) {
    if (trial.inputs[k].size() > 8) continue;
    absl::StrAppend(&text, "# ", trial.program.parameters[k].name, " =");
    for (int64_t i = 0; i < trial.inputs[k].size(); ++i) {
      absl::StrAppend(&text, " ", trial.inputs[k].Get(i));
    }
    text += "\n";
  }
  return text + ir::ToToy(trial.program);
}

std::string ToString(const Tally& tally) {
  return absl::StrFormat(
      "%d programs, and %d distinct rewritten forms of them\n"
      "%d built as libraries, %d call a library, %d use threads, %d pack "
      "tiles\n"
      "outputs: %d compared bit for bit, %d within a bound, %d mostly open\n",
      tally.programs, tally.rewritten, tally.built, tally.with_library_calls,
      tally.with_several_tasks, tally.with_packed_tiles, tally.exact,
      tally.bounded, tally.open);
}

}  // namespace yolk::differential
