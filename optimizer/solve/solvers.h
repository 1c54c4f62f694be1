// Rewrites that take a whole chain, sum or join in one step, where rules would
// have to enumerate its orders. Both strategies have them. Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_SOLVERS_H_
#define YOLK_OPTIMIZER_SOLVE_SOLVERS_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "rules/graph.h"
#include "rules/rule.h"

namespace yolk::solve {

struct Solver {
  absl::string_view name;
  rules::NumericClass numeric_class;
  absl::string_view reads;  // These two are for `yolk rules`.
  absl::string_view proposes;
};

inline constexpr Solver kOrderProducts = {
    "order-products", rules::NumericClass::kRegrouping,
    "a chain or a network of products", "its cheapest order"};
inline constexpr Solver kOpenSum = {
    "open-sum", rules::NumericClass::kRegrouping,
    "a product with a sum of any length",
    "a product with each addend that has structure"};
inline constexpr Solver kBatchAddends = {
    "batch-addends", rules::NumericClass::kRegrouping,
    "a sum of terms that are computed alike from slices",
    "one computation with a further axis, summed"};
inline constexpr Solver kBatchPieces = {
    "batch-pieces", rules::NumericClass::kExact,
    "a join, or a run of writes, of pieces that are computed alike",
    "one computation with a further axis"};
inline constexpr Solver kMergeProducts = {
    "merge-products", rules::NumericClass::kExact,
    "independent products that share their larger operand",
    "one product, and a slice of it for each"};
inline constexpr Solver kSolvers[] = {kOrderProducts, kOpenSum, kBatchAddends,
                                      kBatchPieces, kMergeProducts};

// Terms that are equal, and that pay only if they are all replaced.
struct Proposal {
  struct Equality {
    rules::ClassId from;
    rules::ClassId to;
  };

  Solver solver;
  std::vector<Equality> equalities;
  rules::ClassId first_new = 0;  // The terms from here on were made for it.
};

struct Scope {
  bool strict = false;
  // Whether to go on from what is proposed, and not just from the program.
  bool follows = false;
};

// Adds the terms that it proposes to `graph`, which has had no merge. `terms`
// are those that `roots` depend on, operands first. The work is linear in their
// number, and goes first to what is nearest the roots.
std::vector<Proposal> Propose(rules::Graph& graph,
                              absl::Span<const rules::ClassId> terms,
                              absl::Span<const rules::ClassId> roots,
                              Scope scope);

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_SOLVERS_H_
