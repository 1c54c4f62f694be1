// When each stored value is needed. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_LIVENESS_H_
#define YOLK_IR_CONTROL_FINISH_LIVENESS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "ir/control/finish/code.h"
#include "ir/control/finish/flow_graph.h"

namespace yolk::ir::control {

// The moments of a procedure are numbered as they are written. A round or a set
// of feeds reads at one, and writes at the next.
using Moment = int32_t;

// A set of moments.
class Lifetime {
 public:
  void Add(Moment first, Moment last);  // Requires that it has none of them.
  bool Contains(Moment moment) const { return Meets(moment, moment); }
  // Takes the moments of `other`, unless they have one in common.
  bool Absorb(Lifetime& other);

 private:
  bool Meets(Moment first, Moment last) const;

  absl::btree_map<Moment, Moment> runs_;  // The last moment, by the first.
};

class Liveness {
 public:
  Liveness(const FlowGraph& graph, const Code& code);

  // When a stored instruction must be in its variable. Nullopt if that is in
  // more than `max_blocks` blocks, which bounds the time that this takes.
  std::optional<Lifetime> Of(InstructionId id, int max_blocks) const;

  // When the exit of `block` assigns its phis.
  Moment Feeding(BlockId block) const { return End(block) - 1; }

 private:
  struct Point {
    BlockId block;
    Moment moment;
  };

  Moment Start(BlockId block) const;
  Moment Reading(BlockId block, int round) const;
  Moment End(BlockId block) const { return Start(block + 1) - 1; }

  const FlowGraph& graph_;
  const Code& code_;
  // By instruction.
  std::vector<std::vector<Point>> reads_;
  std::vector<std::vector<BlockId>> fed_in_;
};

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_LIVENESS_H_
