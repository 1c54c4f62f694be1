#ifndef YOLK_OPTIMIZER_SEARCH_SATURATION_H_
#define YOLK_OPTIMIZER_SEARCH_SATURATION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "optimizer/search/search.h"
#include "rules/graph.h"

namespace yolk::optimizer {

// An e-graph of a program's equivalent forms. Internal.
struct ProgramGraph {
  // Just the one form. `program` must outlive this.
  ProgramGraph(const ir::Program& program, const Search& search);

  const ir::Program& written;
  rules::Graph graph;
  std::vector<rules::ClassId> roots;
};

// Applies the rules until nothing changes, or the work runs out. Returns
// whether it was the first. Fails if a user's rule gives an ill-typed result.
absl::StatusOr<bool> Saturate(ProgramGraph& forms, Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_SATURATION_H_
