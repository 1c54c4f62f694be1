#include "ir/control/finish/flow_graph.h"

#include <algorithm>
#include <utility>

namespace yolk::ir::control {

FlowGraph::FlowGraph(const Steps& steps) {
  last_ = Follow(steps, Add({}, 0));
  for (BlockId block = size() - 1; block > 0; --block) {
    tree_[blocks_[block].dominator].size += tree_[block].size;
  }
  std::vector<int> next_order(size(), 1);
  for (BlockId block = 1; block < size(); ++block) {
    int& next = next_order[blocks_[block].dominator];
    tree_[block].order = std::exchange(next, next + tree_[block].size);
    next_order[block] = tree_[block].order + 1;
  }
}

BlockId FlowGraph::BlockOf(const Values& values, ValueId value) const {
  const auto found = targets_.find(values.label(value));
  if (found == targets_.end()) return kNone;
  return values.kind(value) == Kind::kPhi ? found->second.block
                                          : found->second.counter;
}

BlockId FlowGraph::BlockAt(Time time) const {
  return std::ranges::upper_bound(blocks_, time, {}, &BasicBlock::begin) -
         blocks_.begin() - 1;
}

BlockId FlowGraph::CommonDominator(BlockId a, BlockId b) const {
  const int depth = std::min(tree_[a].depth, tree_[b].depth);
  a = Ancestor(a, depth);
  b = Ancestor(b, depth);
  while (a != b) {
    const bool skips = tree_[a].skip != tree_[b].skip;
    a = skips ? tree_[a].skip : blocks_[a].dominator;
    b = skips ? tree_[b].skip : blocks_[b].dominator;
  }
  return a;
}

bool FlowGraph::MayLeadTo(BlockId a, BlockId b) const {
  if (a >= b) return false;
  const BlockId fork = CommonDominator(a, b);
  if (fork == a) return true;
  // Every way from `a` to `b` passes this block, so paths must meet there.
  const BlockId gate = Ancestor(b, tree_[fork].depth + 1);
  return a < gate && std::ranges::count_if(
                         blocks_[gate].predecessors,
                         [&](BlockId from) { return from < gate; }) > 1;
}

BlockId FlowGraph::Add(absl::Span<const BlockId> predecessors, Time begin) {
  const BlockId id = size();
  BasicBlock block = {.certain_from = id, .begin = begin};
  for (const BlockId from : predecessors) {
    if (from == kNone) continue;
    block.predecessors.push_back(from);
    blocks_[from].successors.push_back(id);
    block.dominator = block.dominator == kNone
                          ? from
                          : CommonDominator(block.dominator, from);
  }
  TreeNode node;
  if (id > 0) {
    if (block.predecessors.empty()) return kNone;
    // Skips of equal length join into one, as in a skew binary number.
    const TreeNode& parent = tree_[block.dominator];
    const TreeNode& far = tree_[parent.skip];
    const bool joins =
        parent.depth - far.depth == far.depth - tree_[far.skip].depth;
    node = {parent.depth + 1, joins ? far.skip : block.dominator};
  }
  blocks_.push_back(std::move(block));
  tree_.push_back(node);
  return id;
}

BlockId FlowGraph::Follow(const Steps& steps, BlockId block) {
  const int level = levels_.size();
  for (const Step& step : steps) {
    if (block == kNone) break;
    const BlockId before = block;
    const int outer = std::exchange(outermost_jump_, level);
    if (step.kind == Step::kFailIf || step.kind == Step::kRequire) {
      blocks_[block].tests.push_back(&step);
    } else if (step.kind == Step::kBlock) {
      block = FollowBlock(step, block);
    } else {
      blocks_[block].exit = &step;
      if (step.kind == Step::kJump) {
        targets_[step.label].jumps.push_back(block);
        outermost_jump_ = levels_.at(step.label);
      }
      block = step.kind == Step::kIf     ? FollowIf(step, block)
              : step.kind == Step::kLoop ? FollowLoop(step, block)
                                         : kNone;
    }
    if (block != kNone && outermost_jump_ >= level) {
      blocks_[block].certain_from = blocks_[before].certain_from;
    }
    outermost_jump_ = std::min(outer, outermost_jump_);
  }
  return block;
}

BlockId FlowGraph::FollowIf(const Step& step, BlockId block) {
  Parts parts = {.body = Add({block}, step.begin)};
  const BlockId then_end = Follow(step.body, parts.body);
  parts.otherwise = Add({block}, step.middle);
  const BlockId otherwise_end = Follow(step.otherwise, parts.otherwise);
  parts.after = Add({then_end, otherwise_end}, step.end);
  return (parts_[&step] = parts).after;
}

BlockId FlowGraph::FollowBlock(const Step& step, BlockId block) {
  levels_.emplace(step.label, levels_.size());
  const BlockId end = Follow(step.body, block);
  levels_.erase(step.label);
  Target& target = targets_[step.label];
  target.jumps.push_back(end);
  target.block = Add(target.jumps, step.end);
  return parts_[&step].after = target.block;
}

BlockId FlowGraph::FollowLoop(const Step& step, BlockId block) {
  const BlockId header = Add({block}, step.begin);
  Parts parts = {.body = header};
  if (step.has_range()) {
    blocks_[header].range = &step;
    parts.body = Add({header}, step.begin);
  }
  levels_.emplace(step.label, levels_.size());
  const BlockId end = Follow(step.body, parts.body);
  levels_.erase(step.label);
  Target& target = targets_[step.label];
  target.block = header;
  target.counter = parts.body;
  if (end != kNone) target.jumps.push_back(end);
  if (!target.jumps.empty()) MarkLoop(header, target.jumps);
  if (step.has_range()) parts.after = Add({header}, step.end);
  return (parts_[&step] = parts).after;
}

void FlowGraph::MarkLoop(BlockId header, std::vector<BlockId> latches) {
  BlockId every_turn = latches[0];
  for (const BlockId latch : latches) {
    blocks_[latch].successors.push_back(header);
    blocks_[header].predecessors.push_back(latch);
    every_turn = CommonDominator(every_turn, latch);
  }
  blocks_[header].every_turn = every_turn;
  blocks_[header].loop = header;
  // Inner loops have marked their blocks already.
  std::vector<bool> is_seen(size() - header);
  is_seen[0] = true;
  for (std::vector<BlockId> stack = std::move(latches); !stack.empty();) {
    const BlockId id = stack.back();
    stack.pop_back();
    if (is_seen[id - header]) continue;
    is_seen[id - header] = true;
    BasicBlock& block = blocks_[id];
    if (block.loop == kNone) block.loop = header;
    stack.insert(stack.end(), block.predecessors.begin(),
                 block.predecessors.end());
  }
}

BlockId FlowGraph::Ancestor(BlockId block, int depth) const {
  while (tree_[block].depth > depth) {
    const BlockId skip = tree_[block].skip;
    block = tree_[skip].depth >= depth ? skip : blocks_[block].dominator;
  }
  return block;
}

}  // namespace yolk::ir::control
