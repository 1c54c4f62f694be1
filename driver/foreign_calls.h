// The calls that tie a program to the process that made it.

#ifndef YOLK_DRIVER_FOREIGN_CALLS_H_
#define YOLK_DRIVER_FOREIGN_CALLS_H_

#include <compare>
#include <set>
#include <string>

#include "ir/control/procedure.h"
#include "support/position.h"

namespace yolk::driver {

struct ForeignCall {
  Position position;
  std::string name;  // As ir::NameOfForeign gives it.

  auto operator<=>(const ForeignCall&) const = default;
};

std::set<ForeignCall> FindForeignCalls(const ir::Procedure& procedure);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_FOREIGN_CALLS_H_
