#ifndef YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_
#define YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_

#include <vector>

#include "egraph/extract/flat_graph.h"
#include "ir/op.h"
#include "ir/program.h"
#include "optimizer/search/program_graph.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// The tensors of an e-graph as extractors read them: attributes are left out,
// and each node costs its estimated time, or its share of that if it is
// invariant in a loop. Internal.
class Alternatives {
 public:
  // `forms` must outlive this, and not be rebuilt.
  Alternatives(const ProgramGraph& forms, const Search& search);

  const ProgramGraph& forms() const { return forms_; }
  const egraph::FlatGraph& flat() const { return flat_; }
  ir::Op op(int flat_node) const {
    return rules::Decode(forms_.graph(), *nodes_[flat_node]);
  }
  const rules::Facts& facts(int flat_class) const {
    return forms_.graph().data(classes_[flat_class]);
  }
  // Whether it is a source, or a view of its operand.
  bool IsFree(int flat_node) const { return is_free_[flat_node]; }

  // The flat nodes of `terms`, in order. Where two are in one class, the first
  // should stand, as only it is sure not to depend on the other.
  std::vector<int> NodesOf(const ProgramGraph::TermIds& terms) const;

  // Requires that `choices` form no cycle.
  ir::Program ProgramOf(const egraph::Choices& choices) const;

 private:
  int FlatClass(rules::ClassId id);

  const ProgramGraph& forms_;
  egraph::FlatGraph flat_;
  std::vector<const egraph::Node*> nodes_;  // By flat node.
  std::vector<bool> is_free_;
  std::vector<rules::ClassId> classes_;  // By flat class,
  std::vector<int> flat_classes_;        // and back; -1 if there is none.
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_
