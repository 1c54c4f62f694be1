// Computing a window of a result from windows of the operands. Internal.

#ifndef YOLK_RULES_BUILTIN_NARROWING_H_
#define YOLK_RULES_BUILTIN_NARROWING_H_

#include <optional>
#include <vector>

#include "ir/op.h"
#include "rules/builtin/windows.h"

namespace yolk::rules {

struct Narrowed {
  ir::Op op;
  std::vector<Window> windows;  // By operand.
};

// What gives just `window` of the result of `op`. Nullopt if the window is
// empty, or if no operation of that kind does.
std::optional<Narrowed> Narrow(const ir::Op& op, ir::OperandTypes operands,
                               const Window& window);

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_NARROWING_H_
