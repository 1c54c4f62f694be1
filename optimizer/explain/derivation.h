// The chain of rewrites from one program to another. Internal.

#ifndef YOLK_OPTIMIZER_EXPLAIN_DERIVATION_H_
#define YOLK_OPTIMIZER_EXPLAIN_DERIVATION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/program.h"
#include "rules/catalog.h"
#include "rules/graph.h"
#include "rules/rule.h"

namespace yolk::optimizer {

// One use of a rule, or one pass.
struct Inference {
  std::string name;
  rules::NumericClass numeric_class;
  // Two programs with equal parameters and equal results. For a rule they are
  // the rewritten value alone.
  ir::Program before;
  ir::Program after;
  Position position;
  bool is_pass = false;
  bool backward = false;  // From the rule's right side to its left.
};

using Derivation = std::vector<Inference>;

// Appends the steps of the graph's proof that `from` equals `to`. Requires that
// `graph` has proofs enabled, and that `matchers` made its merges.
absl::Status AppendProof(rules::Graph& graph, const rules::Matchers& matchers,
                         const ir::Program& from, const ir::Program& to,
                         Derivation& steps);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_DERIVATION_H_
