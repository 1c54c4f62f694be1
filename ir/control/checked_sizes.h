// Gives the NumPy builder its run-time sizes, in a procedure. Internal.

#ifndef YOLK_IR_CONTROL_CHECKED_SIZES_H_
#define YOLK_IR_CONTROL_CHECKED_SIZES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "ir/control/builder.h"
#include "ir/control/integers.h"
#include "ir/extent.h"
#include "ir/numpy/run_time_sizes.h"
#include "ir/program.h"
#include "ir/type.h"

namespace yolk::ir {

// It leaves every question to the call. A front end that knows more overrides
// Decide, and one that does more than fail overrides Require.
class CheckedSizes : public numpy::RunTimeSizes {
 public:
  // `values` is the builder of `control`. Both must outlive it.
  CheckedSizes(Builder& values, ProcedureBuilder& control)
      : control_(control), integers_(values, control) {}

  std::optional<bool> Decide(numpy::Relation, Extent, Extent) override {
    return std::nullopt;
  }

  // A branch that fails, at the position that `control` has. There is none if
  // the loops' ranges show that the condition holds.
  void Require(ValueId condition, absl::StatusCode code,
               std::string message) override;

  // See Integers::ExtentOf.
  Extent Define(ValueId value, int64_t typical, int64_t least) override {
    return integers_.ExtentOf(value, typical, least);
  }

  ValueId Conform(ValueId x, const Shape& shape) override {
    return control_.Conform(x, shape);
  }

 private:
  ProcedureBuilder& control_;
  Integers integers_;
};

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_CHECKED_SIZES_H_
