// Visiting all the statements of a procedure.

#ifndef YOLK_IR_CONTROL_WALK_H_
#define YOLK_IR_CONTROL_WALK_H_

#include <variant>

#include "ir/control/procedure.h"

namespace yolk::ir {

// Calls `visit` with each statement in the order in which they are written, so
// with a loop before its body. `statements` may be const.
void ForEachStatement(auto& statements, auto&& visit) {
  for (auto& statement : statements) {
    visit(statement);
    if (auto* branch = std::get_if<If>(&statement.kind)) {
      ForEachStatement(branch->then, visit);
      ForEachStatement(branch->otherwise, visit);
    } else if (auto* block = std::get_if<Block>(&statement.kind)) {
      ForEachStatement(block->body, visit);
    } else if (auto* loop = std::get_if<Loop>(&statement.kind)) {
      ForEachStatement(loop->body, visit);
    }
  }
}

// The same for the leaves alone.
void ForEachCompute(auto& statements, auto&& visit) {
  ForEachStatement(statements, [&](auto& statement) {
    if (auto* compute = std::get_if<Compute>(&statement.kind)) visit(*compute);
  });
}

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_WALK_H_
