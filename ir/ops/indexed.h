// Operations that go where a tensor of i64 indices says. A negative index
// counts from the end. One that is out of range makes the call fail, with
// kOutOfRange.

#ifndef YOLK_IR_OPS_INDEXED_H_
#define YOLK_IR_OPS_INDEXED_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/function.h"
#include "ir/ops/operation.h"
#include "ir/type.h"

namespace yolk::ir {

// NumPy's `take` of x and indices: the indices' axes replace `axis`.
struct Take {
  int64_t axis;

  absl::string_view name() const { return "take"; }
  int arity() const { return 2; }
  YOLK_OPERATION(Take, axis);
};

// Of x, indices and values, NumPy's `ufunc.at` on a copy of x. The values have
// the shape of the Take along `axis`, and each is the second argument of
// `function` in turn. With Function::kSecond, the last value for a place stays.
struct Scatter {
  Function function;
  int64_t axis;

  absl::string_view name() const { return "scatter"; }
  int arity() const { return 3; }
  YOLK_OPERATION(Scatter, function, axis);
};

// Indices into `axis` of an array of `shape`, checked and with none negative.
// Take and Scatter do this by themselves. It serves to merge several indices
// into one.
struct WrapIndices {
  Shape shape;
  int64_t axis;

  absl::string_view name() const { return "wrap_indices"; }
  int arity() const { return 1; }
  YOLK_OPERATION(WrapIndices, shape, axis);
};

// The positions, in i64, of the first `count` true elements of a boolean
// vector. The call fails if it has fewer.
struct Nonzero {
  Extent count;

  absl::string_view name() const { return "nonzero"; }
  int arity() const { return 1; }
  YOLK_OPERATION(Nonzero, count);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_INDEXED_H_
