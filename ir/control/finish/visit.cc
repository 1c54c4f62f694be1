#include "ir/control/finish/visit.h"

#include <vector>

namespace yolk::ir::control {

void VisitNeedsFirst(const Values& values, ValueId root,
                     absl::FunctionRef<bool(ValueId)> is_done,
                     absl::FunctionRef<void(ValueId)> visit) {
  for (std::vector<ValueId> stack = {root}; !stack.empty();) {
    const ValueId value = stack.back();
    if (!is_done(value)) {
      const size_t height = stack.size();
      for (const ValueId x : values.needs(value)) {
        if (!is_done(x)) stack.push_back(x);
      }
      if (stack.size() > height) continue;
      visit(value);
    }
    stack.pop_back();
  }
}

}  // namespace yolk::ir::control
