#include "optimizer/optimizer.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "optimizer/guard/baseline.h"
#include "optimizer/guard/guards.h"
#include "optimizer/passes/passes.h"
#include "optimizer/pipeline.h"
#include "optimizer/search/strategy.h"
#include "optimizer/solve/solvers.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

using rules::NumericClass;
using rules::Pass;

absl::Status CheckTracedRules(const Options& options) {
  for (const std::string& name : options.traced_rules) {
    std::vector<absl::string_view> names;
    for (const auto& parsed : options.rules.catalog().rules) {
      names.emplace_back(parsed->rule.name);
    }
    for (const solve::Solver& solver : solve::kSolvers) {
      names.push_back(solver.name);
    }
    if (std::ranges::find(names, name) == names.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "there is no rule named ", Quote(name), DidYouMean(name, names)));
    }
  }
  return absl::OkStatus();
}

bool HaveOneSignature(const ir::Program& a, const ir::Program& b) {
  const auto same_output = [&](ir::ValueId x, ir::ValueId y) {
    return a.type(x) == b.type(y);
  };
  return std::ranges::equal(a.parameters, b.parameters, {},
                            &ir::Parameter::type, &ir::Parameter::type) &&
         std::ranges::equal(a.outputs, b.outputs, same_output) &&
         a.num_printed == b.num_printed;
}

// Of the first operation of `before` that `after` does not have in its place.
Position FirstChange(const ir::Program& before, const ir::Program& after) {
  const auto changed = std::ranges::mismatch(before.nodes, after.nodes).in1;
  const auto placed =
      std::find_if(changed, before.nodes.end(), [](const ir::Node& node) {
        return !node.operands.empty() && node.origin.position.known();
      });
  return (placed == before.nodes.end() ? before.nodes.back() : *placed)
      .origin.position;
}

// Notes that a pass made `after` of `before`, if the search explains itself.
void NotePass(const Search& search, absl::string_view name,
              NumericClass numeric_class, const ir::Program& before,
              const ir::Program& after, Derivation& steps) {
  if (!search.explains || before == after) return;
  steps.push_back({.name = std::string(name),
                   .numeric_class = numeric_class,
                   .position = FirstChange(before, after)});
}

absl::Status RunPass(const Pass& pass, Candidate& current, Search& search) {
  const Stopwatch watch;
  YOLK_ASSIGN_OR_RETURN(ir::Program next, pass.run(current.program));
  if (!HaveOneSignature(current.program, next)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "pass ", Quote(pass.name), " changed the parameters or the outputs"));
  }
  NotePass(search, pass.name, pass.numeric_class, current.program, next,
           current.steps);
  current.program = std::move(next);
  search.stats.pass_seconds += watch.seconds();
  return absl::OkStatus();
}

absl::Status Fold(Candidate& current, Search& search) {
  return RunPass({"fold-constants", NumericClass::kExact, FoldConstants},
                 current, search);
}

struct Rewritten {
  Candidate best;
  // The same before constants were folded, so with all its arithmetic in view.
  ir::Program unfolded;
};

// The best that the search makes of `written`, which has its price.
absl::StatusOr<Rewritten> Rewrite(const Candidate& written, Search& search) {
  YOLK_ASSIGN_OR_RETURN(Candidate best, Prepare(written, search));
  YOLK_RETURN_IF_ERROR(Improve(best, search));
  ir::Program unfolded = RestoreUnitAxes(best.program, written.program);
  // Rules fold nothing, but they do bring constants together.
  YOLK_RETURN_IF_ERROR(Fold(best, search));
  best.program = RestoreUnitAxes(best.program, written.program);
  best.price = search.Seconds(best.program);
  if (!Beats(best, written)) return Rewritten{written, written.program};
  return Rewritten{std::move(best), std::move(unfolded)};
}

// What `--strict` makes of `written`.
absl::StatusOr<Rewritten> RewriteExactly(const Candidate& written,
                                         Search& search) {
  const Stopwatch watch;
  Options options = search.options;
  options.math = Math::kStrict;
  options.trace = nullptr;
  Search exact{options, search.explains, search.repetition};
  absl::StatusOr<Rewritten> result = Rewrite(written, exact);
  search.stats.guard_seconds += watch.seconds();
  return result;
}

// `regrouped` under guards if that pays, or else what exact rules alone give.
absl::StatusOr<Outcome> Guard(Rewritten regrouped, const Candidate& written,
                              Search& search) {
  YOLK_ASSIGN_OR_RETURN(Rewritten exact, RewriteExactly(written, search));
  const Stopwatch watch;
  const guard::Baseline baseline(regrouped.unfolded,
                                 {&written.program, &exact.unfolded});
  std::optional<guard::Guarded> guarded =
      guard::AddGuards(regrouped.unfolded, baseline, regrouped.best.price);
  if (!guarded) return Outcome{std::move(regrouped.best)};

  guarded->program = FoldConstants(guarded->program);
  const double seconds =
      search.Seconds(guarded->program) + guarded->verdict.Seconds();
  Stats& stats = search.stats;
  stats.guard_seconds += watch.seconds();
  // A call that falls back pays for both forms. Some 4% do on ordinary data,
  // and more where a long sum cancels, as a gradient's does.
  constexpr double kRisk = 1.06;
  constexpr double kRiskOfOffsets = 1.15;
  const double risk = guarded->opens_difference ? kRiskOfOffsets : kRisk;
  if (search.weighs_guards() &&
      !IsClearlyCheaper(risk * seconds, exact.best.price)) {
    stats.winner = "exact rules alone (regrouping does not pay for its guards)";
    return Outcome{std::move(exact.best)};
  }
  stats.guards = std::ssize(guarded->guards);
  guarded->fallback = std::move(exact.best.program);
  return Outcome{std::move(regrouped.best), /*regrouped=*/true,
                 std::make_shared<const guard::Guarded>(*std::move(guarded))};
}

}  // namespace

absl::string_view Name(Strategy strategy) {
  constexpr absl::string_view kNames[] = {"none", "greedy", "egraph",
                                          "solvers"};
  return kNames[static_cast<int>(strategy)];
}

absl::StatusOr<Candidate> RunPasses(const ir::Program& program,
                                    Search& search) {
  const Options& options = search.options;
  YOLK_RETURN_IF_ERROR(CheckTracedRules(options));
  Candidate current{program};
  YOLK_RETURN_IF_ERROR(Fold(current, search));
  if (options.strategy == Strategy::kNone) return current;
  for (const Pass& pass : options.rules.catalog().passes) {
    if (search.is_strict() && pass.numeric_class != NumericClass::kExact)
      continue;
    YOLK_RETURN_IF_ERROR(RunPass(pass, current, search));
  }
  return current;
}

absl::StatusOr<Candidate> Prepare(const Candidate& written, Search& search) {
  Candidate narrow = written;
  YOLK_RETURN_IF_ERROR(
      RunPass({"narrow-to-windows", NumericClass::kExact, NarrowToWindows},
              narrow, search));
  Candidate prepared{DropUnitAxes(narrow.program), 0, std::move(narrow.steps)};
  if (search.explains) {
    NotePass(search, "drop-unit-axes", NumericClass::kExact, narrow.program,
             RestoreUnitAxes(prepared.program, written.program),
             prepared.steps);
  }
  YOLK_RETURN_IF_ERROR(RunPass(
      {"protect-cancellation", NumericClass::kExact, ProtectCancellation},
      prepared, search));
  if (search.options.math == Math::kChecked) {
    YOLK_RETURN_IF_ERROR(
        RunPass({"protect-exact-sums", NumericClass::kExact, ProtectExactSums},
                prepared, search));
    YOLK_RETURN_IF_ERROR(
        RunPass({"protect-normalized", NumericClass::kExact, ProtectNormalized},
                prepared, search));
  }
  return prepared;
}

absl::StatusOr<Outcome> RunPipeline(const ir::Program& program,
                                    Search& search) {
  const CompilerScope scope;
  YOLK_ASSIGN_OR_RETURN(Candidate written, RunPasses(program, search));
  if (search.options.strategy == Strategy::kNone) {
    return Outcome{std::move(written)};
  }
  written.price = search.Seconds(written.program);
  YOLK_ASSIGN_OR_RETURN(Rewritten found, Rewrite(written, search));
  if (search.is_strict()) return Outcome{std::move(found.best)};
  const bool regrouped = guard::IsRegrouped(found.unfolded, written.program);
  if (!regrouped || search.options.math == Math::kFast) {
    return Outcome{std::move(found.best), regrouped};
  }
  return Guard(std::move(found), written, search);
}

absl::StatusOr<Optimized> Optimize(const ir::Program& program,
                                   const Options& options) {
  Search search{options};
  YOLK_ASSIGN_OR_RETURN(Outcome outcome, RunPipeline(program, search));
  return Optimized{std::move(outcome.best.program), std::move(search.stats),
                   outcome.regrouped, std::move(outcome.guarded)};
}

}  // namespace yolk::optimizer
