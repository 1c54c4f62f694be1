// Internal. `numpy.linalg`, and SciPy's solves. Operands are floats of one
// type. A matrix is the last two axes, and the others broadcast.

#ifndef YOLK_IR_NUMPY_LINALG_H_
#define YOLK_IR_NUMPY_LINALG_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "ir/numpy/array_builder.h"
#include "ir/ops/linalg.h"

namespace yolk::ir::numpy {

// `a`, with one extent for its rows and its columns. An error calls the
// function `name`.
ValueOr AsSquare(ArrayBuilder& b, absl::string_view name, ValueId a);

// The factors of `a`, for the functions below.
ValueOr Factors(ArrayBuilder& b, absl::string_view name, ValueId a,
                bool symmetric = false);

// `numpy.linalg.solve`, with the matrix or its transpose. `sides` is one vector
// if it has one axis, and otherwise matrices.
ValueOr Solve(ArrayBuilder& b, ValueId matrix, Given given, bool transposed,
              ValueId sides);

// A negative `exponent` needs floats. Otherwise any type will do.
ValueOr MatrixPower(ArrayBuilder& b, ValueId a, int64_t exponent);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_LINALG_H_
