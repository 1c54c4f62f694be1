// Operations whose result is made of pieces.

#ifndef YOLK_IR_OPS_PIECES_H_
#define YOLK_IR_OPS_PIECES_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// The two operands end to end along `axis`. Either may be empty.
struct Join {
  int64_t axis;

  absl::string_view name() const { return "join"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Join, axis);
};

// The first operand, with so many copies of the second, a scalar, before and
// after it along each axis.
struct Pad {
  Shape before;
  Shape after;

  absl::string_view name() const { return "pad"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Pad, before, after);
};

// The first operand, with the second in the place of the Slice that has this
// start and step, and the second's shape.
struct Update {
  Shape start;
  Dims step;

  absl::string_view name() const { return "update"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Update, start, step);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_PIECES_H_
