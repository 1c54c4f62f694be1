#include "ir/control/finish/safety.h"

#include <algorithm>

namespace yolk::ir::control {
namespace {

// The most values that one question looks at. Only a value that was written in
// several places needs more than one.
constexpr int kSearchBudget = 64;

}  // namespace

Safety::Safety(const Ssa& ssa, const FlowGraph& graph,
               absl::Span<const ValueId> live)
    : ssa_(ssa), graph_(graph), safe_from_(ssa.values.size(), kNone) {
  std::vector<BlockId> in_order(graph.size());
  for (BlockId block = 0; block < graph.size(); ++block) {
    in_order[graph.order(block)] = block;
  }
  for (const BlockId block : in_order) {
    for (const Step* test : graph[block].tests) {
      if (test->kind != Step::kRequire) continue;
      std::vector<BlockId>& blocks = required_in_[test->operands[0]];
      if (blocks.empty() || !graph.Dominates(blocks.back(), block)) {
        blocks.push_back(block);
      }
    }
  }
  for (const ValueId value : live) {
    safe_from_[value] =
        SafeFrom(value, graph.BlockAt(std::max(ssa.time(value), 0)));
  }
}

absl::Span<const BlockId> Safety::RequiredIn(ValueId check) const {
  const auto found = required_in_.find(check);
  if (found == required_in_.end()) return {};
  return found->second;
}

BlockId Safety::SafeFrom(ValueId value, BlockId block) const {
  int budget = kSearchBudget;
  return Search(value, block, budget);
}

BlockId Safety::Search(ValueId value, BlockId block, int& budget) const {
  const BlockId known = safe_from_[value];
  if (known != kNone && graph_.Dominates(known, block)) return known;
  if (--budget < 0) return kNone;
  // Of two dominators of a block, the later one has the higher number.
  BlockId latest = 0;
  for (const ValueId check : ssa_.checks(value)) {
    const absl::Span<const BlockId> blocks = RequiredIn(check);
    const auto after = std::ranges::upper_bound(
        blocks, graph_.order(block), {},
        [&](BlockId other) { return graph_.order(other); });
    if (after == blocks.begin() || !graph_.Dominates(after[-1], block)) {
      return kNone;
    }
    latest = std::max(latest, after[-1]);
  }
  for (const ValueId operand : ssa_.values.needs(value)) {
    const BlockId from = Search(operand, block, budget);
    if (from == kNone) return kNone;
    latest = std::max(latest, from);
  }
  return latest;
}

}  // namespace yolk::ir::control
