#include "egraph/extract/reduce.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "egraph/extract/bottom_up.h"
#include "egraph/extract/flat_graph.h"

namespace yolk::egraph::internal {
namespace {

// For each class, the classes that occur in every one of its terms.
class Needs {
 public:
  // Knows only that a class needs itself, if the graph is too large.
  explicit Needs(const FlatGraph& graph) {
    constexpr int kMaxClasses = 1 << 14;
    constexpr int64_t kMaxWork = int64_t{1} << 30;
    if (graph.num_classes() > kMaxClasses) return;
    words_ = graph.num_classes() / 64 + 1;
    bits_.assign(words_ * graph.num_classes(), ~uint64_t{0});
    // The sets only shrink, and are true only once they have stopped.
    const int64_t work_per_pass = words_ * (graph.num_nodes() + 1);
    for (int64_t work = 0; Propagate(graph); work += work_per_pass) {
      if (work > kMaxWork) {
        bits_.clear();
        return;
      }
    }
  }

  bool Contains(int eclass, int needed) const {
    if (bits_.empty()) return eclass == needed;
    return (bits_[eclass * words_ + needed / 64] >> needed % 64 & 1) != 0;
  }

  template <typename Visit>
  void ForEach(int eclass, Visit visit) const {
    for (int64_t i = 0; i < words_ && !bits_.empty(); ++i) {
      for (uint64_t rest = bits_[eclass * words_ + i]; rest != 0;
           rest &= rest - 1) {
        visit(64 * i + std::countr_zero(rest));
      }
    }
  }

 private:
  bool Propagate(const FlatGraph& graph) {
    bool changed = false;
    std::vector<uint64_t> of_node;
    // Classes are numbered from the roots down.
    for (int eclass = graph.num_classes() - 1; eclass >= 0; --eclass) {
      uint64_t* of_class = &bits_[eclass * words_];
      for (const int node : graph.nodes(eclass)) {
        of_node.assign(words_, 0);
        of_node[eclass / 64] = uint64_t{1} << eclass % 64;
        for (const int child : graph.children(node)) {
          const uint64_t* of_child = &bits_[child * words_];
          for (int64_t i = 0; i < words_; ++i) of_node[i] |= of_child[i];
        }
        for (int64_t i = 0; i < words_; ++i) {
          changed |= (of_class[i] & ~of_node[i]) != 0;
          of_class[i] &= of_node[i];
        }
      }
    }
    return changed;
  }

  int64_t words_ = 0;
  std::vector<uint64_t> bits_;
};

struct Candidate {
  int node;
  double cost;
  std::vector<int> children;  // Sorted.
};

// Drops each node for which another costs no more and needs no other child.
void DropDominated(std::vector<Candidate>& candidates) {
  constexpr size_t kMaxRivals = 1024;  // Keeps a huge class from taking long.
  std::ranges::sort(candidates, {}, [](const Candidate& c) {
    return std::tuple(c.cost, c.children.size(), c.node);
  });
  std::vector<Candidate> kept;
  for (Candidate& candidate : candidates) {
    const auto rivals = absl::MakeConstSpan(kept).subspan(0, kMaxRivals);
    if (std::ranges::none_of(rivals, [&](const Candidate& rival) {
          return std::ranges::includes(candidate.children, rival.children);
        })) {
      kept.push_back(std::move(candidate));
    }
  }
  candidates = std::move(kept);
}

// Copies what `roots` reach through nodes that `keep` and are not dominated,
// leaving out the children that are `given`.
template <typename Keep>
void Prune(const FlatGraph& graph, absl::Span<const int> roots,
           const std::vector<bool>& given, Keep keep, Reduction& reduction) {
  FlatGraph pruned;
  std::vector<int> original_nodes;
  std::vector<int> old_classes;
  std::vector<int> new_classes(graph.num_classes(), -1);
  const auto renumber = [&](int eclass) {
    if (new_classes[eclass] < 0) {
      new_classes[eclass] = pruned.AddClass();
      old_classes.push_back(eclass);
    }
    return new_classes[eclass];
  };
  for (const int root : roots) {
    if (new_classes[root] < 0) pruned.AddRoot(renumber(root));
  }
  for (int eclass = 0; eclass < pruned.num_classes(); ++eclass) {
    std::vector<Candidate> candidates;
    for (const int node : graph.nodes(old_classes[eclass])) {
      if (!keep(node)) continue;
      std::vector<int> children;
      for (const int child : graph.children(node)) {
        if (!given[child]) children.push_back(child);
      }
      std::ranges::sort(children);
      children.erase(std::ranges::unique(children).begin(), children.end());
      candidates.push_back({node, graph.cost(node), std::move(children)});
    }
    DropDominated(candidates);
    for (Candidate& candidate : candidates) {
      for (int& child : candidate.children) child = renumber(child);
      pruned.AddNode(eclass, candidate.cost, candidate.children);
      original_nodes.push_back(reduction.original_nodes[candidate.node]);
    }
  }
  reduction.graph = std::move(pruned);
  reduction.original_nodes = std::move(original_nodes);
}

// Drops nodes that are too costly or have no term, and classes that are free.
void DropUseless(const FlatGraph& graph, double upper_bound,
                 Reduction& reduction) {
  const Users users(graph);
  BottomUp pass(graph, users);
  // The costliest path down is a lower bound on a term's cost.
  const auto path_cost = [&](int node) {
    double below = 0;
    for (const int child : graph.children(node)) {
      below = std::max(below, pass.value(child));
    }
    return graph.cost(node) + below;
  };
  pass.Run(path_cost);

  std::vector<bool> free(graph.num_classes());
  reduction.free_choices.assign(graph.num_classes(), kNoChoice);
  for (int eclass = 0; eclass < graph.num_classes(); ++eclass) {
    free[eclass] = pass.value(eclass) == 0;
    if (free[eclass]) reduction.free_choices[eclass] = pass.choices()[eclass];
  }
  std::vector<int> roots;
  for (const int root : graph.roots()) {
    if (!free[root]) roots.push_back(root);
  }
  constexpr double kRounding = 1e-9;
  const auto affordable = [&](int node) {
    return path_cost(node) <= upper_bound * (1 + kRounding);
  };
  Prune(graph, roots, free, affordable, reduction);
}

// Classes that every answer uses: what the roots need, and any child that all
// the nodes of such a class share, which is quick to see in a graph of any
// size.
std::vector<int> NeededClasses(const FlatGraph& graph, const Needs& needs) {
  std::vector<int> needed;
  std::vector<bool> is_needed(graph.num_classes());
  const auto add = [&](int eclass) {
    if (!is_needed[eclass]) needed.push_back(eclass);
    is_needed[eclass] = true;
  };
  for (const int root : graph.roots()) {
    add(root);
    needs.ForEach(root, add);
  }
  std::vector<size_t> sharers(graph.num_classes());
  for (size_t next = 0; next < needed.size();) {
    const absl::Span<const int> nodes = graph.nodes(needed[next++]);
    for (const int node : nodes) {
      for (const int child : graph.children(node)) {
        if (++sharers[child] == nodes.size()) add(child);
      }
    }
    for (const int node : nodes) {
      for (const int child : graph.children(node)) sharers[child] = 0;
    }
  }
  return needed;
}

// Makes a root of each class that every answer needs, and drops the nodes that
// need their own class. Others on cycles stay, as the optimum may use them.
void UseNeeds(Reduction& reduction) {
  const FlatGraph graph = std::move(reduction.graph);
  const Needs needs(graph);
  const std::vector<int> roots = NeededClasses(graph, needs);
  // A root that has only leaves is paid for anyway, and is on no cycle.
  std::vector<bool> given(graph.num_classes());
  for (const int root : roots) {
    given[root] = std::ranges::all_of(graph.nodes(root), [&](int node) {
      return graph.children(node).empty();
    });
  }
  const auto can_be_acyclic = [&](int node) {
    return std::ranges::none_of(graph.children(node), [&](int child) {
      return needs.Contains(child, graph.class_of(node));
    });
  };
  Prune(graph, roots, given, can_be_acyclic, reduction);
}

}  // namespace

Choices Reduction::Restore(const FlatGraph& original,
                           const Choices& choices) const {
  Choices restored = free_choices;
  for (const int node : choices) {
    if (node == kNoChoice) continue;
    restored[original.class_of(original_nodes[node])] = original_nodes[node];
  }
  return restored;
}

Reduction Reduce(const FlatGraph& graph, double upper_bound) {
  constexpr int kMaxRounds = 4;
  Reduction reduction;
  reduction.original_nodes.resize(graph.num_nodes());
  std::iota(reduction.original_nodes.begin(), reduction.original_nodes.end(),
            0);
  DropUseless(graph, upper_bound, reduction);
  for (int round = 0; round < kMaxRounds; ++round) {
    const int before = reduction.graph.num_nodes();
    UseNeeds(reduction);
    if (reduction.graph.num_nodes() == before) break;
  }
  return reduction;
}

}  // namespace yolk::egraph::internal
