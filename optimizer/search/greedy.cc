#include "optimizer/search/greedy.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "optimizer/search/term_store.h"
#include "rules/conversion.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

class Greedy {
 public:
  Greedy(const ir::Program& program, Search& search)
      : written_(program),
        search_(search),
        store_(program, search, search.Allowance()),
        graph_(store_.graph()) {}

  absl::StatusOr<Candidate> Run() && {
    Roots roots = store_.NormalRoots();
    while (const std::optional<Move> move = BestMove(roots)) {
      store_.Record(move->rewrite,
                    absl::StrFormat("from %.3g to %.3g ms", 1e3 * Price(roots),
                                    1e3 * move->price));
      roots = move->roots;
    }
    YOLK_RETURN_IF_ERROR(graph_.analysis().mistake());
    ++search_.stats
          .stop_reasons[store_.OutOfWork() ? "work limit"
                                           : "no rewrite lowers the cost"];
    const Roots& written = store_.written_roots();
    return Finish(Price(roots) <= Price(written) ? roots : written);
  }

 private:
  using Roots = TermStore::Roots;
  using Rewrite = TermStore::Rewrite;

  struct Move {
    Rewrite rewrite;
    Roots roots;
    double price;
  };

  Roots Apply(const Rewrite& rewrite, const std::vector<ClassId>& live,
              Roots roots) {
    absl::flat_hash_map<ClassId, ClassId> replaced;
    for (const auto& [from, to] : rewrite.changes) {
      replaced[from] = store_.Normalize(to);
    }
    const ClassId first = std::ranges::min(rewrite.changes).first;
    const auto replace = [&](ClassId term) {
      const auto found = replaced.find(term);
      return found == replaced.end() ? term : found->second;
    };
    for (const ClassId term : live) {
      if (term < first || replaced.contains(term)) continue;
      const ClassId rebuilt = store_.WithOperands(term, replace);
      if (rebuilt != term) replaced[term] = store_.Normalize(rebuilt);
    }
    for (ClassId& root : roots) root = replace(root);
    return roots;
  }

  double Price(const Roots& roots) {
    const auto [price, is_new] = prices_.try_emplace(roots);
    if (is_new) {
      price->second = search_.Price(rules::Export(graph_, written_, roots));
    }
    return price->second;
  }

  std::optional<Move> BestMove(const Roots& roots) {
    const double current = Price(roots);
    std::optional<Move> best;
    graph_.Rebuild();
    const std::vector<ClassId> live = store_.LiveTerms(roots);
    for (const ClassId term : live) {
      const auto [known, is_new] = rewrites_.try_emplace(term);
      if (is_new) known->second = store_.Match(term, /*normalizing=*/false);
      for (const Rewrite& rewrite : known->second) {
        if (store_.OutOfWork()) return best;
        Roots next = Apply(rewrite, live, roots);
        const double price = Price(next);
        for (const auto& [from, to] : rewrite.changes) {
          store_.tracer().Rewrote(rewrite.rule, from, to,
                                  price < current ? "cheaper" : "no cheaper");
        }
        if (price < (best ? best->price : current)) {
          best = {rewrite, std::move(next), price};
        }
      }
    }
    return best;
  }

  // Merging what was rewritten hands on the names, and gives the proof.
  absl::StatusOr<Candidate> Finish(const Roots& roots) {
    Candidate result{rules::Export(graph_, written_, roots), Price(roots)};
    store_.MergeRecorded();
    const std::vector<ClassId> classes = *rules::Locate(graph_, result.program);
    for (size_t i = 0; i < classes.size(); ++i) {
      result.program.nodes[i].origin = rules::OriginOf(graph_, classes[i]);
    }
    if (search_.explains) {
      YOLK_RETURN_IF_ERROR(AppendProof(graph_, search_.matchers(), written_,
                                       result.program, result.steps));
    }
    return result;
  }

  const ir::Program& written_;
  Search& search_;
  TermStore store_;
  rules::Graph& graph_;
  absl::flat_hash_map<ClassId, std::vector<Rewrite>> rewrites_;
  absl::flat_hash_map<Roots, double> prices_;
};

}  // namespace

absl::StatusOr<Candidate> RewriteGreedily(const ir::Program& program,
                                          Search& search) {
  const Stopwatch watch;
  absl::StatusOr<Candidate> result = Greedy(program, search).Run();
  search.stats.greedy_seconds += watch.seconds();
  return result;
}

}  // namespace yolk::optimizer
