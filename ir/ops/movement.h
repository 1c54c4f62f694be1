// Operations that pick and rearrange elements, and compute none.

#ifndef YOLK_IR_OPS_MOVEMENT_H_
#define YOLK_IR_OPS_MOVEMENT_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// Axis i of the result is axis permutation[i] of the operand.
struct Transpose {
  Dims permutation;

  absl::string_view name() const { return "transpose"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Transpose, permutation);
};

// The same elements in the same row-major order.
struct Reshape {
  Shape shape;

  absl::string_view name() const { return "reshape"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Reshape, shape);
};

// Repeats the operand along new axes. Axis i of the operand is axis kept[i] of
// the result, with the same extent: a unit axis is never stretched, but
// reshaped away first. `kept` ascends.
struct Broadcast {
  Shape shape;
  Dims kept;

  absl::string_view name() const { return "broadcast"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Broadcast, shape, kept);
};

// Along each axis, element i of the result is element start + i * step of the
// operand. Nothing is clamped: all of those must exist. No step is zero.
struct Slice {
  Shape start;
  Dims step;
  Shape shape;

  // The same slice, with a step of 1 on any axis of fewer than two elements,
  // and a start of 0 on any empty one. Equal slices then compare equal.
  Slice Normalized() const;

  absl::string_view name() const { return "slice"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Slice, start, step, shape);
};

// The elements whose positions along two axes of equal extent agree. The
// result keeps axis `first` and lacks `second`, which is the later one.
struct Diagonal {
  int64_t first;
  int64_t second;

  absl::string_view name() const { return "diagonal"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Diagonal, first, second);
};

// Any strided view of the operand's row-major elements, such as sliding
// windows. Rules know nothing of it, so prefer the operations above.
struct Restride {
  Shape shape;
  Shape strides;
  Extent offset;

  absl::string_view name() const { return "restride"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Restride, shape, strides, offset);
};

// The operand's value. No regrouping crosses it; the back end may ignore it.
struct Keep {
  // Not even a layout crosses it, so all its users see one computation.
  bool pinned = false;

  absl::string_view name() const { return "keep"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Keep, pinned);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_MOVEMENT_H_
