// Between two Rebuilds a class that lost a merge keeps its nodes and users, and
// the table keeps every node under the ids that it was added with. Rebuild
// moves the loser's nodes to the leader, then renames the children of the
// loser's users, which may reveal congruent nodes and so further merges.

#include "egraph/graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "egraph/internal/lists.h"
#include "egraph/internal/node_table.h"
#include "egraph/internal/proof_log.h"
#include "egraph/node.h"
#include "support/check.h"

namespace yolk::egraph {
namespace {

// What a Node's note can hold: an epoch, or a class plus one.
constexpr uint32_t kMaxNote = (1 << 30) - 1;

}  // namespace

Graph::Graph() { static_assert(sizeof(Class) == 32); }
Graph::Graph(bool analyzed) : analyzed_(analyzed) {}
Graph::~Graph() = default;

void Graph::EnableProofs() {
  YOLK_CHECK(id_limit() == 0);
  proof_log_ = std::make_unique<internal::ProofLog>();
}

ClassId Graph::Add(Op op, Children children) {
  const Node key = CanonicalKey(op, children, key_scratch_);
  Slot& slot = table_.Probe(key);
  const ClassId id =
      slot.vacant() ? AddClass(slot, key) : FindAndCompress(slot.eclass());
  if (proof_log_ != nullptr) proof_log_->NoteAdd(op, children, id);
  return id;
}

std::optional<ClassId> Graph::Lookup(Op op, Children children) const {
  std::vector<ClassId> scratch;
  const Slot& slot = table_.Probe(CanonicalKey(op, children, scratch));
  if (slot.vacant()) return std::nullopt;
  return Find(slot.eclass());
}

bool Graph::Merge(ClassId a, ClassId b, absl::string_view reason) {
  YOLK_CHECK(a < id_limit() && b < id_limit());
  if (Find(a) == Find(b)) return false;
  if (proof_log_ != nullptr) {
    proof_log_->Record(proof_log_->TermOf(a), proof_log_->TermOf(b), reason);
  }
  return Unite(a, b);
}

absl::Span<const Node> Graph::Nodes(ClassId id, Op op) const {
  const absl::Span<const Node> nodes = Nodes(id);
  const auto range = std::ranges::equal_range(nodes, op, {}, &Node::op);
  return absl::MakeConstSpan(range.begin(), range.end());
}

std::vector<ClassId> Graph::Classes() const {
  std::vector<ClassId> ids;
  ids.reserve(num_classes_);
  for (ClassId id = 0; id < id_limit(); ++id) {
    if (leaders_[id] == id) ids.push_back(id);
  }
  return ids;
}

Node Graph::CanonicalKey(Op op, Children children,
                         std::vector<ClassId>& scratch) const {
  Node key = MakeKey(op, children, scratch);
  for (ClassId& child : key.mutable_children()) {
    YOLK_CHECK(child < id_limit());
    child = Find(child);
  }
  return key;
}

ClassId Graph::AddClass(Slot& slot, Node key) {
  const ClassId id = id_limit();
  YOLK_CHECK(id < kMaxNote);
  OwnChildren(key);
  table_.Fill(slot, key, id);
  leaders_.push_back(id);
  classes_.emplace_back();
  ++num_classes_;
  dirty_ = true;
  Attach(key, id);
  if (proof_log_ != nullptr) proof_log_->NoteClass(key);
  if (analyzed_) {
    MakeData(*classes_[id].nodes.begin());
    to_modify_.push_back(id);
  }
  return id;
}

void Graph::AddToClass(Slot& slot, Node key, ClassId id) {
  OwnChildren(key);
  table_.Fill(slot, key, id);
  key.note_ = id;
  loose_nodes_.push_back(key);
  dirty_ = true;
}

void Graph::OwnChildren(Node& node) {
  if (!node.spilled()) return;
  const size_t words = 1 + node.arity();
  ClassId* copy = spills_.Allocate<ClassId>(words);
  std::uninitialized_copy_n(node.spill_, words, copy);
  node.spill_ = copy;
}

void Graph::Attach(Node node, ClassId id) {
  Stamp(node);
  Class& owner = classes_[id];
  node_pool_.Append(owner.nodes, node);
  owner.op_filter |= FilterBit(node.op());
  ++owner.weight;
  Touch(id);
  for (const ClassId child : node.children()) {
    Class& used = classes_[child];
    user_pool_.Add(used.users, id);
    ++used.weight;
  }
}

void Graph::Touch(ClassId id) {
  if (std::exchange(classes_[id].epoch, epoch_) != epoch_) {
    touched_.push_back(id);
  }
}

void Graph::NoteNewData(ClassId id) {
  classes_[id].data_epoch = epoch_;
  Touch(id);
  new_data_.push_back(id);
  to_modify_.push_back(id);
}

bool Graph::Unite(ClassId a, ClassId b) {
  ClassId leader = FindAndCompress(a);
  ClassId loser = FindAndCompress(b);
  if (leader == loser) return false;

  // The loser's nodes and users are renamed and then matched again. That is the
  // fate of a new class's anyway, so an old class never loses to a new one.
  if (loser < leader) std::swap(leader, loser);
  const bool alike = (leader < rebuilt_limit_) == (loser < rebuilt_limit_);
  if (alike && classes_[loser].weight > classes_[leader].weight) {
    std::swap(leader, loser);
  }
  leaders_[loser] = leader;
  classes_[leader].weight += classes_[loser].weight;
  --num_classes_;
  merged_.push_back(loser);
  dirty_ = true;
  if (analyzed_ && JoinClass(leader, loser)) NoteNewData(leader);
  if (proof_log_ != nullptr) proof_log_->NoteMerge(leader, loser);
  return true;
}

void Graph::Rebuild() {
  if (!dirty_) return;
  AttachLooseNodes();
  while (true) {
    if (!merged_.empty()) {
      AbsorbMergedClasses();
      RepairQueuedClasses();
    } else if (!to_analyze_.empty()) {
      AnalyzeRenamedNodes();
    } else if (!new_data_.empty()) {
      PropagateData();
    } else if (!to_modify_.empty()) {
      for (const ClassId id : std::exchange(to_modify_, {})) Modify(Find(id));
    } else {
      break;
    }
  }
  SortTouchedClasses();
  last_touched_.swap(touched_);
  touched_.clear();
  rebuilt_limit_ = id_limit();
  YOLK_CHECK(++epoch_ <= kMaxNote);
  dirty_ = false;
}

void Graph::AttachLooseNodes() {
  constexpr size_t kLookAhead = 12;
  for (size_t i = 0; i < loose_nodes_.size(); ++i) {
    if (i + kLookAhead < loose_nodes_.size()) {
      PrefetchAttach(loose_nodes_[i + kLookAhead]);
    }
    Node& node = loose_nodes_[i];
    const ClassId id = FindAndCompress(node.note_);
    if (IsStale(node)) {
      if (!Rename(node, id)) continue;
    } else if (id != node.note_) {
      table_.Probe(node).set_eclass(id);
    }
    Attach(node, id);
  }
  loose_nodes_.clear();
}

void Graph::PrefetchAttach(const Node& node) const {
  if (leaders_[node.note_] != node.note_ || IsStale(node)) PrefetchRename(node);
  __builtin_prefetch(classes_[node.note_].nodes.end());
  for (const ClassId child : node.children()) {
    __builtin_prefetch(&classes_[child]);
  }
}

void Graph::AbsorbMergedClasses() {
  for (const ClassId loser : merged_) {
    const ClassId id = FindAndCompress(loser);
    Class absorbed = std::exchange(classes_[loser], {});
    Class& leader = classes_[id];
    for (const Node& node : absorbed.nodes) table_.Prefetch(node);
    for (Node node : absorbed.nodes) {
      table_.Probe(node).set_eclass(id);
      Stamp(node);
      node_pool_.Append(leader.nodes, node);
    }
    node_pool_.Release(absorbed.nodes);
    leader.op_filter |= absorbed.op_filter;
    Touch(id);
    QueueUsers(absorbed.users, leader.users);
  }
  merged_.clear();
}

// Also moves them, each once, to `into`, which may be the same list.
void Graph::QueueUsers(Users& users, Users& into) {
  std::vector<ClassId>& ids = user_scratch_;
  user_pool_.Take(users, ids);
  for (ClassId& user : ids) {
    user = FindAndCompress(user);
    if (classes_[user].queued) continue;
    classes_[user].queued = true;
    queue_.push_back(user);
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  for (const ClassId user : ids) user_pool_.Add(into, user);
}

void Graph::RepairQueuedClasses() {
  std::vector<Node> renamed;
  for (const ClassId id : queue_) {
    classes_[id].queued = false;
    const absl::Span<Node> nodes = classes_[id].nodes.span();
    renamed.clear();
    for (const Node& node : nodes) {
      if (IsStale(node)) PrefetchRename(node);
    }
    size_t kept = 0;
    for (Node node : nodes) {
      if (!IsStale(node)) {
        nodes[kept++] = node;
      } else if (Rename(node, id)) {
        Stamp(node);
        renamed.push_back(node);
      }
    }
    std::ranges::copy(renamed, nodes.begin() + kept);
    classes_[id].nodes.Truncate(kept + renamed.size());
    if (!renamed.empty()) Touch(id);
    if (!analyzed_) continue;
    for (Node node : renamed) {
      node.note_ = id;
      to_analyze_.push_back(node);
    }
  }
  queue_.clear();
}

bool Graph::IsStale(const Node& node) const {
  return std::ranges::any_of(
      node.children(), [&](ClassId child) { return leaders_[child] != child; });
}

void Graph::PrefetchRename(Node node) const {
  table_.Prefetch(node);
  if (node.spilled()) return;  // Its children are not the copy's own.
  for (ClassId& child : node.mutable_children()) child = Find(child);
  table_.Prefetch(node);
}

// Files `node` of class `id` under its children's leaders. If the graph has
// that node already, merges the two classes instead and returns false.
bool Graph::Rename(Node& node, ClassId id) {
  table_.Erase(node);
  for (ClassId& child : node.mutable_children()) child = FindAndCompress(child);
  Slot& slot = table_.Probe(node);
  if (slot.vacant()) {
    table_.Fill(slot, node, id);
    return true;
  }
  Unite(slot.eclass(), id);
  return false;
}

void Graph::AnalyzeRenamedNodes() {
  for (const Node& node : to_analyze_) {
    const ClassId id = FindAndCompress(node.note_);
    if (JoinNode(id, node)) NoteNewData(id);
  }
  to_analyze_.clear();
}

void Graph::PropagateData() {
  for (ClassId& id : new_data_) id = FindAndCompress(id);
  std::ranges::sort(new_data_);
  new_data_.erase(std::ranges::unique(new_data_).begin(), new_data_.end());
  for (const ClassId id : new_data_) {
    QueueUsers(classes_[id].users, classes_[id].users);
  }
  const std::vector<ClassId> changed = std::exchange(new_data_, {});
  const auto has_changed = [&](ClassId id) {
    return std::ranges::binary_search(changed, id);
  };
  for (const ClassId id : queue_) {
    classes_[id].queued = false;
    Touch(id);
    for (const Node& node : classes_[id].nodes) {
      if (std::ranges::any_of(node.children(), has_changed) &&
          JoinNode(id, node)) {
        NoteNewData(id);
      }
    }
  }
  queue_.clear();
}

// Nodes of this epoch were appended, so a stable merge leaves them last among
// those of their operator.
void Graph::SortTouchedClasses() {
  std::erase_if(touched_, [&](ClassId id) { return leaders_[id] != id; });
  std::vector<Node> sorted;
  const auto by_op = [](const Node& a, const Node& b) {
    return a.op() < b.op();
  };
  for (const ClassId id : touched_) {
    const absl::Span<Node> nodes = classes_[id].nodes.span();
    Node* const rest = std::ranges::is_sorted_until(nodes, by_op);
    if (rest == nodes.end()) continue;
    std::ranges::sort(rest, nodes.end(), by_op);
    sorted.resize(nodes.size());
    std::ranges::merge(nodes.begin(), rest, rest, nodes.end(), sorted.begin(),
                       by_op);
    std::ranges::copy(sorted, nodes.begin());
  }
}

}  // namespace yolk::egraph
