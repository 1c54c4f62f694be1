// Internal. A procedure in the statements that Toy and Python have: no labels,
// and no jumps but `break` and `continue`.

#ifndef YOLK_IR_CONTROL_TEXT_OUTLINE_H_
#define YOLK_IR_CONTROL_TEXT_OUTLINE_H_

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ir/control/procedure.h"

namespace yolk::ir::text {

struct Clause;
using Clauses = std::vector<Clause>;

// A flag is a boolean that says that a jump is under way.
struct SetFlag {
  VariableId flag;
  bool value;
};

enum class Leave : uint8_t { kBreak, kContinue };

struct Branch {
  VariableId condition;
  bool negated = false;
  Clauses then;
  Clauses otherwise;
};

struct Repeat {
  std::optional<Range> range;
  Clauses body;
  Clauses otherwise;  // Python's `else`: it runs unless the loop was broken.
};

struct Clause {
  std::variant<const Compute*, const Fail*, SetFlag, Leave, Branch, Repeat>
      kind;

  // The clause if it is a T, or null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&kind);
  }
};

struct Outline {
  std::vector<Variable> variables;  // The procedure's, and then the flags.
  Clauses body;
};

// It points into `procedure`. Only a jump that nothing else expresses gets a
// flag, as one out of two loops does.
Outline MakeOutline(const Procedure& procedure, bool loops_have_else);

// Whether it is `if condition: break` and no more.
bool IsExitTest(const Branch& branch);

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_OUTLINE_H_
