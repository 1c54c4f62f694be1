// The e-graph itself, free of templates. EGraph (egraph.h) adds a language and
// an analysis to it.

#ifndef YOLK_EGRAPH_GRAPH_H_
#define YOLK_EGRAPH_GRAPH_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "egraph/internal/arena.h"
#include "egraph/internal/lists.h"
#include "egraph/internal/node_table.h"
#include "egraph/node.h"

namespace yolk::egraph {

namespace internal {
class Applier;
class Matcher;
class Roots;
class ProofLog;
}  // namespace internal

// A set of terms and an equivalence between them that is closed under
// congruence.
//
// Add and Merge leave the closure, the analysis and the classes' node lists
// behind; Rebuild brings them up to date. In between, Nodes and searches see
// each class as it was at the last Rebuild, so rules can write while they read.
//
// Const methods may run concurrently. The same calls give the same ids and the
// same order of nodes on every run.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  virtual ~Graph();

  // Starts recording what Explain (proof.h) needs, which changes no result.
  // Requires an empty graph.
  void EnableProofs();

  // The class of `op` applied to `children`: a new one if there is none yet.
  ClassId Add(Op op, Children children = {});
  // The same, but adds nothing. May miss a node if a merge awaits Rebuild.
  std::optional<ClassId> Lookup(Op op, Children children = {}) const;

  // Makes two classes one, and returns whether they were two. A proof shows
  // `reason` as the name of this step.
  bool Merge(ClassId a, ClassId b, absl::string_view reason = "merge");

  // Takes time in proportion to the classes that changed, not to the graph.
  void Rebuild();
  bool needs_rebuild() const { return dirty_; }

  // The id that stands for all the ids of this class.
  ClassId Find(ClassId id) const {
    while (leaders_[id] != id) id = leaders_[id];
    return id;
  }

  // The nodes of a class as of the last Rebuild, or the first node of a newer
  // class; ordered by operator, never empty, and valid until the next Rebuild.
  absl::Span<const Node> Nodes(ClassId id) const {
    return classes_[classes_[id].nodes.empty() ? Find(id) : id].nodes.span();
  }
  // Those of them that have `op`.
  absl::Span<const Node> Nodes(ClassId id, Op op) const;

  // One id per class, ascending.
  std::vector<ClassId> Classes() const;

  // Upper bounds while needs_rebuild(), otherwise exact.
  int64_t num_nodes() const { return table_.size(); }
  int64_t num_classes() const { return num_classes_; }
  // Every id is below this.
  ClassId id_limit() const { return leaders_.size(); }

  // Starts at 1 and grows with each Rebuild that has something to do.
  uint32_t epoch() const { return epoch_; }

  // Null unless proofs are enabled.
  const internal::ProofLog* proof_log() const { return proof_log_.get(); }

 protected:
  // The hooks of an analysis, which are called only if `analyzed`.
  explicit Graph(bool analyzed);
  // Appends the data of a new class that holds `node`.
  virtual void MakeData(const Node& /*node*/) {}
  // These two return whether the data of `into` changed.
  virtual bool JoinNode(ClassId /*into*/, const Node& /*node*/) {
    return false;
  }
  virtual bool JoinClass(ClassId /*into*/, ClassId /*from*/) { return false; }
  // Called during Rebuild for a class that is new or whose data changed.
  virtual void Modify(ClassId /*id*/) {}

 private:
  friend class internal::Applier;
  friend class internal::Matcher;
  friend class internal::Roots;

  using Slot = internal::NodeTable::Slot;
  using Users = internal::UserPool::List;
  template <typename T>
  using BigVector = internal::BigVector<T>;

  // Half a cache line.
  struct Class {
    // Ordered by operator, then by epoch. Empty once the class has been merged
    // into another and rebuilt.
    [[no_unique_address]] internal::NodeList nodes;
    // Classes with a node that uses this one, under any of their ids.
    Users users = Users::kEmpty;
    uint32_t op_filter = 0;  // The FilterBit of each node.
    uint32_t weight = 0;     // Nodes and uses: the work of renaming the class.
    uint32_t epoch = 0;  // Of the last change to nodes or data, or a child's.
    uint32_t data_epoch : 31 = 0;  // Of the last change to its own data.
    uint32_t queued : 1 = 0;
  };

  static int FilterIndex(Op op) { return (op.code() + op.payload()) % 32; }
  static uint32_t FilterBit(Op op) { return uint32_t{1} << FilterIndex(op); }

  // Marks `node` as new in this epoch, so that searches look at it.
  void Stamp(Node& node) {
    node.note_ = operator_epochs_[FilterIndex(node.op())] = epoch_;
  }

  // A node to look up. If spilled, it points into `scratch`.
  static Node MakeKey(Op op, Children children, std::vector<ClassId>& scratch) {
    Node key;
    key.op_ = op;
    if (children.size() < Node::kSpilled) {
      key.form_ = children.size();
      if (!children.empty()) key.pair_[0] = children[0];
      if (children.size() > 1) key.pair_[1] = children[1];
      return key;
    }
    scratch.assign(1, children.size());
    scratch.insert(scratch.end(), children.begin(), children.end());
    return SpilledKey(op, scratch.data());
  }
  // `words` are the arity and then the children.
  static Node SpilledKey(Op op, ClassId* words) {
    Node key;
    key.op_ = op;
    key.form_ = Node::kSpilled;
    key.spill_ = words;
    return key;
  }

  // These two take the vacant slot that the table gave for `key`.
  ClassId AddClass(Slot& slot, Node key);
  void AddToClass(Slot& slot, Node key, ClassId id);

  Node CanonicalKey(Op op, Children children,
                    std::vector<ClassId>& scratch) const;
  void OwnChildren(Node& node);
  void Attach(Node node, ClassId id);
  void Touch(ClassId id);
  void NoteNewData(ClassId id);
  ClassId FindAndCompress(ClassId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }
  bool Unite(ClassId a, ClassId b);

  // The steps of Rebuild.
  void AttachLooseNodes();
  void PrefetchAttach(const Node& node) const;
  void AbsorbMergedClasses();
  void QueueUsers(Users& users, Users& into);
  void RepairQueuedClasses();
  bool IsStale(const Node& node) const;
  void PrefetchRename(Node node) const;
  bool Rename(Node& node, ClassId id);
  void AnalyzeRenamedNodes();
  void PropagateData();
  void SortTouchedClasses();

  internal::NodeTable table_;
  BigVector<ClassId> leaders_;  // The union-find.
  BigVector<Class> classes_;
  internal::NodePool node_pool_;
  internal::UserPool user_pool_;
  internal::Arena spills_;  // The children of nodes that have over two.
  int64_t num_classes_ = 0;

  uint32_t epoch_ = 1;
  // That of the newest node, by FilterIndex.
  std::array<uint32_t, 32> operator_epochs_ = {};
  ClassId rebuilt_limit_ = 0;        // id_limit() at the last Rebuild,
  BigVector<ClassId> last_touched_;  // and the classes that it changed.

  // Work for Rebuild.
  bool dirty_ = false;
  BigVector<Node> loose_nodes_;   // Each notes the class that it is to join,
  std::vector<Node> to_analyze_;  // or that it is in.
  std::vector<ClassId> merged_;
  std::vector<ClassId> queue_;
  BigVector<ClassId> touched_;
  std::vector<ClassId> new_data_;
  std::vector<ClassId> to_modify_;

  std::vector<ClassId> key_scratch_;
  std::vector<ClassId> user_scratch_;
  bool analyzed_ = false;
  std::unique_ptr<internal::ProofLog> proof_log_;
};

}  // namespace yolk::egraph

#endif  // YOLK_EGRAPH_GRAPH_H_
