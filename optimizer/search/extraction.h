#ifndef YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_
#define YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "egraph/extract/flat_graph.h"
#include "ir/program.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

struct Selection {
  egraph::Choices choices;
  double price = 0;
};

// The cheapest program that can be found in `alternatives`. Fusion makes the
// price of a program more or less than that of its nodes, so estimates only
// propose: the extractors' answers and `known` programs are priced as whole
// plans, and the best is improved one choice at a time. Internal.
absl::StatusOr<Selection> Extract(const Alternatives& alternatives,
                                  absl::Span<const ir::Program* const> known,
                                  Search& search);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_EXTRACTION_H_
