#include "optimizer/search/strategy.h"

#include <utility>

#include "optimizer/search/alternatives.h"
#include "optimizer/search/extraction.h"
#include "optimizer/search/greedy.h"
#include "optimizer/search/program_graph.h"
#include "optimizer/search/saturation.h"
#include "optimizer/search/sweeps.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

constexpr int kMaxRounds = 4;

// Replaces `best`, which `forms` was made from, with what `extract` finds there
// unless that is no better. Returns whether it is clearly cheaper.
absl::StatusOr<bool> Choose(ProgramGraph& forms, decltype(Extract) extract,
                            Search& search, Candidate& best) {
  const Stopwatch watch;
  const Alternatives alternatives(forms, search);
  YOLK_ASSIGN_OR_RETURN(const Extracted found, extract(alternatives, search));
  Candidate next{alternatives.ProgramOf(found.choices), found.price};
  search.stats.extraction_seconds += watch.seconds();
  if (next.program == best.program) return false;
  if (search.explains) {
    YOLK_RETURN_IF_ERROR(AppendProof(forms.graph(), search.matchers(),
                                     best.program, next.program, next.steps));
  }
  Adopt(std::move(next), best);
  return IsClearlyCheaper(found.price, found.written_price);
}

// A graph that runs out of work is full of forms that have lost. So the next
// round starts afresh from the best program.
absl::Status SearchEGraph(Candidate& best, Search& search) {
  search.StartFrom(best.program);
  for (int round = 0; round < kMaxRounds; ++round) {
    ProgramGraph forms(best.program, search, ProgramGraph::Seeds::kDescents);
    // In a long program, what the solvers make needless is pruned first, or the
    // rules would spend their work on it.
    const bool prunes =
        round == 0 && IsLong(best.program) && !forms.proposals().empty();
    bool saturated = false;
    if (!prunes) {
      YOLK_ASSIGN_OR_RETURN(saturated, Saturate(forms, search));
    }
    YOLK_ASSIGN_OR_RETURN(const bool gained,
                          Choose(forms, Extract, search, best));
    if (!prunes && (saturated || !gained)) break;
  }
  return absl::OkStatus();
}

// Takes the solvers' proposals for as long as they help. Returns whether any
// did.
absl::StatusOr<bool> SolveGreedily(const ir::Program& written, Candidate& best,
                                   Search& search) {
  search.StartFrom(written);
  int round = 0;
  for (; round < kMaxRounds; ++round) {
    ProgramGraph forms(best.program, search, ProgramGraph::Seeds::kProposals);
    YOLK_RETURN_IF_ERROR(forms.graph().analysis().mistake());
    if (forms.proposals().empty()) break;
    YOLK_ASSIGN_OR_RETURN(const bool gained,
                          Choose(forms, TakeProposals, search, best));
    if (!gained) break;
  }
  return round > 0;
}

// The solvers and the rules take turns.
absl::Status SearchGreedily(Candidate& best, Search& search) {
  const ir::Program written = best.program;
  for (int round = 0; round < kMaxRounds; ++round) {
    YOLK_ASSIGN_OR_RETURN(const bool solved,
                          SolveGreedily(written, best, search));
    if (round > 0 && !solved) break;
    search.work = 0;
    const bool is_whole = search.repetition != nullptr;
    const bool is_small = is_whole || IsOnePart(best.program);
    const int64_t allowance = search.Allowance();
    if (is_small) {
      YOLK_ASSIGN_OR_RETURN(Candidate found,
                            RewriteGreedily(best.program, search));
      Adopt(std::move(found), best);
    }
    if (!is_small || (!is_whole && search.work > allowance)) {
      YOLK_RETURN_IF_ERROR(SweepGreedily(best, search));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Improve(Candidate& best, Search& search) {
  if (best.program.nodes.empty()) return absl::OkStatus();
  if (search.options.strategy == Strategy::kGreedy) {
    return SearchGreedily(best, search);
  }
  const ir::Program written = best.program;
  if (search.options.strategy == Strategy::kSolvers) {
    return SolveGreedily(written, best, search).status();
  }
  YOLK_RETURN_IF_ERROR(SearchEGraph(best, search));
  search.stats.winner = best.program == written ? "as written" : "e-graph";
  return absl::OkStatus();
}

}  // namespace yolk::optimizer
