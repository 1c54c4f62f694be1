#include "driver/foreign_calls.h"

#include "ir/control/walk.h"
#include "ir/ops/foreign.h"

namespace yolk::driver {

std::set<ForeignCall> FindForeignCalls(const ir::Procedure& procedure) {
  std::set<ForeignCall> calls;
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    for (const ir::Node& node : compute.program.nodes) {
      if (const auto* call = node.As<ir::Foreign>())
        calls.insert({node.origin.position, ir::NameOfForeign(call->routine)});
    }
  });
  return calls;
}

}  // namespace yolk::driver
