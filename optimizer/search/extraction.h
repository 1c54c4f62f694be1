// Choosing a program from an e-graph. Fusion makes the price of a program more
// or less than that of its nodes, so estimates only propose, and plans decide.
// Internal.

#ifndef YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_
#define YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_

#include "absl/status/statusor.h"
#include "egraph/extract/flat_graph.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

struct Extracted {
  egraph::Choices choices;
  double price = 0;
  double written_price = 0;  // Of the program that the graph was made from.
};

// The cheapest program that can be found. It starts from the best of the
// written program, its normal form and what is cheapest by the estimates, takes
// over the parts in which another of those is better, and then changes one
// choice at a time.
absl::StatusOr<Extracted> Extract(const Alternatives& alternatives,
                                  Search& search);

// The written program or its normal form, with each of the solvers' proposals
// that lowers the price as it stands.
absl::StatusOr<Extracted> TakeProposals(const Alternatives& alternatives,
                                        Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_
