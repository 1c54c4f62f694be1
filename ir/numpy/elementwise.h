// Internal. Elementwise functions, with broadcasting.

#ifndef YOLK_IR_NUMPY_ELEMENTWISE_H_
#define YOLK_IR_NUMPY_ELEMENTWISE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/function.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

// `astype`. A constant gives a constant.
ValueId Cast(ArrayBuilder& b, ValueId x, DType dtype);

// The shape to which all broadcast. An error calls the function `name`.
absl::StatusOr<Shape> CommonShape(ArrayBuilder& b, absl::string_view name,
                                  absl::Span<const ValueId> operands);

// The row that means `function` on `dtype`: booleans add by `or` and multiply
// by `and`, and the power of floats is libm's.
Function ForType(Function function, DType dtype);

// The operands have one element type, but for the condition of `where`. A
// function of libm that takes only f64 has f32 widened, and its result rounded.
// kFloorDivide and kModulo take floats too.
ValueOr Map(ArrayBuilder& b, Function function,
            absl::Span<const ValueId> operands);

// `x ** y`, of floats or integers. Where `y` is a known scalar for which NumPy
// takes a square, a root or a reciprocal, so does this.
ValueOr Power(ArrayBuilder& b, ValueId x, ValueId y);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_ELEMENTWISE_H_
