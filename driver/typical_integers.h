// Guesses how many turns a loop such as `for j in range(i)` takes. Internal.

#ifndef YOLK_DRIVER_TYPICAL_INTEGERS_H_
#define YOLK_DRIVER_TYPICAL_INTEGERS_H_

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "ir/control/procedure.h"

namespace yolk::driver {

// Follows a procedure's statements in the order in which they are written. It
// knows the integer scalars that come from constants, sizes and counters, with
// each counter in the middle of its range.
class TypicalIntegers {
 public:
  void Assign(const ir::Compute& compute);
  // Returns its count of turns, unless the data decides that.
  std::optional<double> Enter(const ir::Loop& loop);
  // Of all that the statements assign. Call it where paths meet.
  void Forget(const ir::Statements& statements);

 private:
  std::optional<double> Of(ir::VariableId variable) const;
  std::optional<double> Of(const ir::Bound& bound) const;

  absl::flat_hash_map<ir::VariableId, std::optional<double>> values_;
};

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_TYPICAL_INTEGERS_H_
