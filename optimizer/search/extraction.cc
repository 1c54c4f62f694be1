#include "optimizer/search/extraction.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "egraph/extract/exact.h"
#include "egraph/extract/extract.h"
#include "egraph/extract/selection.h"
#include "optimizer/search/appraiser.h"
#include "support/cancellation.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

using egraph::Choices;
using egraph::FlatGraph;
using egraph::internal::Selection;

using Move = std::vector<int>;  // Nodes to choose together.

// A program with no more classes than this is planned whole at each change.
constexpr size_t kMostPlannedWhole = 64;
// Steps of a Selection, for each node of the graph.
constexpr int64_t kStepsPerNode = 100;
// ExtractDag finds more sharing, but only where its walks are short.
constexpr int kMostNodesForDag = 20'000;

// Where `to` differs from `from`, as moves that touch no class in common.
std::vector<Move> Differences(const FlatGraph& flat, const Selection& from,
                              const Selection& to) {
  const auto node_in = [](const Selection& selection, int eclass) {
    return selection.uses(eclass) > 0 ? selection.choices()[eclass]
                                      : egraph::kNoChoice;
  };
  const auto differs = [&](int eclass) {
    return node_in(from, eclass) != node_in(to, eclass);
  };
  std::vector<int> leaders(flat.num_classes());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto find = [&](int eclass) {
    while (leaders[eclass] != eclass) {
      eclass = leaders[eclass] = leaders[leaders[eclass]];
    }
    return eclass;
  };
  for (const Selection* selection : {&from, &to}) {
    for (const int eclass : selection->ClassesInUse()) {
      if (!differs(eclass)) continue;
      for (const int child : flat.children(selection->choices()[eclass])) {
        // One constant may serve all over the program.
        const int node = selection->choices()[child];
        if (differs(child) && !flat.children(node).empty()) {
          leaders[find(child)] = find(eclass);
        }
      }
    }
  }
  std::vector<Move> moves(flat.num_classes());
  for (const int eclass : to.ClassesInUse()) {
    if (differs(eclass)) moves[find(eclass)].push_back(to.choices()[eclass]);
  }
  std::erase_if(moves, [](const Move& move) { return move.empty(); });
  return moves;
}

class Climber {
 public:
  Climber(const Alternatives& alternatives, Search& search)
      : alternatives_(alternatives),
        flat_(alternatives.flat()),
        users_(flat_),
        search_(search),
        appraiser_(alternatives, users_, search) {
    for (const ProgramGraph::TermIds& terms : alternatives.forms().programs()) {
      Choices choices(flat_.num_classes(), egraph::kNoChoice);
      for (const int node : alternatives.NodesOf(terms)) {
        int& choice = choices[flat_.class_of(node)];
        if (choice == egraph::kNoChoice) choice = node;
      }
      AddStart(std::move(choices));
    }
  }

  void AddStart(Choices choices) {
    AddStart(Selection(flat_, users_, std::move(choices)));
  }

  // Adds the program that is cheapest by the estimates.
  absl::Status AddEstimated() {
    const int64_t steps = kStepsPerNode * flat_.num_nodes();
    std::vector<Selection> found;
    for (int round = 0; round < 2; ++round) {
      found.push_back(
          (round == 0 ? starts_.back().selection : found.back()).Reshared());
      found.back().Descend(steps);
    }
    if (flat_.num_nodes() <= kMostNodesForDag) {
      YOLK_ASSIGN_OR_RETURN(Choices shared, ExtractDag(flat_, {.effort = 30}));
      found.emplace_back(flat_, users_, std::move(shared));
    }
    AddStart(std::ranges::min(found, {}, [&](const Selection& selection) {
      return DagCost(flat_, selection.choices());
    }));
    return absl::OkStatus();
  }

  // With `switches`, it also tries each other node of each class in use.
  absl::StatusOr<Extracted> Climb(bool switches) && {
    const Start& first = *std::ranges::min_element(starts_, {}, &Start::price);
    best_ = first.selection;
    price_ = first.price;
    work_limit_ = appraiser_.work() +
                  search_.PricingAllowance(alternatives_.forms().written());
    step_limit_ = best_->steps() + 10 * kStepsPerNode * flat_.num_nodes();

    std::vector<Move> moves;
    if (switches) {
      for (const Start& other : starts_) {
        const std::vector<Move> parts =
            Differences(flat_, *best_, other.selection);
        if (parts.size() < 2) continue;
        moves.insert(moves.end(), parts.begin(), parts.end());
      }
    }
    for (const ProgramGraph::TermIds& terms :
         alternatives_.forms().proposals()) {
      moves.push_back(alternatives_.NodesOf(terms));
    }
    constexpr int kMostRounds = 12;
    for (int round = 0; round < kMostRounds && HasWork(); ++round) {
      YOLK_RETURN_IF_ERROR(CancellableScope::Check());
      if (!TryMoves(moves, switches)) break;
    }

    // A window is priced without the rest, so the whole has the last word.
    if (!price_) price_ = appraiser_.Price(*best_);
    return Extracted{
        (*price_ < first.price ? *best_ : first.selection).choices(),
        std::min(*price_, first.price), starts_[0].price};
  }

 private:
  struct Start {
    Selection selection;
    double price;
  };

  // Returns whether the nodes in use are new to it.
  bool Remember(const Selection& selection) {
    std::vector<int> nodes = selection.ClassesInUse();
    for (int& entry : nodes) entry = selection.choices()[entry];
    return priced_.insert(std::move(nodes)).second;
  }

  void AddStart(Selection selection) {
    if (!Remember(selection)) return;
    const double price = appraiser_.Price(selection);
    starts_.push_back({std::move(selection), price});
  }

  bool HasWork() const {
    return appraiser_.work() < work_limit_ && best_->steps() < step_limit_;
  }

  // Tries the moves, the most promising first. Returns whether any was kept.
  bool TryMoves(std::vector<Move> moves, bool switches) {
    best_->CompleteUnused();
    const std::vector<int> in_use = best_->ClassesInUse();
    plans_whole_ =
        in_use.size() <= kMostPlannedWhole || search_.repetition != nullptr;
    if (plans_whole_ && !price_) price_ = appraiser_.Price(*best_);
    for (const int eclass : in_use) {
      for (const int node : flat_.nodes(eclass)) {
        if (switches && node != best_->choices()[eclass]) {
          moves.push_back({node});
        }
      }
    }
    const double total = DagCost(flat_, best_->choices());
    std::vector<std::pair<double, const Move*>> ranked;
    for (const Move& move : moves) {
      if (!HasWork()) break;
      const std::optional<Selection::Trade> trade = best_->Try(move);
      if (!trade) continue;
      best_->Undo();
      if (IsPromising(*trade, total)) {
        // Estimates are off by this much, so of two moves that seem to change
        // nothing, the one on the dearer operations may gain more.
        constexpr double kDoubt = 1.25;
        ranked.emplace_back(trade->paid - kDoubt * trade->saved, &move);
      }
    }
    std::ranges::sort(ranked);
    bool improved = false;
    for (const auto& [rank, move] : ranked) {
      if (appraiser_.work() >= work_limit_) break;
      const std::optional<Selection::Trade> trade = best_->Try(*move);
      if (!trade) continue;
      if (!IsPromising(*trade, total)) {
        best_->Undo();
      } else {
        improved |= plans_whole_ ? JudgeWhole() : JudgeWindow(*move);
      }
    }
    return improved;
  }

  // Whether the estimate at most doubles: that of a small program, or that of
  // the part of a large one that changes.
  bool IsPromising(const Selection::Trade& trade, double total) const {
    constexpr double kSlack = 0.01;  // Of the average class's time.
    const double slack =
        plans_whole_ ? total
                     : trade.saved + kSlack * total / flat_.num_classes();
    return trade.paid - trade.saved <= slack;
  }

  // These two keep or undo the change that is being tried, and say which.
  bool JudgeWhole() {
    const bool is_new = Remember(*best_);
    const double price = is_new ? appraiser_.Price(*best_) : 0;
    if (!is_new || price >= *price_) {
      best_->Undo();
      return false;
    }
    best_->Keep();
    price_ = price;
    return true;
  }

  bool JudgeWindow(const Move& move) {
    const Appraiser::Window window = appraiser_.Around(*best_);
    // A move that has failed is tried again only if it touches other classes.
    std::vector<int> attempt = move;
    attempt.insert(attempt.end(), window.begin(), window.end());
    const bool is_new = priced_.insert(std::move(attempt)).second;
    const double after = is_new ? appraiser_.Price(*best_, window) : 0;
    best_->Undo();
    if (!is_new || after >= appraiser_.Price(*best_, window)) return false;
    best_->Try(move);
    best_->Keep();
    price_.reset();
    return true;
  }

  const Alternatives& alternatives_;
  const FlatGraph& flat_;
  const egraph::internal::Users users_;
  Search& search_;
  Appraiser appraiser_;
  std::vector<Start> starts_;  // The written program first.
  absl::flat_hash_set<std::vector<int>> priced_;

  std::optional<Selection> best_;
  std::optional<double> price_;  // Of the whole, where that is known.
  bool plans_whole_ = false;
  int64_t work_limit_ = 0;
  int64_t step_limit_ = 0;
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

absl::StatusOr<Extracted> Extract(const Alternatives& alternatives,
                                  Search& search) {
  Climber climber(alternatives, search);
  YOLK_RETURN_IF_ERROR(climber.AddEstimated());
  if (search.options.extraction == Extraction::kExact) {
    YOLK_ASSIGN_OR_RETURN(Choices exact,
                          SolveExactly(alternatives.flat(), search));
    climber.AddStart(std::move(exact));
  }
  return std::move(climber).Climb(/*switches=*/true);
}

absl::StatusOr<Extracted> TakeProposals(const Alternatives& alternatives,
                                        Search& search) {
  return Climber(alternatives, search).Climb(/*switches=*/false);
}

}  // namespace yolk::optimizer
