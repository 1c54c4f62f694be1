#include "optimizer/explain.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "backend/plan/cost.h"
#include "backend/plan/planner.h"
#include "ir/printer.h"
#include "optimizer/explain/tracer.h"
#include "optimizer/guard/guards.h"
#include "optimizer/pipeline.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

constexpr size_t kColumns = 80;
// With more steps than this, exact ones are only named.
constexpr size_t kMaxDetailedSteps = 5;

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
  for (const absl::string_view line :
       absl::StrSplit(toy, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "  ", line, "\n");
  }
  return text;
}

// What a rule changed, or nothing if both sides print alike.
std::string Change(const Inference& step) {
  const auto expression = [](const ir::Program& side) {
    return ir::ToToyExpression(side, side.outputs[0], kColumns - 8);
  };
  const std::string before = expression(step.before);
  const std::string after = expression(step.after);
  if (before == after) return "";
  const bool fits = before.size() + after.size() + 10 <= kColumns;
  return absl::StrCat("      ", before, fits ? " " : "\n   ", "=> ", after,
                      "\n");
}

// One step, or several exact ones at one place.
struct Row {
  std::string place;
  rules::NumericClass numeric_class;
  std::vector<std::pair<std::string, int>> uses;  // By rule.
  std::string change;

  void Add(const Inference& step) {
    const std::string name =
        absl::StrCat(step.name, step.backward ? " (backwards)" : "");
    const auto known = std::ranges::find_if(
        uses, [&](const auto& use) { return use.first == name; });
    ++(known == uses.end() ? uses.emplace_back(name, 0) : *known).second;
  }
};

std::vector<Row> MakeRows(const Derivation& steps, const Options& options) {
  std::vector<Row> rows;
  size_t run = 0;  // The first row that an exact step may join.
  for (const Inference& step : steps) {
    const std::string place = Where(options, step.position);
    const bool detailed = steps.size() <= kMaxDetailedSteps ||
                          step.numeric_class != rules::NumericClass::kExact;
    const auto shared =
        std::ranges::find(rows.begin() + run, rows.end(), place, &Row::place);
    if (!detailed && shared != rows.end()) {
      shared->Add(step);
      continue;
    }
    rows.push_back({.place = place,
                    .numeric_class = step.numeric_class,
                    .change = detailed && !step.is_pass ? Change(step) : ""});
    rows.back().Add(step);
    if (detailed) run = rows.size();
  }
  return rows;
}

std::string StepList(const Derivation& steps, const Options& options) {
  if (steps.empty()) return "No rewrite makes it faster.\n";
  const std::vector<Row> rows = MakeRows(steps, options);
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.place.size());

  std::string text = "Steps\n";
  for (const Row& row : rows) {
    std::string line = absl::StrFormat("  %-*s  %-10s ", width, row.place,
                                       Name(row.numeric_class));
    for (const auto& use : row.uses) {
      const auto& [name, count] = use;
      const std::string item =
          absl::StrCat(" ", name, count > 1 ? absl::StrCat(" x", count) : "",
                       &use == &row.uses.back() ? "" : ",");
      if (line.back() == ',' && line.size() + item.size() > kColumns) {
        absl::StrAppend(&text, std::exchange(line, "     "), "\n");
      }
      line += item;
    }
    absl::StrAppend(&text, line, "\n", row.change);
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
      costs, "\n", StepList(chosen.best.steps, options),
      chosen.guarded
          ? "\n" + guard::Describe(*chosen.guarded, options.file_name)
          : "");
}

}  // namespace yolk::optimizer
