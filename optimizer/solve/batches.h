// Doing at once what a program does many times, as an unrolled loop does.
// Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_BATCHES_H_
#define YOLK_OPTIMIZER_SOLVE_BATCHES_H_

#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "optimizer/solve/definition.h"
#include "rules/graph.h"

namespace yolk::solve {

// `join` as one computation with a further axis, if its pieces are all computed
// alike.
Term BatchPieces(const Term& join, const Sharing& sharing);

// The same for a run of writes to neighbouring windows, which ends in `write`.
Term BatchWrites(const Term& write, const Sharing& sharing);

// `sum` as a sum along a further axis, if most of its addends are computed
// alike from slices of the same arrays.
Term BatchAddends(const Term& sum, const Sharing& sharing);

// Pairs of a product and an equal slice of a larger one.
using Merger = std::vector<std::pair<Term, Term>>;

// A merger for each set of products that share their larger operand, and do not
// depend on each other. `terms` are a program's, operands first.
std::vector<Merger> MergeProducts(rules::Graph& graph,
                                  absl::Span<const ClassId> terms);

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_BATCHES_H_
