// Internal: a choice of nodes that is changed a little at a time, each change
// in time proportional to what it touches.

#ifndef YOLK_EGRAPH_EXTRACT_SELECTION_H_
#define YOLK_EGRAPH_EXTRACT_SELECTION_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "egraph/extract/bottom_up.h"
#include "egraph/extract/flat_graph.h"

namespace yolk::egraph::internal {

// Every class has a node. Those that the roots reach are in use, and form no
// cycle. The others say what would come into use with them.
class Selection {
 public:
  // The costs of the nodes that a change brings into use and puts out of it.
  struct Trade {
    double paid = 0;
    double saved = 0;
  };

  // Keeps the choices that the roots reach, which must form no cycle. Requires
  // that every class has a finite term.
  Selection(const FlatGraph& graph, const Users& users, Choices choices);

  const Choices& choices() const { return choices_; }
  // The nodes in use that have it as a child, and the times that it is a root.
  int uses(int eclass) const { return uses_[eclass]; }
  std::vector<int> ClassesInUse() const;    // Children first.
  int64_t steps() const { return steps_; }  // The work of all changes so far.

  // Gives each class out of use its cheapest tree on top of those in use.
  void CompleteUnused();

  // Chooses `nodes` for their classes. Keep or Undo must follow, unless it
  // returns nullopt: because that changes nothing in use, or closes a cycle.
  std::optional<Trade> Try(absl::Span<const int> nodes);
  // The classes in use, before or after, that the change has switched, brought
  // into use or put out of it. Some come twice.
  absl::Span<const int> touched() const { return touched_; }
  void Keep();
  void Undo();

  // Switches one class at a time for as long as that lowers the DagCost, and
  // steps() is below `limit`.
  void Descend(int64_t limit);

  // Chooses afresh, charging each node only its share of a child that now has
  // several uses. Unlike the cost of a tree, that does not grow exponentially.
  // Unlike Descend, it crosses any number of steps that gain nothing.
  Selection Reshared() const;

 private:
  Selection(const FlatGraph& graph, const Users& users)
      : graph_(&graph), users_(&users) {}

  absl::Span<const int> ChildrenOf(int eclass) const {
    return graph_->children(choices_[eclass]);
  }
  void Start(Choices choices);
  void Renumber();
  bool SortChanged();
  double Use(absl::Span<const int> classes, int change);

  const FlatGraph* graph_;
  const Users* users_;
  Choices choices_;
  std::vector<int> uses_;
  // Of the classes in use, each has a later place than its children.
  std::vector<double> places_;
  int64_t steps_ = 0;

  // The change that is being tried.
  std::vector<int> replaced_;                 // Nodes, of which
  std::vector<int> dropped_;                  // these were in use.
  std::vector<std::pair<int, int>> counted_;  // Classes and changes of uses.
  std::vector<int> touched_;
  std::vector<int> sorted_;  // Classes that need new places, children first,
  double after_ = 0;         // after this one
  double until_ = 0;         // and up to this.

  std::vector<int64_t> marks_;  // By class.
  int64_t mark_ = 0;
  std::vector<int> pending_;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_EXTRACT_SELECTION_H_
