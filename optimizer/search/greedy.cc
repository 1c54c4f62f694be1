#include "optimizer/search/greedy.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "optimizer/explain/tracer.h"
#include "rules/conversion.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

// Bounds the recursion of Normalize where a user's rules make terms grow.
constexpr int kMaxDepth = 400;

// Works on an e-graph in which nothing is merged: a store of shared terms, in
// which a program is a list of roots. So it runs the very same rules.
class Greedy {
 public:
  Greedy(const ir::Program& program, Search& search)
      : written_(program), search_(search), matchers_(search.matchers()) {
    if (search.explains) graph_.EnableProofs();
    written_roots_ = rules::Import(graph_, program);
    tracer_.emplace(search.options, Strategy::kGreedy, graph_, program);
  }

  absl::StatusOr<Candidate> Run() && {
    Roots roots = written_roots_;
    for (ClassId& root : roots) root = Normalize(root);
    while (const std::optional<Move> move = BestMove(roots)) {
      Record(move->rewrite,
             absl::StrFormat("from %.3g to %.3g ms", 1e3 * Price(roots),
                             1e3 * move->price));
      roots = move->roots;
    }
    YOLK_RETURN_IF_ERROR(graph_.analysis().mistake());
    if (search_.options.strategy == Strategy::kGreedy) {
      ++search_.stats.stop_reasons[OutOfWork() ? "work limit"
                                               : "no rewrite lowers the cost"];
    }
    return Finish(Price(roots) <= Price(written_roots_) ? roots
                                                        : written_roots_);
  }

 private:
  using Roots = std::vector<ClassId>;
  using Substitution = absl::flat_hash_map<ClassId, ClassId>;

  struct Rewrite {
    const rules::Rule* rule;
    ClassId from;
    ClassId to;
  };

  struct Move {
    Rewrite rewrite;
    Roots roots;
    double price;
  };

  // Terms that no later program uses stay in the store, so unlike the e-graph
  // it is not held to a number of nodes.
  bool OutOfWork() const { return search_.work > work_limit_; }

  // What the rules that normalize, or the others, make of `term`.
  std::vector<Rewrite> Match(ClassId term, bool normalizing) {
    std::vector<Rewrite> rewrites;
    for (size_t i = 0; i < matchers_.rules.size(); ++i) {
      const rules::Rule& rule = *matchers_.rules[i];
      if (rule.normalizes != normalizing) continue;
      const egraph::Rule& matcher = matchers_.compiled[i];
      matcher.Search(graph_, term, [&](const egraph::Match& match) {
        ++search_.work;
        if (Stats::Rule* counts = CountsOf(rule)) ++counts->matches;
        const egraph::Yield yield = matcher.Build(graph_, match);
        tracer_->Refused(rule.name, term, yield.refusal());
        for (const auto& equality : yield.equalities()) {
          if (equality.built == term) continue;
          rewrites.push_back({&rule, term, equality.built});
        }
        return true;
      });
      if (normalizing && !rewrites.empty()) break;
    }
    return rewrites;
  }

  // Null where this search only supplies the e-graph with a candidate.
  Stats::Rule* CountsOf(const rules::Rule& rule) {
    if (search_.options.strategy != Strategy::kGreedy) return nullptr;
    return &search_.stats.rules[rule.name];
  }

  void Record(const Rewrite& rewrite, absl::string_view remark) {
    made_.push_back(rewrite);
    if (Stats::Rule* counts = CountsOf(*rewrite.rule)) ++counts->changes;
    tracer_->Rewrote(rewrite.rule->name, rewrite.from, rewrite.to, remark);
  }

  ClassId WithOperands(ClassId term, absl::FunctionRef<ClassId(ClassId)> map) {
    const egraph::Node node = graph_.Nodes(term)[0];
    absl::InlinedVector<ClassId, 4> children;
    for (const ClassId child : node.children()) {
      const bool is_tensor = !rules::IsAttribute(graph_.data(child).leaf);
      children.push_back(is_tensor ? map(child) : child);
    }
    graph_.analysis().SetOrigin(graph_.data(term).position);
    return graph_.Add(node.op(), children);
  }

  ClassId Normalize(ClassId term, int depth = 0) {
    // Until it is known, a term is its own normal form. That ends any cycle.
    const auto [known, is_new] = normal_forms_.try_emplace(term, term);
    if (!is_new || depth > kMaxDepth || OutOfWork()) return known->second;
    const auto normalize = [&](ClassId id) { return Normalize(id, depth + 1); };
    ClassId next = WithOperands(term, normalize);
    if (next == term) {
      const std::vector<Rewrite> rewrites = Match(term, /*normalizing=*/true);
      if (rewrites.empty()) return term;
      Record(rewrites[0], "normalizes");
      next = rewrites[0].to;
    }
    const ClassId normal = normalize(next);
    return normal_forms_[term] = normal;
  }

  // The tensors that `roots` depend on, operands first.
  std::vector<ClassId> LiveTerms(const Roots& roots) const {
    std::vector<bool> live(graph_.id_limit());
    for (const ClassId root : roots) live[root] = true;
    std::vector<ClassId> terms;
    for (ClassId term = live.size(); term-- > 0;) {
      if (!live[term]) continue;
      terms.push_back(term);
      for (const ClassId operand : rules::Operands(graph_.Nodes(term)[0])) {
        live[operand] = true;
      }
    }
    return {terms.rbegin(), terms.rend()};
  }

  Roots Apply(const Rewrite& rewrite, const std::vector<ClassId>& live,
              Roots roots) {
    Substitution replaced = {{rewrite.from, Normalize(rewrite.to)}};
    const auto replace = [&](ClassId term) {
      const auto found = replaced.find(term);
      return found == replaced.end() ? term : found->second;
    };
    for (const ClassId term : live) {
      if (term <= rewrite.from) continue;
      const ClassId rebuilt = WithOperands(term, replace);
      if (rebuilt != term) replaced[term] = Normalize(rebuilt);
    }
    for (ClassId& root : roots) root = replace(root);
    return roots;
  }

  double Price(const Roots& roots) {
    const auto [price, is_new] = prices_.try_emplace(roots);
    if (is_new) {
      price->second = search_.Price(rules::Export(graph_, written_, roots));
    }
    return price->second;
  }

  std::optional<Move> BestMove(const Roots& roots) {
    const double current = Price(roots);
    std::optional<Move> best;
    const std::vector<ClassId> live = LiveTerms(roots);
    for (const ClassId term : live) {
      const auto [known, is_new] = rewrites_.try_emplace(term);
      if (is_new) known->second = Match(term, /*normalizing=*/false);
      for (const Rewrite& rewrite : known->second) {
        if (OutOfWork()) return best;
        Roots next = Apply(rewrite, live, roots);
        const double price = Price(next);
        tracer_->Rewrote(rewrite.rule->name, term, rewrite.to,
                         price < current ? "cheaper" : "no cheaper");
        if (price < (best ? best->price : current)) {
          best = {rewrite, std::move(next), price};
        }
      }
    }
    return best;
  }

  // Merging what was rewritten hands on the names, and gives the proof.
  absl::StatusOr<Candidate> Finish(const Roots& roots) {
    Candidate result{rules::Export(graph_, written_, roots), Price(roots)};
    for (const auto& [rule, from, to] : made_)
      graph_.Merge(from, to, rule->name);
    graph_.Rebuild();
    const std::vector<ClassId> classes = *rules::Locate(graph_, result.program);
    for (size_t i = 0; i < classes.size(); ++i) {
      result.program.nodes[i].origin = rules::OriginOf(graph_, classes[i]);
    }
    if (search_.explains) {
      YOLK_RETURN_IF_ERROR(AppendProof(graph_, matchers_, written_,
                                       result.program, result.steps));
    }
    return result;
  }

  const ir::Program& written_;
  Search& search_;
  const rules::Matchers& matchers_;
  rules::Graph graph_;
  Roots written_roots_;
  std::optional<Tracer> tracer_;

  const int64_t work_limit_ = search_.work + search_.Allowance();
  Substitution normal_forms_;
  absl::flat_hash_map<ClassId, std::vector<Rewrite>> rewrites_;
  absl::flat_hash_map<Roots, double> prices_;
  std::vector<Rewrite> made_;
};

}  // namespace

absl::StatusOr<Candidate> RewriteGreedily(const ir::Program& program,
                                          Search& search) {
  const Stopwatch watch;
  absl::StatusOr<Candidate> result = Greedy(program, search).Run();
  search.stats.greedy_seconds += watch.seconds();
  return result;
}

}  // namespace yolk::optimizer
