#include "optimizer/search/strategy.h"

#include <iterator>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/extraction.h"
#include "optimizer/search/greedy.h"
#include "optimizer/search/parts.h"
#include "optimizer/search/saturation.h"
#include "support/cancellation.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

// A program of up to this many operations is first searched whole.
constexpr int kMaxWholeOperations = 48;
// A search that runs out of work starts afresh from its best program.
constexpr int kMaxRounds = 3;
// Each sweep over a program cuts it in other places. Small parts saturate where
// large ones run out of work.
constexpr int kPartSizes[] = {32, 12, 20};
constexpr int kMaxSweeps = 48;
// No further sweep starts once this much work is spent.
constexpr int64_t kMaxSweepingWork = 1'000'000;

void Adopt(Candidate next, Candidate& best) {
  best.program = std::move(next.program);
  best.price = next.price;
  best.steps.insert(best.steps.end(),
                    std::make_move_iterator(next.steps.begin()),
                    std::make_move_iterator(next.steps.end()));
}

struct Found {
  Candidate best;
  bool saturated;
};

absl::StatusOr<Found> SaturateAndExtract(const ir::Program& program,
                                         const ir::Program& rival,
                                         Search& search) {
  YOLK_RETURN_IF_ERROR(CancellableScope::Check());
  ProgramGraph forms(program, search);
  YOLK_ASSIGN_OR_RETURN(const bool saturated, Saturate(forms, search));
  const Stopwatch watch;
  const Alternatives alternatives(forms, search.options.target);
  YOLK_ASSIGN_OR_RETURN(const Selection selection,
                        Extract(alternatives, {&program, &rival}, search));
  Candidate best{*alternatives.ProgramOf(selection.choices), selection.price};
  search.stats.extraction_seconds += watch.seconds();
  if (search.explains) {
    YOLK_RETURN_IF_ERROR(AppendProof(forms.graph, search.matchers(), program,
                                     best.program, best.steps));
  }
  return Found{std::move(best), saturated};
}

// The best form of a small program, or else `rival`, which is one of them.
absl::StatusOr<Found> SearchEGraph(const ir::Program& program, Candidate rival,
                                   Search& search) {
  YOLK_ASSIGN_OR_RETURN(Found found,
                        SaturateAndExtract(program, rival.program, search));
  Candidate& best = found.best;
  if (!Beats(best, rival)) best = std::move(rival);
  double start_price = search.Price(program);
  for (int round = 1; round < kMaxRounds && !found.saturated &&
                      IsClearlyCheaper(best.price, start_price);
       ++round) {
    start_price = best.price;
    YOLK_ASSIGN_OR_RETURN(
        Found next, SaturateAndExtract(best.program, best.program, search));
    found.saturated = next.saturated;
    if (Beats(next.best, best)) Adopt(std::move(next.best), best);
  }
  return found;
}

// Searches a program part by part. Equal parts, such as the layers of a
// network, are searched once.
class Sweeper {
 public:
  Sweeper(Strategy strategy, Search& search)
      : strategy_(strategy), search_(search) {}

  absl::Status Improve(Candidate& best) && {
    int idle_sweeps = 0;
    for (int sweep = 0; sweep < kMaxSweeps && idle_sweeps < 2; ++sweep) {
      if (sweep > 0 && search_.work > kMaxSweepingWork) break;
      const int part_size = kPartSizes[sweep % std::size(kPartSizes)];
      if (CountOperations(best.program) <= part_size) continue;
      const Order order =
          sweep % 2 == 0 ? Order::kDeepFirst : Order::kShallowFirst;
      YOLK_ASSIGN_OR_RETURN(const bool improved, Sweep(part_size, order, best));
      idle_sweeps = improved ? 0 : idle_sweeps + 1;
    }
    return absl::OkStatus();
  }

 private:
  // Returns whether it improved `best`.
  absl::StatusOr<bool> Sweep(int part_size, Order order, Candidate& best) {
    Candidate next;
    YOLK_ASSIGN_OR_RETURN(next.program,
                          MapParts(Reorder(best.program, order), part_size,
                                   [&](const ir::Program& part) {
                                     return Optimize(part, next);
                                   }));
    // Parts are priced without their neighbours, so the whole has the last
    // word.
    next.price = search_.Seconds(next.program);
    best.price = search_.Seconds(best.program);
    const bool improved = Beats(next, best);
    if (improved || next.price < best.price) Adopt(std::move(next), best);
    return improved;
  }

  // Appends the steps that it takes to those of `whole`.
  absl::StatusOr<ir::Program> Optimize(const ir::Program& part,
                                       Candidate& whole) {
    YOLK_RETURN_IF_ERROR(CancellableScope::Check());
    const auto [known, is_new] = known_.try_emplace(part);
    ir::Program& result = known->second;
    if (!is_new) {
      // Its names and positions are those of the part that it was made for.
      for (ir::Node& node : result.nodes) {
        node.origin = {part.nodes.back().origin.position};
      }
      return result;
    }
    search_.StartFrom(part);
    YOLK_ASSIGN_OR_RETURN(Candidate best, RewriteGreedily(part, search_));
    if (strategy_ == Strategy::kEGraph) {
      YOLK_ASSIGN_OR_RETURN(Found found,
                            SearchEGraph(part, std::move(best), search_));
      best = std::move(found.best);
    }
    result = best.program;
    Adopt(std::move(best), whole);
    return result;
  }

  const Strategy strategy_;
  Search& search_;
  absl::flat_hash_map<ir::Program, ir::Program> known_;
};

}  // namespace

absl::Status Improve(Candidate& best, Search& search) {
  if (best.program.nodes.empty()) return absl::OkStatus();
  const ir::Program written = best.program;
  const bool is_small = CountOperations(written) <= kMaxWholeOperations;

  Candidate found{written};
  const int64_t work_limit = search.work + search.Allowance();
  if (is_small) {
    search.StartFrom(written);
    YOLK_ASSIGN_OR_RETURN(found, RewriteGreedily(written, search));
  }
  if (!is_small || search.work > work_limit) {
    YOLK_RETURN_IF_ERROR(Sweeper(Strategy::kGreedy, search).Improve(found));
  }
  if (search.options.strategy == Strategy::kGreedy) {
    Adopt(std::move(found), best);
    return absl::OkStatus();
  }

  // The e-graph has a budget of its own, and greedy's result to beat.
  search.work = 0;
  const double greedy_seconds = search.Seconds(found.program);
  bool saturated = false;
  if (is_small) {
    search.StartFrom(written);
    YOLK_ASSIGN_OR_RETURN(Found whole,
                          SearchEGraph(written, std::move(found), search));
    found = std::move(whole.best);
    saturated = whole.saturated;
  }
  if (!saturated) {
    YOLK_RETURN_IF_ERROR(Sweeper(Strategy::kEGraph, search).Improve(found));
  }
  search.stats.winner =
      IsClearlyCheaper(search.Seconds(found.program), greedy_seconds)
          ? "e-graph"
      : found.program == written ? "as written"
                                 : "greedy (a tie)";
  Adopt(std::move(found), best);
  return absl::OkStatus();
}

}  // namespace yolk::optimizer
