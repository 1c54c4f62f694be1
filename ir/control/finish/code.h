// Values with a place: each instruction computes one, at one point. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_CODE_H_
#define YOLK_IR_CONTROL_FINISH_CODE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/traits.h"

namespace yolk::ir::control {

using InstructionId = int32_t;
using InstructionIds = absl::InlinedVector<InstructionId, 3>;

// The instructions that hold the values of some symbols.
using SizeHolders = std::map<Symbol, InstructionId>;

struct Instruction {
  ValueId value;
  BlockId block;
  // The header of a loop, if it is computed only in the first turn that gets
  // here, each time that this loop runs.
  BlockId once_in = kNone;
  // Whether each round that uses it should compute it again.
  bool is_repeated = false;
  // One for each of its value's needs, then the tests that it must wait for.
  InstructionIds operands;
  // An index into Code::rounds. A value that is given has none.
  int round = kNone;
  // Whether it gets a variable. If not, only its own round uses it.
  bool is_stored = true;
};

// The instructions that make one Compute.
struct Round {
  BlockId once_in = kNone;
  std::vector<InstructionId> instructions;  // Operands first.
};

// What a basic block does, in this order.
struct BlockCode {
  int first_round = 0, end_round = 0;
  InstructionIds tests;       // The conditions of its kFailIf steps.
  InstructionIds size_tests;  // Those that are made as soon as they can be.
  // The phis that its exit feeds, and what it feeds them, all at once.
  InstructionIds phis, feeds;
  SizeHolders sizes;  // Of those phis, but for the ones that are fed with them.
  // The operands of its exit. A bound that is a constant has kNone.
  InstructionIds operands;
  InstructionId counter = kNone;  // Of the loop that its exit begins, if used.
  bool counter_outlives_loop = false;
};

struct Code {
  std::vector<Traits> traits;  // By value.
  std::deque<Instruction> instructions;
  std::vector<Round> rounds;
  std::vector<BlockCode> blocks;
  InstructionIds outputs;
  SizeHolders output_sizes;
};

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_CODE_H_
