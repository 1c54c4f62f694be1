// How a procedure is run: its loops and branches, the plans of its blocks, and
// where each variable lies.

#ifndef YOLK_BACKEND_PLAN_FLOW_PROCEDURE_H_
#define YOLK_BACKEND_PLAN_FLOW_PROCEDURE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/plan/plan.h"
#include "backend/plan/target.h"
#include "backend/runtime/verdict.h"
#include "ir/control/procedure.h"
#include "ir/type.h"
#include "support/position.h"

namespace yolk::plan::flow {

using ir::VariableId;

// An array up to this size has one place, on the stack, from which LLVM can
// take it into registers. A larger one is reached through a pointer.
inline constexpr int64_t kMaxSmallBytes = 512;

// See ir::Variable. Its buffer has a capacity, and is replaced when it is
// short.
inline bool IsFlexible(const ir::Type& type) {
  return !type.shape.is_constant();
}
// Whether a variable of that type is reached through a pointer.
inline bool IsLarge(const ir::Type& type) {
  return IsFlexible(type) || type.bytes() > kMaxSmallBytes;
}

struct Variable {
  // On the heap it starts with no buffer at all.
  enum Home : uint8_t { kStack, kInput, kOutput, kArena, kHeap };

  std::string name;
  ir::Type type;
  // The buffer that it starts with: which input or output, or its byte offset
  // in the arena.
  Home home = kStack;
  int64_t place = 0;
};

// An element of a variable.
struct Address {
  VariableId variable;
  Extent offset = 0;   // In elements.
  int shifts = kNone;  // An index into Leaf::shifted, which moves it further.
};

// A plan, and where its inputs and outputs begin.
struct Run {
  Plan plan;
  std::vector<Address> inputs;
  std::vector<Address> outputs;
};

// If `regrouped` fails, or `verdict` does not hold of the readings that it
// leaves, `fallback` runs. Neither writes what the other reads.
struct GuardedRun {
  Run regrouped;
  VariableId readings;  // Room for a YolkReading of each.
  std::vector<YolkTerm> verdict;
  Run fallback;
};

// Of consecutive elements, which do not overlap.
struct Copy {
  Address to;
  Address from;
  Extent elements;
};

// Makes sure that a flexible variable has room for so many elements.
struct Reserve {
  VariableId variable;
  Extent elements;
  bool keeps = false;  // Whether those that it has are still needed.
};

// Each variable takes the buffer of the next, and the last that of the first.
struct Rotate {
  std::vector<VariableId> variables;
};

using Action = std::variant<Run, GuardedRun, Copy, Reserve, Rotate>;

// An ir::Compute. It reads its sizes, checks all its shapes and indices, and
// then acts.
struct Leaf {
  std::vector<ir::SizeBinding> sizes;
  std::vector<Shape> unbounded;    // Those that may be past ir::kMaxElements.
  std::vector<ir::Place> shifted;  // Its places that have shifts.
  std::vector<Action> actions;
  bool repeats = false;  // Whether it is in a loop.
  // Unless zero, it counts as so many nanoseconds, as a Poll does.
  Extent polled_time = 0;
};

struct Statement;
using Statements = std::vector<Statement>;

// These three mean what their namesakes in ir/control/procedure.h do.

struct If {
  VariableId condition;
  Statements then;
  Statements otherwise;
};

struct Block {
  ir::Label label;
  Statements body;
};

struct Loop {
  ir::Label label;
  std::optional<ir::Range> range;
  Statements body;
  // Unless zero, so many turns of the range count as kNanosecondsPerPoll.
  int64_t turns_per_poll = 0;
};

// Counts the predicted time of its neighbours. Whenever that adds up to
// kNanosecondsPerPoll, the call asks whether it has been interrupted.
struct Poll {
  int64_t nanoseconds;
};

inline constexpr int64_t kNanosecondsPerPoll = 200'000;

struct Statement {
  std::variant<Leaf, If, Block, Loop, Poll, ir::Jump, ir::Fail> kind;
  Position position;
};

// At the end, the variable is copied to the output, unless it is there.
struct Result {
  VariableId variable;
  int output;
  bool is_late = false;  // See driver::Signature.
};

struct Procedure {
  Target target;
  // Those of the ir::Procedure, and then those that its leaves need.
  std::vector<Variable> variables;
  Statements body;
  std::vector<Result> results;  // In the order in which they must be copied.
  std::vector<ir::SizeBinding> sizes;  // As in the ir::Procedure.
  // The plans all use the start of the arena, and the variables the rest.
  int64_t arena_bytes = 0;
  // Of one call, if each loop of unknown length takes one turn.
  double seconds = 0;
  double flops = 0;
};

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_PROCEDURE_H_
