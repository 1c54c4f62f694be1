#ifndef YOLK_OPTIMIZER_SEARCH_PROGRAM_GRAPH_H_
#define YOLK_OPTIMIZER_SEARCH_PROGRAM_GRAPH_H_

#include <cstdint>
#include <vector>

#include "egraph/node.h"
#include "ir/program.h"
#include "optimizer/search/search.h"
#include "optimizer/search/term_store.h"
#include "rules/graph.h"

namespace yolk::optimizer {

// One e-graph of a whole program's equivalent forms. Internal.
class ProgramGraph {
 public:
  // What it holds from the start, beside the program.
  enum class Seeds : uint8_t {
    kNone,
    kProposals,  // Its normal form, and what the solvers propose for that.
    kDescents,   // Also what they propose for their own proposals, and so on.
  };

  // Terms from before the first merge, operands first.
  using TermIds = std::vector<rules::ClassId>;

  // `program` must outlive this.
  ProgramGraph(const ir::Program& program, Search& search, Seeds seeds);

  const ir::Program& written() const { return written_; }
  rules::Graph& graph() { return store_.graph(); }
  const rules::Graph& graph() const { return store_.graph(); }
  Tracer& tracer() { return store_.tracer(); }
  const TermStore::Roots& roots() const { return store_.written_roots(); }

  // The program as written, and in normal form if that is another.
  const std::vector<TermIds>& programs() const { return programs_; }
  // The terms that each of the solvers' proposals brings.
  const std::vector<TermIds>& proposals() const { return proposals_; }
  // The node that a term was made with.
  const egraph::Node& definition(rules::ClassId term) const {
    return definitions_[term];
  }

 private:
  void AddProposals(const TermStore::Roots& roots, const Search& search,
                    Seeds seeds);

  const ir::Program& written_;
  TermStore store_;
  std::vector<TermIds> programs_;
  std::vector<TermIds> proposals_;
  std::vector<egraph::Node> definitions_;
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_PROGRAM_GRAPH_H_
