#ifndef YOLK_OPTIMIZER_SEARCH_TERM_STORE_H_
#define YOLK_OPTIMIZER_SEARCH_TERM_STORE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/program.h"
#include "optimizer/explain/tracer.h"
#include "optimizer/search/search.h"
#include "rules/graph.h"

namespace yolk::optimizer {

// An e-graph in which nothing is merged yet: a store of shared terms, in which
// a program is a list of roots, and an operand has a lower id than its user.
// Both strategies start from one, and so run the very same rules. Internal.
class TermStore {
 public:
  using ClassId = rules::ClassId;
  using Roots = std::vector<ClassId>;

  struct Rewrite {
    absl::string_view rule;
    // Pairs of a term and what it becomes. A multi-pattern has several.
    absl::InlinedVector<std::pair<ClassId, ClassId>, 1> changes;
  };

  // `program` must outlive this. Normalizing stops once `work` has been spent.
  TermStore(const ir::Program& program, Search& search, int64_t work);

  rules::Graph& graph() { return graph_; }
  const rules::Graph& graph() const { return graph_; }
  Tracer& tracer() { return tracer_; }
  const Roots& written_roots() const { return written_roots_; }
  bool OutOfWork() const { return search_.work > work_limit_; }

  // The tensors that `roots` depend on, operands first.
  std::vector<ClassId> LiveTerms(absl::Span<const ClassId> roots) const;

  // What the rules that normalize, or the others, make of `term`. A
  // multi-pattern finds its other sides among the terms of the last Rebuild.
  std::vector<Rewrite> Match(ClassId term, bool normalizing);

  ClassId WithOperands(ClassId term, absl::FunctionRef<ClassId(ClassId)> map);

  // Applies the normalizing rules everywhere, and records that.
  ClassId Normalize(ClassId term, int depth = 0);
  Roots NormalRoots();

  // Notes a rewrite for the statistics, the trace and MergeRecorded.
  void Record(const Rewrite& rewrite, absl::string_view remark);

  // Ends the store's life as such, and leaves an e-graph.
  void MergeRecorded();

 private:
  Search& search_;
  const rules::Matchers& matchers_;
  const int64_t work_limit_;
  rules::Graph graph_;
  const Roots written_roots_;
  Tracer tracer_;
  absl::flat_hash_map<ClassId, ClassId> normal_forms_;
  std::vector<Rewrite> recorded_;
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_TERM_STORE_H_
