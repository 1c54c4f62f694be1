// The basic blocks of a skeleton, with their dominators and loops. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_FLOW_GRAPH_H_
#define YOLK_IR_CONTROL_FINISH_FLOW_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "ir/control/finish/steps.h"

namespace yolk::ir::control {

// Blocks are numbered as they are written, from the entry, which is 0. So only
// the edges that repeat a loop go to a lower or equal number.
using BlockId = int32_t;

struct BasicBlock {
  absl::InlinedVector<BlockId, 2> predecessors;
  // After an `if`, its arms. After a range's test, the body and then the exit.
  absl::InlinedVector<BlockId, 2> successors;
  std::vector<const Step*> tests;  // Its kFailIf and kRequire steps.
  const Step* exit = nullptr;      // The branch, loop, jump or failure, if any.
  // The loop whose range it tests. Then nothing can be computed in it.
  const Step* range = nullptr;
  BlockId dominator = kNone;
  // The header of the innermost loop that can repeat it. A header is in its
  // own loop, and its dominator is the block before that loop.
  BlockId loop = kNone;
  // Of a header: the last block that every full turn passes.
  BlockId every_turn = kNone;
  // The earliest block that surely leads to it, unless the call fails.
  BlockId certain_from = kNone;
  Time begin = 0;
};

// It points into the steps, and leaves out those that no path reaches.
class FlowGraph {
 public:
  // The blocks that begin a step's parts and what follows it, or kNone.
  struct Parts {
    BlockId body = kNone, otherwise = kNone, after = kNone;
  };

  explicit FlowGraph(const Steps& steps);

  int size() const { return static_cast<int>(blocks_.size()); }
  const BasicBlock& operator[](BlockId block) const { return blocks_[block]; }
  BlockId last() const { return last_; }  // kNone if no path gets to the end.
  const Parts& parts(const Step& step) const { return parts_.at(&step); }

  // The block at whose start a phi or a counter gets its value, or kNone.
  BlockId BlockOf(const Values& values, ValueId value) const;
  // The block that the front end was in at that time.
  BlockId BlockAt(Time time) const;

  // A block dominates itself.
  bool Dominates(BlockId a, BlockId b) const {
    return order(a) <= order(b) && order(b) < order(a) + tree_[a].size;
  }
  BlockId CommonDominator(BlockId a, BlockId b) const;
  // Its number in an order in which each block is followed by all that it
  // dominates.
  int order(BlockId block) const { return tree_[block].order; }
  // Whether control may go from `a` to another block `b` within one turn of the
  // loops around both. It may say so wrongly.
  bool MayLeadTo(BlockId a, BlockId b) const;

 private:
  // A block in the tree of dominators.
  struct TreeNode {
    int depth = 0;
    BlockId skip = 0;  // An ancestor, for searches in logarithmic time.
    int order = 0;
    int size = 1;
  };

  struct Target {
    BlockId block = kNone;    // Where its phis are.
    BlockId counter = kNone;  // Where its counter is.
    std::vector<BlockId> jumps;
  };

  BlockId Add(absl::Span<const BlockId> predecessors, Time begin);
  // These return the block in which control goes on, or kNone.
  BlockId Follow(const Steps& steps, BlockId block);
  BlockId FollowIf(const Step& step, BlockId block);
  BlockId FollowBlock(const Step& step, BlockId block);
  BlockId FollowLoop(const Step& step, BlockId block);
  void MarkLoop(BlockId header, std::vector<BlockId> latches);
  BlockId Ancestor(BlockId block, int depth) const;

  std::vector<BasicBlock> blocks_;
  std::vector<TreeNode> tree_;
  absl::flat_hash_map<Label, Target> targets_;
  absl::flat_hash_map<const Step*, Parts> parts_;
  // While following: the labels around, and the outermost of them that a jump
  // in the current step goes to.
  absl::flat_hash_map<Label, int> levels_;
  int outermost_jump_ = 0;
  BlockId last_;
};

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_FLOW_GRAPH_H_
