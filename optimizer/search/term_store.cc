#include "optimizer/search/term_store.h"

#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "rules/conversion.h"

namespace yolk::optimizer {
namespace {

using rules::ClassId;

// Bounds the recursion of Normalize where a user's rules make terms grow.
constexpr int kMaxDepth = 400;

TermStore::Roots Import(rules::Graph& graph, const ir::Program& program,
                        const Search& search) {
  if (search.explains) graph.EnableProofs();
  return rules::Import(graph, program);
}

}  // namespace

TermStore::TermStore(const ir::Program& program, Search& search, int64_t work)
    : search_(search),
      matchers_(search.matchers()),
      work_limit_(search.work + work),
      written_roots_(Import(graph_, program, search)),
      tracer_(search.options, graph_, program) {}

std::vector<ClassId> TermStore::LiveTerms(
    absl::Span<const ClassId> roots) const {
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

std::vector<TermStore::Rewrite> TermStore::Match(ClassId term,
                                                 bool normalizing) {
  std::vector<Rewrite> rewrites;
  for (size_t i = 0; i < matchers_.rules.size(); ++i) {
    const rules::Rule& rule = *matchers_.rules[i];
    if (rule.normalizes != normalizing) continue;
    const egraph::Rule& matcher = matchers_.compiled[i];
    matcher.Search(graph_, term, [&](const egraph::Match& match) {
      ++search_.work;
      ++search_.stats.rules[rule.name].matches;
      const egraph::Yield yield = matcher.Build(graph_, match);
      tracer_.Refused(rule.name, term, yield.refusal());
      Rewrite rewrite{rule.name};
      for (const auto& [matched, built, via] : yield.equalities()) {
        if (built != matched) rewrite.changes.emplace_back(matched, built);
      }
      if (!rewrite.changes.empty()) rewrites.push_back(std::move(rewrite));
      return true;
    });
    if (normalizing && !rewrites.empty()) break;
  }
  return rewrites;
}

ClassId TermStore::WithOperands(ClassId term,
                                absl::FunctionRef<ClassId(ClassId)> map) {
  const egraph::Node node = graph_.Nodes(term)[0];
  absl::InlinedVector<ClassId, 4> children;
  for (const ClassId child : node.children()) {
    const bool is_tensor = !rules::IsAttribute(graph_.data(child).leaf);
    children.push_back(is_tensor ? map(child) : child);
  }
  graph_.analysis().SetOrigin(graph_.data(term).position);
  return graph_.Add(node.op(), children);
}

ClassId TermStore::Normalize(ClassId term, int depth) {
  // Until it is known, a term is its own normal form. That ends any cycle.
  const auto [known, is_new] = normal_forms_.try_emplace(term, term);
  if (!is_new || depth > kMaxDepth || OutOfWork()) return known->second;
  const auto normalize = [&](ClassId id) { return Normalize(id, depth + 1); };
  ClassId next = WithOperands(term, normalize);
  if (next == term) {
    const std::vector<Rewrite> rewrites = Match(term, /*normalizing=*/true);
    if (rewrites.empty()) return term;
    Record(rewrites[0], "normalizes");
    next = rewrites[0].changes[0].second;
  }
  const ClassId normal = normalize(next);
  return normal_forms_[term] = normal;
}

TermStore::Roots TermStore::NormalRoots() {
  // Operands first, so that a long program makes no deep recursion.
  for (const ClassId term : LiveTerms(written_roots_)) Normalize(term);
  Roots roots = written_roots_;
  for (ClassId& root : roots) root = Normalize(root);
  return roots;
}

void TermStore::Record(const Rewrite& rewrite, absl::string_view remark) {
  recorded_.push_back(rewrite);
  ++search_.stats.rules[std::string(rewrite.rule)].changes;
  for (const auto& [from, to] : rewrite.changes) {
    tracer_.Rewrote(rewrite.rule, from, to, remark);
  }
}

void TermStore::MergeRecorded() {
  tracer_.CatchUp();
  for (const auto& [rule, changes] : recorded_) {
    for (const auto& [from, to] : changes) graph_.Merge(from, to, rule);
  }
  graph_.Rebuild();
}

}  // namespace yolk::optimizer
