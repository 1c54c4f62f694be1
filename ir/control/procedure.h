// Programs with loops and branches: a small tree of statements over variables.
// All arithmetic is in its leaves, each of which is an ordinary Program.

#ifndef YOLK_IR_CONTROL_PROCEDURE_H_
#define YOLK_IR_CONTROL_PROCEDURE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "ir/program.h"
#include "ir/type.h"
#include "ir/view.h"
#include "support/position.h"

namespace yolk::ir {

// An index into Procedure::variables.
using VariableId = int32_t;
// Names a Block or a Loop. No two in a procedure have the same one.
using Label = int32_t;

// A row-major array. Until it is assigned, its elements may be anything.
//
// One whose type has a symbol is *flexible*. It takes the size of whatever is
// assigned to it whole, and each block that uses it knows its present shape, in
// symbols of its own. Only a parameter's or a result's type is then exact.
struct Variable {
  std::string name;  // The user's, if any. It need not be unique.
  Type type;
};

// Moves a window by `stride` elements for each unit of an i64 scalar that only
// the call knows. An index outside [0, extent) fails with kOutOfRange.
struct Shift {
  int32_t index;  // A VariableId, or in a ProcedureBuilder a ValueId.
  Extent stride;
  Extent extent;  // With symbols it may be negative, and then no index fits.
  bool wraps = true;  // Whether a negative index first has `extent` added.
  int axis = 0;       // For the failure's message.
  Position position;
};

// A part of an array, such as `x[i, 1:]` or `x[i : i + 3]`. Wherever its shifts
// move it, it is inside the array.
struct Window {
  View view;  // Of the array's row-major elements, with every index at zero.
  std::vector<Shift> shifts;
};

// A variable, or a window of it.
struct Place {
  VariableId variable;
  std::optional<Window> window;
};

// A symbol has the value of an i64 scalar, which is at least its `least`.
struct SizeBinding {
  Symbol symbol;
  VariableId variable;
};

struct Statement;
using Statements = std::vector<Statement>;

// `outputs = program(inputs)`. All sizes, inputs and indices are read before
// any output is written, and outputs are written in order. No output's window
// repeats an element. It fails with kResourceExhausted, before it allocates, if
// its sizes ask for more memory than the process can have.
struct Compute {
  Program program;
  std::vector<Place> inputs;   // One for each parameter, of its type.
  std::vector<Place> outputs;  // Likewise.
  // For each symbol in the program and in the windows, ascending.
  std::vector<SizeBinding> sizes;
};

struct If {
  VariableId condition;  // A boolean scalar.
  Statements then;
  Statements otherwise;
  // Whether it only keeps `then` from computing the same values again, so that
  // running that every time would do as well.
  bool saves_repeats = false;
};

// A jump to its label leaves it. So `break` is a jump to a block around the
// loop, and `return` one to a block around the function's body.
struct Block {
  Label label;
  Statements body;
};

// An i64 scalar in a variable or, with no variable, a constant.
struct Bound {
  std::optional<VariableId> variable;
  int64_t constant = 0;
};

// Python's `range`. Its bounds are read once, before the first turn.
// The step is not zero. Nothing else assigns the counter.
struct Range {
  VariableId counter;
  Bound start, stop, step;
};

// The end of its body, or a jump to its label, starts the next turn. With no
// range, only a jump to a label further out ends it.
struct Loop {
  Label label;
  std::optional<Range> range;
  Statements body;
};

// To the label of a statement that it is inside.
struct Jump {
  Label label;
};

// Ends the call with an ir::Failure.
struct Fail {
  absl::StatusCode code;
  std::string message;
};

struct Statement {
  std::variant<Compute, If, Block, Loop, Jump, Fail> kind;
  Position position;
};

// Statements nest no deeper, so a walk over them may recurse.
inline constexpr int kMaxStatementDepth = 256;

struct Procedure {
  // The procedure whose one statement computes `program`.
  static Procedure Of(Program program);
  // The program that `Of` was given, or null if this is no such procedure. One
  // with symbols never is.
  const Program* AsProgram() const;

  // The parameters come first, and are never assigned.
  std::vector<Variable> variables;
  int num_parameters = 0;
  Statements body;
  // The arguments of `print` in order, then main's results. They are distinct,
  // and none is a parameter, so each can live in the caller's buffer.
  std::vector<VariableId> results;
  int num_printed = 0;
  // For each symbol in the types of the parameters and the results. One of a
  // parameter is bound to another parameter, as is a result's if it can be. The
  // others are bound to variables that hold their values at the end.
  std::vector<SizeBinding> sizes;
};

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_PROCEDURE_H_
