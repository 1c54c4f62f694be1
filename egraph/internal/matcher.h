#ifndef YOLK_EGRAPH_INTERNAL_MATCHER_H_
#define YOLK_EGRAPH_INTERNAL_MATCHER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "egraph/graph.h"
#include "egraph/internal/compiled_rule.h"
#include "egraph/node.h"
#include "egraph/rule.h"

namespace yolk::egraph::internal {

// Runs a rule's scans as nested loops over the graph as it was last rebuilt.
// Lasts no longer than until the next Rebuild.
class Matcher {
 public:
  // Finds only the matches that something in epoch `since` or later has made or
  // may have made applicable.
  Matcher(const Graph& graph, const CompiledRule& rule, uint32_t since = 0);

  // A quick test that rules out most classes.
  static bool MayMatch(const Graph& graph, const CompiledRule& rule,
                       ClassId root) {
    return (graph.classes_[root].op_filter & RootFilter(rule)) != 0;
  }
  static uint32_t RootFilter(const CompiledRule& rule) {
    const bool any = rule.scans.empty() || rule.scans[0].eclass != rule.root();
    return any ? ~uint32_t{0} : Graph::FilterBit(rule.scans[0].op);
  }

  // Calls `sink.Step()` for each node that it looks at, and
  // `sink.Accept(registers)` for each match at `root`. Returns false as soon as
  // one of them does.
  template <typename Sink>
  bool Run(ClassId root, Sink& sink);

  bool Visit(ClassId root, Rule::Visitor visit);

 private:
  // A row of an index, which is ordered by `key`, one of the node's children.
  struct Entry {
    ClassId key;
    ClassId eclass;
    const Node* node;
  };

  // The nodes of one class that have a scan's operator.
  struct Candidates {
    ClassId eclass = ~ClassId{0};
    absl::Span<const Node> nodes;
    std::optional<absl::Span<const Node>>
        recent;  // These two are found on demand.
    std::optional<absl::Span<const Entry>> index;
  };

  struct Loop {
    // What is left of it: nodes of one class, or else entries.
    absl::Span<const Node> nodes;
    absl::Span<const Entry> entries;
    bool recent = false;  // Whether an outer loop is at a recent node.
    // Kept from one pass to the next, which is often over the same class.
    Candidates candidates;
  };

  // Most loops are empty, as the filter shows without a call.
  bool MayFind(const Scan& scan) const {
    return scan.any_class ||
           (graph_.classes_[registers_[scan.eclass]].op_filter &
            Graph::FilterBit(scan.op)) != 0;
  }
  void Open(int level, bool recent);
  absl::Span<const Node> Recent(Candidates& candidates) const;
  absl::Span<const Entry> LookUp(int level);
  absl::Span<const Entry> Index(int level);
  bool InputsChanged() const;

  ABSL_ATTRIBUTE_ALWAYS_INLINE bool Bind(const Scan& scan, const Node& node) {
    const Children children = node.children();
    if (children.size() != scan.operands.size()) return false;
    ClassId* registers = registers_.data();
    const Scan::Operand* operands = scan.operands.data();
    const auto bind = [&](size_t i) {
      const auto [reg, compare] = operands[i];
      if (compare) return registers[reg] == children[i];
      registers[reg] = children[i];
      return true;
    };
    if (children.size() == 2) return bind(0) && bind(1);
    for (size_t i = 0; i < children.size(); ++i) {
      if (!bind(i)) return false;
    }
    return true;
  }

  const Graph& graph_;
  const CompiledRule& rule_;
  const uint32_t since_;
  const bool pure_;  // Only a new node can make a match worth another try.
  absl::FixedArray<ClassId, 32> registers_;
  absl::FixedArray<Loop, 8> loops_;
  // The innermost loop that may meet a recent node, or -1. It is the last
  // chance to make a match a recent one.
  int last_chance_;
  // Built on demand, by level and class.
  absl::flat_hash_map<std::pair<int, ClassId>, std::vector<Entry>> indices_;
};

template <typename Sink>
bool Matcher::Run(ClassId root, Sink& sink) {
  ClassId* registers = registers_.data();
  registers[0] = registers[rule_.root()] = root;
  const bool recent_root = graph_.classes_[root].epoch >= since_;
  if (rule_.scans.empty()) {
    return sink.Step() && (!recent_root || sink.Accept(registers));
  }
  const auto accept = [&](const Loop& loop, const Node& node) {
    const bool recent =
        loop.recent || node.epoch() >= since_ || (!pure_ && InputsChanged());
    return !recent || sink.Accept(registers);
  };
  const int last = rule_.scans.size() - 1;
  Open(0, recent_root && rule_.scans[0].eclass != rule_.root());
  for (int level = 0; level >= 0;) {
    const Scan& scan = rule_.scans[level];
    Loop& loop = loops_[level];
    if (level == last) {  // Most of the time goes here, so it has its own loop.
      for (const Node& node : std::exchange(loop.nodes, {})) {
        if (!sink.Step() || (Bind(scan, node) && !accept(loop, node)))
          return false;
      }
    }
    const Node* node = nullptr;
    if (!loop.nodes.empty()) {
      node = loop.nodes.data();
      loop.nodes.remove_prefix(1);
    } else if (!loop.entries.empty()) {
      node = loop.entries.front().node;
      registers[scan.eclass] = loop.entries.front().eclass;
      loop.entries.remove_prefix(1);
    } else {
      --level;
      continue;
    }
    if (!sink.Step()) return false;
    if (!Bind(scan, *node)) continue;
    if (level < last) {
      if (!MayFind(rule_.scans[level + 1])) continue;
      Open(++level, loop.recent || node->epoch() >= since_);
    } else if (!accept(loop, *node)) {
      return false;
    }
  }
  return true;
}

// The classes at which an iteration must search.
class Roots {
 public:
  struct Root {
    ClassId id;
    uint32_t op_filter;
  };

  // Requires a rebuilt graph. No rule is to be higher than `height`.
  Roots(const Graph& graph, int height);

  // Those that may have a match of `rule` that is as recent as `since`.
  absl::Span<const Root> For(const CompiledRule& rule, uint32_t since);

 private:
  const Graph& graph_;
  std::vector<Root> all_;  // Listed on demand.
  // Those just above the last epoch's changes, if they are few.
  std::optional<std::vector<Root>> near_changes_;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_INTERNAL_MATCHER_H_
