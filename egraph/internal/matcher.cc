#include "egraph/internal/matcher.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "egraph/graph.h"
#include "egraph/internal/compiled_rule.h"
#include "egraph/node.h"
#include "egraph/rule.h"

namespace yolk::egraph::internal {
namespace {

// Fewer nodes than this are quicker to scan than to index.
constexpr size_t kMinIndexed = 12;

// The first of `items`, which are not empty, of which `is_before` is false. It
// is a binary search with no branch to mispredict.
template <typename T, typename IsBefore>
const T* PartitionPoint(absl::Span<const T> items, IsBefore is_before) {
  const T* first = items.begin();
  for (size_t size = items.size(); size > 1; size -= size / 2) {
    first += is_before(first[size / 2 - 1]) * (size / 2);
  }
  return first + is_before(*first);
}

// `nodes` are ordered by operator.
absl::Span<const Node> WithOp(absl::Span<const Node> nodes, Op op) {
  if (nodes.empty()) return nodes;
  return absl::MakeConstSpan(
      PartitionPoint(
          nodes,
          [&](const Node& node) { return node.op().bits() < op.bits(); }),
      PartitionPoint(nodes, [&](const Node& node) {
        return node.op().bits() <= op.bits();
      }));
}

}  // namespace

Matcher::Matcher(const Graph& graph, const CompiledRule& rule, uint32_t since)
    : graph_(graph),
      rule_(rule),
      since_(since),
      pure_(rule.pure() ||
            (rule.spec.reads == Reads::kData && !graph.analyzed_)),
      registers_(rule.num_registers, 0),
      loops_(rule.scans.size()),
      last_chance_(std::ssize(rule.scans) - 1) {
  while (
      last_chance_ >= 0 &&
      graph.operator_epochs_[Graph::FilterIndex(rule.scans[last_chance_].op)] <
          since) {
    --last_chance_;
  }
}

bool Matcher::Visit(ClassId root, Rule::Visitor visit) {
  struct Sink {
    static bool Step() { return true; }
    bool Accept(const ClassId* registers) const {
      return visit(rule.MatchIn(registers));
    }
    const CompiledRule& rule;
    Rule::Visitor visit;
  } sink = {rule_, visit};
  return Run(root, sink);
}

void Matcher::Open(int level, bool recent) {
  const Scan& scan = rule_.scans[level];
  Loop& loop = loops_[level];
  loop.nodes = {};
  loop.entries = {};
  loop.recent = recent;
  const bool only_recent = !recent && pure_ && level >= last_chance_;
  if (only_recent && level > last_chance_) return;
  if (scan.any_class) {
    loop.entries = LookUp(level);
    return;
  }
  const ClassId id = registers_[scan.eclass];
  const Graph::Class& eclass = graph_.classes_[id];
  if (only_recent && eclass.epoch < since_) return;

  Candidates& candidates = loop.candidates;
  if (candidates.eclass != id)
    candidates = {id, WithOp(eclass.nodes.span(), scan.op)};
  const absl::Span<const Node> nodes =
      only_recent ? Recent(candidates) : candidates.nodes;
  if (scan.key >= 0 && nodes.size() >= kMinIndexed) {
    loop.entries = LookUp(level);
  } else {
    loop.nodes = nodes;
  }
}

absl::Span<const Node> Matcher::Recent(Candidates& candidates) const {
  if (!candidates.recent.has_value()) {
    const Node* first = candidates.nodes.end();
    while (first != candidates.nodes.begin() && first[-1].epoch() >= since_)
      --first;
    candidates.recent = absl::MakeConstSpan(first, candidates.nodes.end());
  }
  return *candidates.recent;
}

absl::Span<const Matcher::Entry> Matcher::LookUp(int level) {
  std::optional<absl::Span<const Entry>>& index =
      loops_[level].candidates.index;
  if (!index.has_value()) index = Index(level);
  const Scan& scan = rule_.scans[level];
  if (scan.key < 0 || index->empty()) return *index;

  const ClassId key = registers_[scan.operands[scan.key].reg];
  const Entry* first =
      PartitionPoint(*index, [&](const Entry& row) { return row.key < key; });
  const Entry* end = first;
  while (end != index->end() && end->key == key) ++end;
  return absl::MakeConstSpan(first, end);
}

absl::Span<const Matcher::Entry> Matcher::Index(int level) {
  const Scan& scan = rule_.scans[level];
  const ClassId first = scan.any_class ? 0 : registers_[scan.eclass];
  const auto [slot, is_new] = indices_.try_emplace({level, first});
  std::vector<Entry>& index = slot->second;
  if (!is_new) return index;
  const ClassId limit = scan.any_class ? graph_.rebuilt_limit_ : first + 1;
  for (ClassId id = first; id < limit; ++id) {
    for (const Node& node : graph_.classes_[id].nodes) {
      if (node.op() == scan.op && node.arity() == scan.operands.size()) {
        index.push_back({scan.key < 0 ? 0 : node.child(scan.key), id, &node});
      }
    }
  }
  std::ranges::sort(index, {}, &Entry::key);
  return index;
}

bool Matcher::InputsChanged() const {
  const bool data_only = rule_.spec.reads == Reads::kData;
  for (int reg = 0; reg <= rule_.root(); ++reg) {
    const Graph::Class& eclass = graph_.classes_[registers_[reg]];
    if ((data_only ? eclass.data_epoch : eclass.epoch) >= since_) return true;
  }
  return false;
}

Roots::Roots(const Graph& graph, int height) : graph_(graph) {
  // Beyond this much work it is quicker to search everywhere.
  int64_t budget = graph.num_classes() / 4 - std::ssize(graph.last_touched_);
  if (budget < 0) return;
  std::vector<ClassId> found(graph.last_touched_.begin(),
                             graph.last_touched_.end());
  absl::flat_hash_set<ClassId> seen(found.begin(), found.end());
  const auto visit = [&](ClassId user) {
    const ClassId id = graph.Find(user);
    if (seen.insert(id).second) found.push_back(id);
    return --budget >= 0;
  };
  for (size_t next = 0; height > 0; --height) {
    for (const size_t end = found.size(); next < end; ++next) {
      const Graph::Users users = graph.classes_[found[next]].users;
      if (!graph.user_pool_.All(users, visit)) return;
    }
  }
  std::ranges::sort(found);
  near_changes_.emplace();
  for (const ClassId id : found) {
    near_changes_->push_back({id, graph.classes_[id].op_filter});
  }
}

absl::Span<const Roots::Root> Roots::For(const CompiledRule& rule,
                                         uint32_t since) {
  if (since == graph_.epoch()) return {};
  if (since + 1 == graph_.epoch() && rule.height >= 0 &&
      near_changes_.has_value()) {
    return *near_changes_;
  }
  if (all_.empty()) {
    for (ClassId id = 0; id < graph_.rebuilt_limit_; ++id) {
      const uint32_t op_filter = graph_.classes_[id].op_filter;
      if (op_filter != 0) all_.push_back({id, op_filter});
    }
  }
  return all_;
}

}  // namespace yolk::egraph::internal
