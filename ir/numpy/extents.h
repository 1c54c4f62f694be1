// Internal. Comparisons and arithmetic of extents, beyond what polynomials can
// do. Each function proves what it can, then asks the builder's RunTimeSizes to
// decide, and last leaves the work to the call. With no RunTimeSizes, whatever
// it cannot prove is an error.
//
// A shape that is passed to a function of this folder must have no extent that
// is negative in some call. AsLength makes sure of that.

#ifndef YOLK_IR_NUMPY_EXTENTS_H_
#define YOLK_IR_NUMPY_EXTENTS_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/extent.h"
#include "ir/numpy/array_builder.h"
#include "ir/type.h"

namespace yolk::ir::numpy {

using ExtentOr = absl::StatusOr<Extent>;

// As an i64 scalar.
ValueId ValueOf(ArrayBuilder& b, Extent extent);
ValueId ValueOf(ArrayBuilder& b, int64_t number);
// What an integer scalar holds, if it is known or a polynomial in sizes.
std::optional<Extent> AsExtent(ArrayBuilder& b, ValueId x);
// An integer scalar as the length of an axis. A negative one fails the call.
ExtentOr AsLength(ArrayBuilder& b, ValueId x, int64_t typical);
// See RunTimeSizes::Define.
ExtentOr Define(ArrayBuilder& b, ValueId x, int64_t typical, int64_t least = 0);

// Nullopt if only the call can tell.
std::optional<bool> Decide(ArrayBuilder& b, Relation relation, Extent x,
                           Extent y);

// Returns `error` if the relation is known not to hold. If only the call can
// tell, the call fails with it.
absl::Status Require(ArrayBuilder& b, Relation relation, Extent x, Extent y,
                     const absl::Status& error);

// `x` with `shape` in the place of its own. Requires, as above, that they
// agree.
ValueOr Conform(ArrayBuilder& b, ValueId x, const Shape& shape,
                const absl::Status& error);

// Of two extents that must agree, the one that says more: a constant, or else
// the first.
inline Extent Firmer(Extent x, Extent y) {
  return y.is_constant() && !x.is_constant() ? y : x;
}

// The shape to which both broadcast, if they can. An extent with symbols is
// stretched only if it is decided to be 1.
std::optional<Shape> BroadcastShapes(ArrayBuilder& b, const Shape& x,
                                     const Shape& y);

// Conforms `x`, so that it broadcasts to `shape` for all values of the symbols.
ValueOr ConformToBroadcast(ArrayBuilder& b, ValueId x, const Shape& shape);

// These require that the result is not negative.
ExtentOr Minimum(ArrayBuilder& b, Extent x, Extent y);
ExtentOr Maximum(ArrayBuilder& b, Extent x, Extent y);
// Rounds down. A divisor of zero gives zero.
ExtentOr Quotient(ArrayBuilder& b, Extent dividend, Extent divisor);

// The length of Python's `range`. The step is not zero.
ExtentOr RangeLength(ArrayBuilder& b, Extent start, Extent stop, int64_t step);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_EXTENTS_H_
