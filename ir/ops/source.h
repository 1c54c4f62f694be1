// Operations with no operands.

#ifndef YOLK_IR_OPS_SOURCE_H_
#define YOLK_IR_OPS_SOURCE_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/ops/operation.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::ir {

// The program's parameter number `index`.
struct Input {
  int index;
  Type type;

  absl::string_view name() const { return "input"; }
  int arity() const { return 0; }
  YOLK_OPERATION(Input, index, type);
};

struct Constant {
  Tensor value;

  absl::string_view name() const { return "constant"; }
  int arity() const { return 0; }
  YOLK_OPERATION(Constant, value);
};

// 0, 1, ..., count - 1, in i64.
struct Arange {
  Extent count;

  absl::string_view name() const { return "arange"; }
  int arity() const { return 0; }
  YOLK_OPERATION(Arange, count);
};

// The value of an Extent, as an i64 scalar.
struct Size {
  Extent extent;

  absl::string_view name() const { return "size"; }
  int arity() const { return 0; }
  YOLK_OPERATION(Size, extent);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_SOURCE_H_
