#include "optimizer/search/program_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "optimizer/solve/solvers.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

// The built-in rules need a few matches for each operation.
int64_t NormalizingWork(const ir::Program& program) {
  return 20'000 + 64 * std::ssize(program.nodes);
}

}  // namespace

ProgramGraph::ProgramGraph(const ir::Program& program, Search& search,
                           Seeds seeds)
    : written_(program), store_(program, search, NormalizingWork(program)) {
  programs_.push_back(store_.LiveTerms(roots()));
  if (seeds != Seeds::kNone) {
    const Stopwatch watch;
    const TermStore::Roots normal = store_.NormalRoots();
    if (normal != roots()) programs_.push_back(store_.LiveTerms(normal));
    AddProposals(normal, search, seeds);
    search.stats.solver_seconds += watch.seconds();
  }
  definitions_.reserve(graph().id_limit());
  for (ClassId term = 0; term < graph().id_limit(); ++term) {
    definitions_.push_back(graph().Nodes(term)[0]);
  }
  store_.MergeRecorded();
}

void ProgramGraph::AddProposals(const TermStore::Roots& roots,
                                const Search& search, Seeds seeds) {
  for (const solve::Proposal& proposal :
       solve::Propose(graph(), programs_.back(), roots,
                      {.strict = search.is_strict(),
                       .follows = seeds == Seeds::kDescents})) {
    TermIds& terms = proposals_.emplace_back();
    absl::flat_hash_set<ClassId> seen;
    for (const auto& [from, to] : proposal.equalities) {
      store_.Record({proposal.solver.name, {{from, to}}}, "proposed");
      if (seen.insert(to).second) terms.push_back(to);
    }
    for (size_t i = 0; i < terms.size(); ++i) {
      for (const ClassId operand :
           rules::Operands(graph().Nodes(terms[i])[0])) {
        if (operand >= proposal.first_new && seen.insert(operand).second) {
          terms.push_back(operand);
        }
      }
    }
    std::ranges::sort(terms);
  }
}

}  // namespace yolk::optimizer
