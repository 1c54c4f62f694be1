// Internal. Sums of products. The operands have one element type.

#ifndef YOLK_IR_NUMPY_PRODUCTS_H_
#define YOLK_IR_NUMPY_PRODUCTS_H_

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

ValueOr Matmul(ArrayBuilder& b, ValueId x, ValueId y);

// `subscripts` is as in "ij,...j->...i". The order in which pairs of operands
// are contracted is chosen here, to take few multiplications.
ValueOr Einsum(ArrayBuilder& b, absl::string_view subscripts,
               absl::Span<const ValueId> operands);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_PRODUCTS_H_
