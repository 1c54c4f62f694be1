#ifndef YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_
#define YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_

#include <optional>
#include <vector>

#include "backend/plan/target.h"
#include "egraph/extract/flat_graph.h"
#include "ir/program.h"
#include "optimizer/search/saturation.h"

namespace yolk::optimizer {

// The tensors of an e-graph as extractors read them: attributes are left out,
// and each node costs its estimated time. Internal.
class Alternatives {
 public:
  // `forms` must outlive this, and not be rebuilt.
  Alternatives(ProgramGraph& forms, const plan::Target& target);

  const egraph::FlatGraph& flat() const { return flat_; }
  const egraph::Node& node(int flat_node) const { return *nodes_[flat_node]; }
  const rules::Facts& facts(int flat_class) const {
    return forms_.graph.data(classes_[flat_class]);
  }

  // Nullopt if `choices` form a cycle.
  std::optional<ir::Program> ProgramOf(const egraph::Choices& choices) const;

  // `choices`, changed so as to select `program`, if the graph has that.
  std::optional<egraph::Choices> ChoicesFor(const ir::Program& program,
                                            egraph::Choices choices) const;

 private:
  int FlatClass(rules::ClassId id);

  ProgramGraph& forms_;
  egraph::FlatGraph flat_;
  std::vector<const egraph::Node*> nodes_;  // By flat node.
  std::vector<rules::ClassId> classes_;     // By flat class,
  std::vector<int> flat_classes_;           // and back; -1 if there is none.
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_ALTERNATIVES_H_
