#include "optimizer/search/extraction.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "egraph/extract/exact.h"
#include "egraph/extract/extract.h"
#include "support/cancellation.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

using egraph::Choices;
using egraph::FlatGraph;

// A change is priced only if its estimate is within this factor of the best's.
constexpr double kMaxEstimateRatio = 2;

class Climber {
 public:
  Climber(const Alternatives& alternatives, Search& search)
      : alternatives_(alternatives),
        flat_(alternatives.flat()),
        search_(search) {}

  // Returns whether `choices` are the best so far.
  bool Offer(const Choices& choices) {
    std::optional<std::vector<int>> nodes = ChosenClasses(flat_, choices);
    if (!nodes) return false;
    for (int& entry : *nodes) entry = choices[entry];
    work_ += nodes->size() / 8 + 1;
    if (!priced_.insert(*nodes).second) return false;
    work_ += nodes->size();
    const double price = search_.Price(*alternatives_.ProgramOf(choices));
    if (best_ && price >= best_->price) return false;
    best_ = {choices, price};
    return true;
  }

  Selection Climb() && {
    while (work_ < max_work_ && Improve()) {
    }
    return *std::move(best_);
  }

 private:
  struct Change {
    double estimate;
    int node;

    auto operator<=>(const Change&) const = default;
  };

  // Tries each other node of each class in use, the most promising first.
  bool Improve() {
    bool improved = false;
    for (const Change& change : Changes()) {
      if (work_ >= max_work_) break;
      Choices choices = best_->choices;
      choices[flat_.class_of(change.node)] = change.node;
      improved |= Offer(choices);
    }
    return improved;
  }

  std::vector<Change> Changes() const {
    Choices choices = best_->choices;
    const double limit = kMaxEstimateRatio * DagCost(flat_, choices);
    std::vector<Change> changes;
    const std::vector<int> in_use = *ChosenClasses(flat_, choices);
    for (const int eclass : in_use) {
      const int chosen = choices[eclass];
      for (const int node : flat_.nodes(eclass)) {
        if (node == chosen || flat_.cost(node) > limit) continue;
        choices[eclass] = node;
        const double estimate = DagCost(flat_, choices);
        if (estimate <= limit) changes.push_back({estimate, node});
      }
      choices[eclass] = chosen;
    }
    std::ranges::sort(changes);
    return changes;
  }

  const Alternatives& alternatives_;
  const FlatGraph& flat_;
  Search& search_;
  std::optional<Selection> best_;
  absl::flat_hash_set<std::vector<int>> priced_;
  int64_t work_ = 0;  // In operations priced.
  const int64_t max_work_ = search_.Allowance() / 8;
};

absl::StatusOr<Choices> SolveExactly(const FlatGraph& flat, Search& search) {
  const auto report = [&](double cost, double bound) {
    if (search.options.progress) {
      search.options.progress(absl::StrFormat(
          "solving: within %.1f%% of the bound", 100 * (1 - bound / cost)));
    }
    return CancellableScope::Check().ok();
  };
  // Each problem may take half of what is left for the whole program.
  constexpr int64_t kLeastWork = 1000;
  const int64_t left = egraph::ExactOptions().work - search.solver_work;
  YOLK_ASSIGN_OR_RETURN(
      egraph::ExactResult result,
      ExtractExact(
          flat, {.work = std::max(left / 2, kLeastWork), .progress = report}));
  search.solver_work += result.work;
  std::optional<bool>& proved = search.stats.proved_optimal;
  proved = proved.value_or(true) && result.optimal;
  return std::move(result.choices);
}

}  // namespace

absl::StatusOr<Selection> Extract(const Alternatives& alternatives,
                                  absl::Span<const ir::Program* const> known,
                                  Search& search) {
  const FlatGraph& flat = alternatives.flat();
  Climber climber(alternatives, search);
  YOLK_ASSIGN_OR_RETURN(const Choices shared, ExtractDag(flat, {.effort = 30}));
  for (const ir::Program* program : known) {
    if (const auto choices = alternatives.ChoicesFor(*program, shared)) {
      climber.Offer(*choices);
    }
  }
  climber.Offer(shared);
  if (search.options.extraction == Extraction::kExact) {
    YOLK_ASSIGN_OR_RETURN(const Choices exact, SolveExactly(flat, search));
    climber.Offer(exact);
  }
  return std::move(climber).Climb();
}

}  // namespace yolk::optimizer
