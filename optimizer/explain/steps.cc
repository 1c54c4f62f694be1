#include "optimizer/explain/steps.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backend/plan/cost/cost.h"
#include "ir/printer.h"
#include "optimizer/explain/tracer.h"

namespace yolk::optimizer {
namespace {

constexpr size_t kColumns = 80;
// With more steps than this, exact ones are only named.
constexpr size_t kMaxDetailedSteps = 5;
// With more rows than this, steps are grouped by rule.
constexpr size_t kMaxRows = 10;
// So many of those groups get a row of their own.
constexpr size_t kLeadingRules = 4;

// What a rule changed, or nothing if both sides print alike.
std::pair<std::string, std::string> Sides(const Inference& step) {
  if (step.is_pass()) return {};
  std::string before =
      ir::ToToyExpression(*step.values, step.before, kColumns - 8);
  std::string after =
      ir::ToToyExpression(*step.values, step.after, kColumns - 8);
  if (before == after) return {};
  return {std::move(before), std::move(after)};
}

std::string Change(const Inference& step) {
  const auto [before, after] = Sides(step);
  if (before.empty()) return "";
  const bool fits = before.size() + after.size() + 10 <= kColumns;
  return absl::StrCat("      ", before, fits ? " " : "\n   ", "=> ", after,
                      "\n");
}

// The estimated time of what only the step's left side needs, less that of what
// only its right side does.
double SecondsSaved(const Inference& step, const plan::Target& target) {
  if (step.is_pass()) return 0;
  constexpr int kBefore = 1;
  constexpr int kAfter = 2;
  constexpr int kBoth = kBefore | kAfter;
  std::map<ir::ValueId, int> needs;
  int num_one_sided = 0;
  const auto need = [&](ir::ValueId value, int sides) {
    int& known = needs[value];
    num_one_sided -= known != 0 && known != kBoth;
    known |= sides;
    num_one_sided += known != kBoth;
  };
  need(step.before, kBefore);
  need(step.after, kAfter);
  double saved = 0;
  while (num_one_sided > 0) {
    const auto [value, sides] = *needs.rbegin();
    needs.erase(value);
    const ir::Node& node = step.values->nodes[value];
    absl::InlinedVector<const ir::Type*, 3> types;
    for (const ir::ValueId operand : node.operands) {
      types.push_back(&step.values->type(operand));
      // An input is free, whoever needs it.
      if (!step.values->nodes[operand].operands.empty()) need(operand, sides);
    }
    if (sides == kBoth) continue;
    --num_one_sided;
    saved += (sides == kBefore ? 1 : -1) *
             plan::EstimateSeconds(node.op, types, node.type, target);
  }
  return saved;
}

// One step, or several under one heading.
struct Row {
  void Add(const std::string& name, int count = 1) {
    const auto known = std::ranges::find_if(
        uses, [&](const auto& use) { return use.first == name; });
    (known == uses.end() ? uses.emplace_back(name, 0) : *known).second += count;
  }

  std::string place;
  rules::NumericClass numeric_class;
  std::vector<std::pair<std::string, int>> uses;  // By rule.
  std::string change;
};

std::vector<Row> InOrder(const Derivation& steps, const Options& options) {
  std::vector<Row> rows;
  size_t run = 0;  // The first row that an exact step may join.
  for (const Inference& step : steps) {
    if (rows.size() > kMaxRows) break;
    const std::string name =
        absl::StrCat(step.name, step.backward ? " (backwards)" : "");
    const std::string place = Where(options, step.position);
    const bool detailed = steps.size() <= kMaxDetailedSteps ||
                          step.numeric_class != rules::NumericClass::kExact;
    const auto shared =
        std::ranges::find(rows.begin() + run, rows.end(), place, &Row::place);
    if (!detailed && shared != rows.end()) {
      shared->Add(name);
      continue;
    }
    rows.push_back({.place = place,
                    .numeric_class = step.numeric_class,
                    .change = detailed ? Change(step) : ""});
    rows.back().Add(name);
    if (detailed) run = rows.size();
  }
  return rows;
}

// The uses of one rule.
struct Group {
  void Add(const Inference& step, double seconds) {
    saved += seconds;
    if (count++ > 0 && seconds <= best_saved) return;
    best = &step;
    best_saved = seconds;
  }

  int count = 0;
  double saved = 0;
  const Inference* best = nullptr;  // The use that saves the most,
  double best_saved = 0;            // and how much.
};

std::vector<Row> ByRule(const Derivation& steps, const Options& options) {
  std::map<std::string, Group> by_name;
  for (const Inference& step : steps) {
    by_name[step.name].Add(step, SecondsSaved(step, options.target));
  }
  std::vector<Group> groups;
  groups.reserve(by_name.size());
  for (const auto& [name, group] : by_name) groups.push_back(group);
  // A rule that costs much time is there to open the way for another.
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::pair(group.saved > 0 ? -group.saved : group.saved / 2,
                     group.best);
  });

  std::vector<Row> rows;
  std::map<rules::NumericClass, Row> others;
  for (const Group& group : groups) {
    const Inference& step = *group.best;
    constexpr double kLeastShare = 0.01;
    if (rows.size() < kLeadingRules &&
        std::abs(group.saved) >= kLeastShare * std::abs(groups[0].saved)) {
      rows.push_back({Where(options, step.position),
                      step.numeric_class,
                      {{step.name, group.count}},
                      Change(step)});
    } else {
      others.try_emplace(step.numeric_class, Row{"also", step.numeric_class})
          .first->second.Add(step.name, group.count);
    }
  }
  for (auto& [numeric_class, row] : others) rows.push_back(std::move(row));
  return rows;
}

}  // namespace

std::string DescribeSteps(const Derivation& steps, const Options& options) {
  if (steps.empty()) return "No rewrite makes it faster.\n";
  std::string text = "Steps\n";
  std::vector<Row> rows = InOrder(steps, options);
  if (rows.size() > kMaxRows) {
    text = absl::StrCat(
        "Steps, ", steps.size(),
        " in all, by rule: first those that matter most to the time\n");
    rows = ByRule(steps, options);
  }
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.place.size());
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

std::vector<Saving> ShareSaving(const Derivation& steps, double seconds,
                                const Options& options) {
  std::map<std::pair<Position, std::string>, Group> groups;
  double total = 0;
  for (const Inference& step : steps) {
    // A step that only opens the way for another gets next to nothing.
    constexpr double kLeastSeconds = 1e-12;
    const double saved =
        std::max(SecondsSaved(step, options.target), kLeastSeconds);
    groups[{step.position, step.name}].Add(step, saved);
    total += saved;
  }
  std::vector<Saving> savings;
  for (const auto& [key, group] : groups) {
    const Inference& step = *group.best;
    auto [before, after] = Sides(step);
    savings.push_back({step.name, step.position, seconds * group.saved / total,
                       std::move(before), std::move(after)});
  }
  return savings;
}

}  // namespace yolk::optimizer
