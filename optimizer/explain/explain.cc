#include "optimizer/explain/explain.h"

#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "ir/printer.h"
#include "optimizer/explain/steps.h"
#include "optimizer/guard/guards.h"
#include "optimizer/pipeline.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

// Of a longer program, only so many lines from each end are shown.
constexpr size_t kLinesAtEachEnd = 16;

// "1.5 G" and the like, in steps of a thousand from the first prefix.
std::string Scaled(double value,
                   std::initializer_list<absl::string_view> prefixes,
                   absl::string_view unit) {
  const auto* prefix = prefixes.begin();
  for (; value >= 999.5 && prefix + 1 != prefixes.end(); ++prefix) value /= 1e3;
  return absl::StrFormat("%.3g %s%s", value, *prefix, unit);
}

std::string CostRow(absl::string_view form, const ir::Program& program,
                    const Options& options) {
  const plan::Cost cost =
      plan::Predict(plan::MakePlan(program, options.target));
  const auto large = [](double value, absl::string_view unit) {
    return Scaled(value, {"", "k", "M", "G", "T", "P"}, unit);
  };
  return absl::StrFormat("  %-9s %10s %12s %10s %12s\n", form,
                         Scaled(1e9 * cost.seconds, {"n", "u", "m", ""}, "s"),
                         large(cost.flops, "FLOP"), large(cost.bytes, "B"),
                         large(cost.temporary_bytes, "B"));
}

std::string Listing(absl::string_view title, const ir::Program& program) {
  std::string text = absl::StrCat(title, "\n");
  const std::string toy = ir::ToToy(program, {.abridge_constants = true});
  const std::vector<absl::string_view> lines =
      absl::StrSplit(toy, '\n', absl::SkipEmpty());
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i == kLinesAtEachEnd && lines.size() > 3 * kLinesAtEachEnd) {
      const size_t skipped = lines.size() - 2 * kLinesAtEachEnd;
      absl::StrAppend(&text, "    # ... ", skipped, " more lines\n");
      i += skipped;
    }
    absl::StrAppend(&text, "  ", lines[i], "\n");
  }
  return text;
}

}  // namespace

absl::StatusOr<std::string> Explain(const ir::Program& program,
                                    const Options& options) {
  std::string costs =
      absl::StrFormat("%-11s %10s %12s %10s %12s\n", "Predicted", "time",
                      "arithmetic", "traffic", "temporaries");
  Outcome chosen;
  for (const Strategy strategy :
       {Strategy::kNone, Strategy::kGreedy, Strategy::kEGraph}) {
    const bool is_chosen = strategy == options.strategy;
    Options variant = options;
    variant.strategy = strategy;
    if (!is_chosen) variant.trace = nullptr;
    Search search{variant, /*explains=*/is_chosen};
    YOLK_ASSIGN_OR_RETURN(Outcome result, RunPipeline(program, search));
    costs +=
        CostRow(strategy == Strategy::kNone ? "written" : Name(strategy),
                result.guarded ? result.guarded->program : result.best.program,
                options);
    if (is_chosen) chosen = std::move(result);
  }
  return absl::StrCat(
      Listing("Before", program), Listing("After", chosen.best.program), "\n",
      costs, "\n", DescribeSteps(chosen.best.steps, options),
      chosen.guarded
          ? "\n" + guard::Describe(*chosen.guarded, options.file_name)
          : "");
}

}  // namespace yolk::optimizer
