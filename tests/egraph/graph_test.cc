#include "egraph/graph.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "egraph/egraph.h"
#include "egraph/language.h"
#include "egraph/node.h"
#include "gtest/gtest.h"
#include "tests/egraph/random.h"

namespace yolk::egraph {
namespace {

// The least depth of a class's terms.
struct Depth {
  using Data = int;
  static int Make(const auto& graph, const Node& node) {
    int below = 0;
    for (const ClassId child : node.children()) {
      below = std::max(below, graph.data(child));
    }
    return below + 1;
  }
  static bool Join(int& into, int from) {
    return std::exchange(into, std::min(into, from)) > from;
  }
};

// Congruence closure and depths, by going over all terms until nothing changes.
class NaiveGraph {
 public:
  using PlainNode = std::pair<Op, std::vector<int>>;

  void Add(PlainNode term) {
    classes_.push_back(terms_.size());
    terms_.push_back(std::move(term));
  }
  bool Merge(int a, int b) {
    const int loser = classes_[b];
    std::ranges::replace(classes_, loser, int{classes_[a]});
    return loser != classes_[a];
  }
  int class_of(int term) const { return classes_[term]; }

  // Returns the number of nodes.
  int Close() {
    while (true) {
      bool changed = false;
      std::map<PlainNode, int> nodes;
      for (int i = 0; i < std::ssize(terms_); ++i) {
        PlainNode node = terms_[i];
        for (int& child : node.second) child = classes_[child];
        changed |= Merge(nodes.emplace(node, i).first->second, i);
      }
      if (!changed) return nodes.size();
    }
  }

  // By class.
  std::vector<int> Depths() const {
    std::vector<int> depths(terms_.size(), terms_.size());
    for (bool changed = true; std::exchange(changed, false);) {
      for (int i = 0; i < std::ssize(terms_); ++i) {
        int below = 0;
        for (const int child : terms_[i].second) {
          below = std::max(below, depths[classes_[child]]);
        }
        changed |= Depth::Join(depths[classes_[i]], below + 1);
      }
    }
    return depths;
  }

 private:
  std::vector<PlainNode> terms_;
  std::vector<int> classes_;
};

// The classes' lists and the table hold the same nodes, each once, in order and
// with leaders for children.
void ExpectConsistent(const Graph& graph) {
  std::set<std::pair<Op, std::vector<ClassId>>> seen;
  for (const ClassId id : graph.Classes()) {
    EXPECT_TRUE(std::ranges::is_sorted(graph.Nodes(id), {}, &Node::op));
    for (const Node& node : graph.Nodes(id)) {
      const Children children = node.children();
      for (const ClassId child : children) EXPECT_EQ(graph.Find(child), child);
      EXPECT_EQ(graph.Lookup(node.op(), children), id);
      EXPECT_TRUE(
          seen.insert({node.op(), {children.begin(), children.end()}}).second);
    }
  }
  EXPECT_EQ(std::ssize(seen), graph.num_nodes());
  EXPECT_EQ(std::ssize(graph.Classes()), graph.num_classes());
}

// Does the same to a graph and to a naive one.
class Twins {
 public:
  void Edit(Random& random) {
    if (!ids_.empty() && random.OneIn(7)) {
      const int a = random.Below(ids_.size());
      const int b = random.Below(ids_.size());
      graph_.Merge(ids_[a], ids_[b]);
      naive_.Merge(a, b);
      return;
    }
    const int arity =
        ids_.empty() ? 0 : random.Pick<int[6]>({0, 1, 1, 1, 2, 4});
    NaiveGraph::PlainNode term = {
        Op(random.Below(2), arity == 0 ? random.Below(4) : 0), {}};
    std::vector<ClassId> children;
    for (int i = 0; i < arity; ++i) {
      term.second.push_back(random.Below(ids_.size()));
      children.push_back(ids_[term.second.back()]);
    }
    ids_.push_back(graph_.Add(term.first, children));
    naive_.Add(std::move(term));
  }

  void RebuildAndCompare() {
    graph_.Rebuild();
    ExpectConsistent(graph_);
    EXPECT_EQ(graph_.num_nodes(), naive_.Close());
    const std::vector<int> depths = naive_.Depths();
    std::map<int, ClassId> twins;
    for (int term = 0; term < std::ssize(ids_); ++term) {
      const ClassId id = graph_.Find(ids_[term]);
      EXPECT_EQ(twins.emplace(naive_.class_of(term), id).first->second, id);
      EXPECT_EQ(graph_.data(id), depths[naive_.class_of(term)]);
    }
    EXPECT_EQ(graph_.num_classes(), std::ssize(twins));
  }

 private:
  EGraph<SymbolLanguage, Depth> graph_;
  NaiveGraph naive_;
  std::vector<ClassId> ids_;  // By naive term.
};

TEST(GraphTest, AgreesWithNaiveClosureAndAnalysis) {
  for (int seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Twins twins;
    for (int round = 0; round < 6; ++round) {
      for (int edits = random.Below(40); edits > 0; --edits) twins.Edit(random);
      twins.RebuildAndCompare();
    }
  }
}

TEST(GraphTest, LookupAddsNothing) {
  Graph graph;
  const ClassId leaf = graph.Add(Op(0));
  EXPECT_EQ(graph.Lookup(Op(0)), leaf);
  EXPECT_EQ(graph.Lookup(Op(0), {leaf}), std::nullopt);
  EXPECT_EQ(graph.num_nodes(), 1);
}

TEST(GraphTest, CollapsesVeryDeepTerms) {
  constexpr int kDepth = 100'000;
  EGraph<SymbolLanguage, Depth> graph;
  const ClassId leaves[] = {graph.Add(Op(0)), graph.Add(Op(1))};
  ClassId tops[] = {leaves[0], leaves[1]};
  for (int i = 1; i < kDepth; ++i) {
    for (ClassId& top : tops) top = graph.Add(Op(2), {top});
  }
  graph.Merge(leaves[0], leaves[1]);
  graph.Rebuild();
  EXPECT_EQ(graph.Find(tops[0]), graph.Find(tops[1]));
  EXPECT_EQ(graph.num_classes(), kDepth);
  EXPECT_EQ(graph.data(tops[0]), kDepth);
}

enum Code { kNumber, kUnknown, kPlus };

struct Folding {
  using Data = std::optional<uint32_t>;
  static Data Make(const auto& graph, const Node& node) {
    if (node.op().code() == kNumber) return node.op().payload();
    if (node.op().code() == kUnknown) return std::nullopt;
    const Data& a = graph.data(node.child(0));
    const Data& b = graph.data(node.child(1));
    return a && b ? Data(*a + *b) : std::nullopt;
  }
  static bool Join(Data& into, const Data& from) {
    if (into || !from) return false;
    into = from;
    return true;
  }
  static void Modify(auto& graph, ClassId id) {
    if (const Data value = graph.data(id)) {
      graph.Merge(id, graph.Add(Op(kNumber, *value)));
    }
  }
};

TEST(GraphTest, AnAnalysisModifiesClassesAsFactsReachThem) {
  EGraph<SymbolLanguage, Folding> graph;
  const ClassId x = graph.Add(Op(kUnknown));
  const ClassId twice = graph.Add(Op(kPlus), {x, x});
  const ClassId thrice = graph.Add(Op(kPlus), {twice, x});
  graph.Rebuild();
  EXPECT_EQ(graph.data(thrice), std::nullopt);

  graph.Merge(x, graph.Add(Op(kNumber, 7)));
  graph.Rebuild();
  EXPECT_EQ(graph.Lookup(Op(kNumber, 14)), graph.Find(twice));
  EXPECT_EQ(graph.Lookup(Op(kNumber, 21)), graph.Find(thrice));
  ExpectConsistent(graph);
}

}  // namespace
}  // namespace yolk::egraph
