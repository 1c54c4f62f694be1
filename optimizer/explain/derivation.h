// The chain of rewrites from one program to another. Internal.

#ifndef YOLK_OPTIMIZER_EXPLAIN_DERIVATION_H_
#define YOLK_OPTIMIZER_EXPLAIN_DERIVATION_H_

#include <memory>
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
  bool is_pass() const { return values == nullptr; }

  std::string name;
  rules::NumericClass numeric_class;
  // Of a rule: two equal values, in a program that a proof's steps share.
  std::shared_ptr<const ir::Program> values;
  ir::ValueId before = 0;
  ir::ValueId after = 0;
  Position position;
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
