#include "ir/contraction_order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "ir/axes.h"

namespace yolk::ir {
namespace {

// Trying every order of n operands takes 3^n / 2 steps, and every bracketing
// n^3 / 6. Each of these is some milliseconds' worth.
constexpr int kMostExhaustive = 12;
constexpr int kMostBracketed = 512;
// Of a label that very many operands have, only so many count as neighbours.
constexpr int kMostNeighbours = 4;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An operand, or the product of two nodes.
struct Node {
  // A label that is not summed yet, and how many operands below have it.
  struct Held {
    int64_t label;
    int count;
  };

  bool is_leaf() const { return left < 0; }

  int left = -1;
  int right = -1;
  absl::InlinedVector<Held, 4> held;  // Ascending.
  double size = 1;
  double cost = 0;  // Without that of its children.
};

// Trees over one list of operands, which are the first nodes.
class Forest {
 public:
  Forest(const std::vector<Dims>& operands, const Dims& result,
         const Dims& extents)
      : extents_(extents),
        totals_(extents.size()),
        num_leaves_(operands.size()) {
    for (const int64_t label : result) ++totals_[label];
    for (const Dims& labels : operands) {
      for (const int64_t label : labels) ++totals_[label];
    }
    for (const Dims& labels : operands) nodes_.push_back(Leaf(labels));
  }

  const Node& operator[](int node) const { return nodes_[node]; }
  int num_leaves() const { return num_leaves_; }
  int num_labels() const { return extents_.size(); }
  double extent(int64_t label) const { return extents_[label]; }

  Node Product(int left, int right) const {
    return Product(nodes_[left], nodes_[right], left, right);
  }
  Node Product(const Node& a, const Node& b, int left = 0,
               int right = 0) const {
    absl::InlinedVector<Node::Held, 8> both(a.held.size() + b.held.size());
    std::ranges::merge(a.held, b.held, both.begin(), {}, &Node::Held::label,
                       &Node::Held::label);
    Node product{.left = left, .right = right};
    double multiply_adds = 1;
    for (size_t i = 0; i < both.size(); ++i) {
      Node::Held held = both[i];
      if (i + 1 < both.size() && both[i + 1].label == held.label) {
        held.count += both[++i].count;
      }
      multiply_adds *= extent(held.label);
      if (held.count == totals_[held.label]) continue;
      product.held.push_back(held);
      product.size *= extent(held.label);
    }
    product.cost = ProductCost(multiply_adds, a.size + b.size + product.size);
    return product;
  }

  int Add(int left, int right) {
    nodes_.push_back(Product(left, right));
    return std::ssize(nodes_) - 1;
  }
  void Replace(int node, int with) { nodes_[node] = nodes_[with]; }

  // The nodes of a tree, children first.
  std::vector<int> Tree(int root) const {
    std::vector<int> tree = {root};
    for (size_t i = 0; i < tree.size(); ++i) {
      const Node& node = nodes_[tree[i]];
      if (!node.is_leaf()) tree.insert(tree.end(), {node.right, node.left});
    }
    return {tree.rbegin(), tree.rend()};
  }

  double Cost(int root) const {
    double cost = 0;
    for (const int node : Tree(root)) cost += nodes_[node].cost;
    return cost;
  }

  ContractionOrder OrderOf(int root) const {
    ContractionOrder order{.cost = Cost(root)};
    std::vector<int> numbers(nodes_.size());
    std::iota(numbers.begin(), numbers.begin() + num_leaves_, 0);
    for (const int index : Tree(root)) {
      const Node& node = nodes_[index];
      if (node.is_leaf()) continue;
      numbers[index] = num_leaves_ + std::ssize(order.pairings);
      Pairing& pairing = order.pairings.emplace_back(
          Pairing{numbers[node.left], numbers[node.right]});
      for (const Node::Held& held : node.held)
        pairing.kept.push_back(held.label);
    }
    return order;
  }

 private:
  // A label that nothing else has is summed at once.
  Node Leaf(const Dims& labels) const {
    Node leaf;
    double whole = 1;
    for (const int64_t label : Sorted(labels)) {
      whole *= extent(label);
      if (totals_[label] == 1) continue;
      leaf.held.push_back({label, 1});
      leaf.size *= extent(label);
    }
    if (whole > leaf.size) leaf.cost = ProductCost(whole, whole + leaf.size);
    return leaf;
  }

  const Dims& extents_;
  std::vector<int> totals_;  // By label: the operands, and the result, with it.
  const int num_leaves_;
  std::vector<Node> nodes_;
};

// Multiplies the two neighbours of the least `score`, again and again.
int PairGreedily(Forest& forest, absl::FunctionRef<double(const Node&)> score) {
  using Pair = std::tuple<double, int, int>;
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> pairs;
  std::vector<std::vector<int>> holders(forest.num_labels());
  std::vector<int> entered;
  std::vector<bool> spent;
  const auto enter = [&](int node) {
    entered.push_back(node);
    spent.resize(node + 1);
    for (const Node::Held& held : forest[node].held) {
      std::vector<int>& others = holders[held.label];
      std::erase_if(others, [&](int other) { return spent[other]; });
      const int count = std::min<int>(others.size(), kMostNeighbours);
      for (auto other = others.end() - count; other != others.end(); ++other) {
        pairs.emplace(score(forest.Product(*other, node)), *other, node);
      }
      others.push_back(node);
    }
  };
  for (int leaf = 0; leaf < forest.num_leaves(); ++leaf) enter(leaf);
  while (!pairs.empty()) {
    const auto [least, left, right] = pairs.top();
    pairs.pop();
    if (spent[left] || spent[right]) continue;
    spent[left] = spent[right] = true;
    enter(forest.Add(left, right));
  }

  // What is left shares no label.
  std::erase_if(entered, [&](int node) { return spent[node]; });
  std::ranges::sort(entered, {}, [&](int node) {
    return std::pair(forest[node].size, node);
  });
  return std::accumulate(entered.begin() + 1, entered.end(), entered[0],
                         [&](int a, int b) { return forest.Add(a, b); });
}

// The operands in the order of a walk from `start` that goes to the smallest
// neighbour first. Along a chain, that is the chain's order.
std::vector<int> Walk(const Forest& forest, int start) {
  std::vector<std::vector<int>> holders(forest.num_labels());
  std::vector<int> pending;
  for (int leaf = forest.num_leaves() - 1; leaf >= 0; --leaf) {
    pending.push_back(leaf);
    for (const Node::Held& held : forest[leaf].held) {
      holders[held.label].push_back(leaf);
    }
  }
  pending.push_back(start);
  std::vector<int> walk;
  std::vector<bool> seen(forest.num_leaves());
  while (!pending.empty()) {
    const int leaf = pending.back();
    pending.pop_back();
    if (seen[leaf]) continue;
    seen[leaf] = true;
    walk.push_back(leaf);
    // The labels that the fewest have say the most about who comes next.
    std::vector<std::tuple<size_t, size_t, int>> next;
    for (const Node::Held& held : forest[leaf].held) {
      for (const int other : holders[held.label]) {
        if (seen[other]) continue;
        next.emplace_back(forest[other].held.size(), holders[held.label].size(),
                          other);
      }
    }
    std::ranges::sort(next, std::greater());
    for (const auto& neighbour : next) pending.push_back(get<2>(neighbour));
  }
  return walk;
}

// The best bracketing of the operands, put in a row. Where each label is on two
// of a product's three tensors, it takes as many multiply-adds as the root of
// the product of their sizes.
int Bracket(Forest& forest) {
  const std::vector<int> row = Walk(forest, Walk(forest, 0).back());
  const int n = row.size();
  struct Run {
    double root = 0;  // Of its product's size.
    double cost = 0;  // With the writing and the reading of that product.
  };
  // By first and last operand, and the other way round, for the cache's sake.
  std::vector<Run> from(static_cast<size_t>(n) * n);
  std::vector<Run> upto(from.size());
  std::vector<int> cuts(from.size());
  for (int first = n - 1; first >= 0; --first) {
    Node product = forest[row[first]];
    for (int last = first; last < n; ++last) {
      if (last > first) product = forest.Product(product, forest[row[last]]);
      Run run{std::sqrt(product.size), last > first ? kInfinity : 0};
      cuts[first * n + last] = first;
      for (int cut = first; cut < last; ++cut) {
        const Run& a = from[first * n + cut];
        const Run& b = upto[last * n + cut + 1];
        const double cost = a.cost + b.cost + a.root * b.root * run.root;
        if (cost >= run.cost) continue;
        run.cost = cost;
        cuts[first * n + last] = cut;
      }
      run.cost = ProductCost(run.cost, 2 * product.size);
      from[first * n + last] = upto[last * n + first] = run;
    }
  }
  const auto build = [&](const auto& self, int first, int last) -> int {
    if (first == last) return row[first];
    const int cut = cuts[first * n + last];
    const int left = self(self, first, cut);
    return forest.Add(left, self(self, cut + 1, last));
  };
  return build(build, 0, n - 1);
}

// Every order of a few nodes, whose product is `whole`.
class Exhaustion {
 public:
  using Labels = uint64_t;  // A bit for each of `labels`.

  Exhaustion(Forest& forest, const std::vector<int>& parts, const Node& whole,
             const Dims& labels)
      : forest_(forest), parts_(parts), labels_(labels) {
    const uint32_t all = (1U << parts.size()) - 1;
    std::vector<Labels> within(all + 1);
    for (uint32_t subset = 1; subset <= all; ++subset) {
      const uint32_t rest = subset & (subset - 1);
      within[subset] = rest == 0
                           ? LabelsOf(forest[parts[std::countr_zero(subset)]])
                           : within[rest] | within[subset ^ rest];
    }
    const Labels needed = LabelsOf(whole);
    best_.resize(all + 1);
    for (uint32_t subset = 1; subset <= all; ++subset) {
      Solve(subset, within[subset] & (within[all ^ subset] | needed));
    }
  }

  double cost() const { return best_.back().cost; }
  int Build() { return Build(best_.size() - 1); }

 private:
  struct Split {
    Labels kept = 0;
    double size = 0;
    double cost = 0;
    uint32_t left = 0;  // The rest of the subset is on the right.
  };

  Labels LabelsOf(const Node& node) const {
    Labels set = 0;
    for (const Node::Held& held : node.held) {
      set |= Labels{1} << IndexOf(labels_, held.label);
    }
    return set;
  }

  double Size(Labels set) const {
    double size = 1;
    for (; set != 0; set &= set - 1) {
      size *= forest_.extent(labels_[std::countr_zero(set)]);
    }
    return size;
  }

  void Solve(uint32_t subset, Labels kept) {
    Split& best = best_[subset] = {kept, Size(kept)};
    // The last part is on the right, so that each split is seen once.
    const uint32_t others = subset ^ std::bit_floor(subset);
    for (uint32_t left = others; left != 0; left = (left - 1) & others) {
      const Split& a = best_[left];
      const Split& b = best_[subset ^ left];
      if (best.left != 0 && a.cost + b.cost >= best.cost) continue;
      const double cost = a.cost + b.cost +
                          ProductCost(a.size * Size(b.kept & ~a.kept),
                                      a.size + b.size + best.size);
      if (best.left != 0 && cost >= best.cost) continue;
      best.cost = cost;
      best.left = left;
    }
  }

  int Build(uint32_t subset) {
    const uint32_t left = best_[subset].left;
    if (left == 0) return parts_[std::countr_zero(subset)];
    const int first = Build(left);
    return forest_.Add(first, Build(subset ^ left));
  }

  Forest& forest_;
  const std::vector<int>& parts_;
  const Dims& labels_;
  std::vector<Split> best_;  // By subset of the parts.
};

// Puts the dearest steps just below `top`, which multiply up to `width` nodes,
// in their best order. Returns whether that is another.
bool Reorder(Forest& forest, int top, int width) {
  std::vector<int> parts = {top};
  double cost = 0;
  while (std::ssize(parts) < width) {
    int& dearest = *std::ranges::max_element(parts, {}, [&](int part) {
      return forest[part].is_leaf() ? -1 : forest[part].cost;
    });
    const Node& node = forest[dearest];
    if (node.is_leaf()) break;
    cost += node.cost;
    dearest = node.left;
    parts.push_back(node.right);
  }
  Dims labels;
  for (const int part : parts) {
    for (const Node::Held& held : forest[part].held) {
      if (!Contains(labels, held.label)) labels.push_back(held.label);
    }
  }
  if (parts.size() < 3 ||
      labels.size() > std::numeric_limits<Exhaustion::Labels>::digits) {
    return false;
  }
  Exhaustion orders(forest, parts, forest[top], labels);
  constexpr double kRounding = 1e-9;
  if (orders.cost() >= cost * (1 - kRounding)) return false;
  forest.Replace(top, orders.Build());
  return true;
}

void Polish(Forest& forest, int root) {
  constexpr int kMostPasses = 4;
  const int width = forest.num_leaves() <= 32 ? 8 : 5;
  bool improved = true;
  for (int pass = 0; improved && pass < kMostPasses; ++pass) {
    improved = false;
    for (const int node : forest.Tree(root)) {
      improved |= Reorder(forest, node, width);
    }
  }
}

}  // namespace

ContractionOrder BestOrder(const std::vector<Dims>& operands,
                           const Dims& result, const Shape& extents) {
  if (operands.empty()) return {};
  const Dims lengths = TypicalLengths(extents);
  Forest forest(operands, result, lengths);
  const int by_cost =
      PairGreedily(forest, [](const Node& product) { return product.cost; });
  if (forest.num_leaves() <= kMostExhaustive) {
    Reorder(forest, by_cost, kMostExhaustive);
    return forest.OrderOf(by_cost);
  }
  std::vector<int> roots = {by_cost,
                            PairGreedily(forest, [&](const Node& product) {
                              return product.size - forest[product.left].size -
                                     forest[product.right].size;
                            })};
  if (forest.num_leaves() <= kMostBracketed) roots.push_back(Bracket(forest));
  for (const int root : roots) Polish(forest, root);
  return forest.OrderOf(
      std::ranges::min(roots, {}, [&](int root) { return forest.Cost(root); }));
}

}  // namespace yolk::ir
