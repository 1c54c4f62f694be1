// Internal. Ranges, diagonals and triangles. Diagonal 0 is the main one, and a
// positive `offset` names one above it.

#ifndef YOLK_IR_NUMPY_MATRICES_H_
#define YOLK_IR_NUMPY_MATRICES_H_

#include <cstdint>

#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

// The result is i64.
ValueOr Arange(ArrayBuilder& b, int64_t start, int64_t stop, int64_t step);
ValueOr Arange(ArrayBuilder& b, Extent start, Extent stop, int64_t step);

ValueOr Eye(ArrayBuilder& b, DType dtype, Extent rows, Extent columns,
            int64_t offset);

// Of a vector, the matrix with that diagonal; of a matrix, its diagonal.
ValueOr Diag(ArrayBuilder& b, ValueId x, int64_t offset);

// The diagonal is the result's last axis.
ValueOr Diagonal(ArrayBuilder& b, ValueId x, int64_t offset, int64_t row_axis,
                 int64_t column_axis);

ValueOr Trace(ArrayBuilder& b, ValueId x, int64_t offset, int64_t row_axis,
              int64_t column_axis);

// Of the last two axes.
ValueOr Tril(ArrayBuilder& b, ValueId x, int64_t offset);
ValueOr Triu(ArrayBuilder& b, ValueId x, int64_t offset);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_MATRICES_H_
