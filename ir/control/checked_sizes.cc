#include "ir/control/checked_sizes.h"

#include <utility>

namespace yolk::ir {

void CheckedSizes::Require(ValueId condition, absl::StatusCode code,
                           std::string message) {
  if (integers_.TruthOf(condition) == true) return;
  control_.BeginIf(condition);
  control_.Else();
  control_.Fail(code, std::move(message));
  control_.End();
}

}  // namespace yolk::ir
