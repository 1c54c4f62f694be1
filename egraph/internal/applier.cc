#include "egraph/internal/applier.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "egraph/graph.h"
#include "egraph/internal/compiled_rule.h"
#include "egraph/internal/node_table.h"
#include "egraph/internal/proof_log.h"
#include "egraph/node.h"
#include "egraph/pattern.h"
#include "egraph/rule.h"
#include "egraph/runner.h"
#include "egraph/terms.h"

namespace yolk::egraph::internal {
namespace {

using Outcome = Attempt::Outcome;

constexpr int kWide = -1;  // An arity over two.
constexpr ClassId kMissing = ~ClassId{0};

// Rows between a prefetch and its use. Prefetching a whole batch at once is
// slower on a large table.
constexpr int kLookAhead = 20;

}  // namespace

void BuildRightSide(Graph& graph, const CompiledRule& rule, const Match& match,
                    Yield& yield) {
  if (rule.spec.compute) {
    rule.spec.compute(graph, match, yield);
    return;
  }
  absl::InlinedVector<ClassId, 32> registers(rule.num_registers);
  std::ranges::copy(match.bindings, registers.begin());
  absl::InlinedVector<ClassId, 8> children;
  for (const Construct& construct : rule.constructs) {
    children.clear();
    for (const int reg : construct.operands) children.push_back(registers[reg]);
    registers[construct.result] = graph.Add(construct.op, children);
  }
  yield(registers[rule.result]);
}

void Applier::Start(const Rule& rule, int index, RuleStats& stats,
                    Backlog* backlog) {
  rule_ = &rule;
  rule_index_ = index;
  stats_ = &stats;
  backlog_ = backlog;
  batched_ = rule.compiled().pure() && !graph_.analyzed_;
  width_ = rule.compiled().root() + 1;
  stride_ = capacity();
  columns_.resize(std::max<size_t>(columns_.size(),
                                   rule.compiled().num_registers * stride_));
}

void Applier::PushFrom(Backlog& backlog) {
  for (int reg = 0; reg < width_; ++reg) {
    column(reg)[size_] = graph_.FindAndCompress(backlog.front());
    backlog.pop_front();
  }
  ++size_;
}

void Applier::Flush() {
  if (size_ == 0) return;
  if (batched_) {
    ApplyBatch();
  } else {
    ApplyOne(rule_->compiled().MatchIn(columns_.data()));
  }
  size_ = 0;
}

Match Applier::Gather(int row) {
  row_.resize(width_);
  for (int reg = 0; reg < width_; ++reg) row_[reg] = column(reg)[row];
  return rule_->compiled().MatchIn(row_.data());
}

void Applier::ApplyOne(const Match& match) {
  yield_.Reset(match.root);
  if (const std::string* failed = rule_->FailedCondition(graph_, match)) {
    yield_.Refuse(*failed);
    Report(match, Outcome::kConditionFailed);
    return;
  }
  ProofLog* log = graph_.proof_log_.get();
  if (log != nullptr) log->BeginBuilding();
  BuildRightSide(graph_, rule_->compiled(), match, yield_);
  if (log != nullptr) log->EndBuilding();
  if (yield_.equalities().empty()) {
    Report(match, yield_.refusal().empty() ? Outcome::kNothingBuilt
                                           : Outcome::kConditionFailed);
    return;
  }
  bool changed = false;
  for (const Yield::Equality& equality : yield_.equalities()) {
    if (graph_.Find(equality.matched) == graph_.Find(equality.built)) continue;
    if (log != nullptr) RecordProof(match, equality);
    changed |= graph_.Unite(equality.matched, equality.built);
  }
  ++stats_->applied;
  stats_->changes += changed;
  Report(match, changed ? Outcome::kChanged : Outcome::kKnown);
}

void Applier::ApplyBatch() {
  const CompiledRule& rule = rule_->compiled();
  changed_rows_.clear();
  for (const Construct& construct : rule.constructs) {
    switch (construct.operands.size()) {
      case 0:
        ApplyConstruct<0>(construct);
        break;
      case 1:
        ApplyConstruct<1>(construct);
        break;
      case 2:
        ApplyConstruct<2>(construct);
        break;
      default:
        ApplyConstruct<kWide>(construct);
    }
  }
  if (rule.constructs.empty()) {
    for (int row = 0; row < size_; ++row) {
      MergeWithRoot(row, column(rule.result)[row]);
    }
  }
  stats_->applied += size_;
  stats_->changes += changed_rows_.size();

  if (observer_ == nullptr) return;
  for (int row = 0; row < size_; ++row) {
    const Match match = Gather(row);
    yield_.Reset(match.root);
    yield_(column(rule.result)[row]);
    const bool changed = std::ranges::binary_search(changed_rows_, row);
    Report(match, changed ? Outcome::kChanged : Outcome::kKnown);
  }
}

// Uses no Find. The matches and the table both have the ids of the last
// Rebuild, so they agree, whatever has been merged since.
template <int kArity>
void Applier::ApplyConstruct(const Construct& construct) {
  const Op op = construct.op;
  const ClassId* left = kArity > 0 ? column(construct.operands[0]) : nullptr;
  const ClassId* right = kArity > 1 ? column(construct.operands[1]) : nullptr;
  const size_t words = 1 + construct.operands.size();
  if (kArity == kWide) SpillKeys(construct);
  const auto key = [&](int row) {
    if constexpr (kArity == 0) {
      return Graph::MakeKey(op, {}, graph_.key_scratch_);
    } else if constexpr (kArity == 1) {
      return Graph::MakeKey(op, {left[row]}, graph_.key_scratch_);
    } else if constexpr (kArity == 2) {
      return Graph::MakeKey(op, {left[row], right[row]}, graph_.key_scratch_);
    } else {
      return Graph::SpilledKey(op, &wide_keys_[row * words]);
    }
  };

  NodeTable& table = graph_.table_;
  const int size = size_;
  std::array<NodeTable::Key, kBatch> keys;
  std::array<uint64_t, kBatch> hashes;
  for (int row = 0; row < size; ++row) {
    keys[row] = NodeTable::Key(key(row));
    hashes[row] = keys[row].Hash();
    if (row < kLookAhead) table.Prefetch(hashes[row]);
  }

  const bool is_top = &construct == &rule_->compiled().constructs.back();
  const ClassId* roots = column(rule_->compiled().root());
  ClassId* results = column(construct.result);
  bool any_missing = false;
  for (int row = 0; row < size; ++row) {
    if (row + kLookAhead < size) table.Prefetch(hashes[row + kLookAhead]);
    NodeTable::Slot& slot = table.Probe(keys[row], hashes[row]);
    if (!slot.vacant()) {
      results[row] = slot.eclass();
      if (is_top && results[row] != roots[row])
        MergeWithRoot(row, results[row]);
    } else if (is_top) {
      graph_.AddToClass(slot, key(row), results[row] = roots[row]);
      NoteChange(row);
    } else if (backlog_ == nullptr) {
      results[row] = graph_.AddClass(slot, key(row));
    } else {
      results[row] = kMissing;
      any_missing = true;
    }
  }
  if (any_missing) PostponeMissing(construct);
}

void Applier::SpillKeys(const Construct& construct) {
  const size_t arity = construct.operands.size();
  const size_t end = size_ * (1 + arity);
  if (wide_keys_.size() < end) wide_keys_.resize(end);
  for (size_t word = 0; word < end; word += 1 + arity) wide_keys_[word] = arity;
  for (size_t i = 0; i < arity; ++i) {
    const ClassId* cell = column(construct.operands[i]);
    for (size_t word = 1 + i; word < end; word += 1 + arity)
      wide_keys_[word] = *cell++;
  }
}

void Applier::PostponeMissing(const Construct& construct) {
  const ClassId* results = column(construct.result);
  std::array<int, kBatch> kept;
  int size = 0;
  for (int row = 0; row < size_; ++row) {
    if (results[row] != kMissing) {
      kept[size++] = row;
      continue;
    }
    for (int reg = 0; reg < width_; ++reg)
      backlog_->push_back(column(reg)[row]);
  }
  for (int reg = 0; reg <= construct.result; ++reg) {
    ClassId* cells = column(reg);
    for (int row = 0; row < size; ++row) cells[row] = cells[kept[row]];
  }
  size_ = size;
}

void Applier::MergeWithRoot(int row, ClassId id) {
  const ClassId root = column(rule_->compiled().root())[row];
  if (graph_.FindAndCompress(root) == graph_.FindAndCompress(id)) return;
  NoteChange(row);
  graph_.Unite(root, id);
}

void Applier::NoteChange(int row) {
  changed_rows_.push_back(row);
  if (graph_.proof_log_ == nullptr) return;
  const Match match = Gather(row);
  RecordProof(match, {.matched = match.root});
}

void Applier::RecordProof(const Match& match, const Yield::Equality& equality) {
  ProofLog& log = *graph_.proof_log_;
  const auto term_of = [&](ClassId id) {
    const absl::Span<const Node> nodes = graph_.Nodes(id);
    const bool has_via = std::ranges::any_of(
        nodes, [&](const Node& node) { return &node == equality.via; });
    return has_via ? log.TermOf(*equality.via) : log.TermOf(id);
  };
  const auto instantiate = [&](const Pattern& pattern) {
    std::vector<TermId> bindings;
    for (const std::string& variable : pattern.variables()) {
      const ClassId id = match[variable];
      bindings.push_back(equality.via ? term_of(id) : log.TermOf(id));
    }
    return pattern.Fold(bindings,
                        [&](Op op, absl::Span<const TermId> children) {
                          return log.terms().Add(op, children);
                        });
  };

  const RuleSpec<Graph>& spec = rule_->compiled().spec;
  const Pattern* matched = nullptr;
  for (const Clause& clause : spec.clauses) {
    if (match[clause.variable] == equality.matched) matched = &clause.pattern;
  }
  if (equality.matched == match.root) matched = &spec.lhs;
  const TermId lhs =
      matched != nullptr ? instantiate(*matched) : log.TermOf(equality.matched);
  const TermId rhs = spec.rhs.has_value() ? instantiate(*spec.rhs)
                                          : log.BuiltTerm(equality.built);
  log.Record(lhs, rhs, spec.name);
}

void Applier::Report(const Match& match, Outcome outcome) {
  if (observer_ == nullptr) return;
  observer_->OnAttempt({.rule = rule_index_,
                        .match = match,
                        .outcome = outcome,
                        .failed_condition = yield_.refusal(),
                        .equalities = yield_.equalities()});
}

}  // namespace yolk::egraph::internal
