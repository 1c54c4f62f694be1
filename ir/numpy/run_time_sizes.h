// Internal. What the NumPy builder asks of a front end about extents with
// symbols, where it can prove nothing.

#ifndef YOLK_IR_NUMPY_RUN_TIME_SIZES_H_
#define YOLK_IR_NUMPY_RUN_TIME_SIZES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "ir/extent.h"
#include "ir/form.h"
#include "ir/type.h"

namespace yolk::ir::numpy {

enum class Relation : uint8_t { kEqual, kAtMost };

class RunTimeSizes {
 public:
  virtual ~RunTimeSizes() = default;

  // Whether `a` stands in that relation to `b`, or nullopt to decline. Whoever
  // answers must run the program only at sizes for which the answer is right.
  virtual std::optional<bool> Decide(Relation relation, Extent a, Extent b) = 0;

  // Has the call fail here unless `condition`, a boolean scalar, is true.
  // kUnimplemented says that NumPy might have succeeded, by stretching an axis
  // whose length turned out to be 1.
  virtual void Require(ValueId condition, absl::StatusCode code,
                       std::string message) = 0;

  // The extent that an i64 scalar holds. That is at least `least` wherever it
  // can be computed. Equal values give the same extent.
  virtual Extent Define(ValueId value, int64_t typical, int64_t least) = 0;

  // `x`, with `shape` in the place of its own, which has the same rank. That
  // the two agree has been decided or required. Should the result be computed
  // where they do not, it must still read nothing outside `x`.
  virtual ValueId Conform(ValueId x, const Shape& shape) = 0;
};

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_RUN_TIME_SIZES_H_
