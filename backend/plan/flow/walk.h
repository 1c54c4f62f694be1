#ifndef YOLK_BACKEND_PLAN_FLOW_WALK_H_
#define YOLK_BACKEND_PLAN_FLOW_WALK_H_

#include <variant>

#include "absl/functional/function_ref.h"
#include "backend/plan/flow/procedure.h"

namespace yolk::plan::flow {

// In the order in which they are written.
inline void ForEachAction(const Statements& statements,
                          absl::FunctionRef<void(const Action&)> visit) {
  for (const Statement& statement : statements) {
    if (const auto* leaf = std::get_if<Leaf>(&statement.kind)) {
      for (const Action& action : leaf->actions) visit(action);
    } else if (const auto* branch = std::get_if<If>(&statement.kind)) {
      ForEachAction(branch->then, visit);
      ForEachAction(branch->otherwise, visit);
    } else if (const auto* block = std::get_if<Block>(&statement.kind)) {
      ForEachAction(block->body, visit);
    } else if (const auto* loop = std::get_if<Loop>(&statement.kind)) {
      ForEachAction(loop->body, visit);
    }
  }
}

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_WALK_H_
