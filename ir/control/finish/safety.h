// Where a value can be computed without a failure that the written program
// would not have. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_SAFETY_H_
#define YOLK_IR_CONTROL_FINISH_SAFETY_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

class Safety {
 public:
  // It answers for the `live` values, each of which follows its needs.
  Safety(const Ssa& ssa, const FlowGraph& graph,
         absl::Span<const ValueId> live);

  // Whether every check behind `value` is required in `block` or on all paths
  // to it. It may say no wrongly.
  bool IsSafe(ValueId value, BlockId block) const {
    return SafeFrom(value, block) != kNone;
  }

  // The blocks that require `check`, less those that another of them dominates.
  absl::Span<const BlockId> RequiredIn(ValueId check) const;

 private:
  // A dominator of `block` from which on `value` is safe, or kNone.
  BlockId SafeFrom(ValueId value, BlockId block) const;
  BlockId Search(ValueId value, BlockId block, int& budget) const;

  const Ssa& ssa_;
  const FlowGraph& graph_;
  // By check, in the order of the tree of dominators.
  absl::flat_hash_map<ValueId, std::vector<BlockId>> required_in_;
  // By value: SafeFrom for the block in which it was written.
  std::vector<BlockId> safe_from_;
};

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_SAFETY_H_
