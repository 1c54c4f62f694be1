// Sees through the small arrays that hold extents, to tell that `[n, -1][1]` is
// -1, and that `shape(x)[0] - 1` is one less than the length of `x`.

#ifndef YOLK_FRONTEND_ELEMENTS_H_
#define YOLK_FRONTEND_ELEMENTS_H_

#include <cstdint>
#include <optional>

#include "ir/numpy/array_builder.h"

namespace yolk::frontend {

// The scalar at a row-major position of `x`, whose shape has no symbols. It is
// computed from no more of `x` than it must be.
ir::ValueId ElementOf(ir::numpy::ArrayBuilder& b, ir::ValueId x,
                      int64_t position);

// An f64 scalar computed in i64, if it is whole arithmetic on extents.
std::optional<ir::ValueId> InIntegers(ir::numpy::ArrayBuilder& b,
                                      ir::ValueId x);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_ELEMENTS_H_
