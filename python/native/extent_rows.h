// The rows of operations.cc that are about extents with symbols.

#ifndef YOLK_PYTHON_NATIVE_EXTENT_ROWS_H_
#define YOLK_PYTHON_NATIVE_EXTENT_ROWS_H_

#include <tuple>

#include "absl/status/statusor.h"
#include "ir/extent.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/run_time_sizes.h"
#include "ir/type.h"

namespace yolk::python {

// Where `range` starts along an axis of `extent`, and its length.
absl::StatusOr<std::tuple<ir::Extent, ir::Extent>> ResolveRange(
    ir::numpy::ArrayBuilder& b, ir::Extent extent,
    const ir::numpy::Subscript& range);

// These two require a slice that is in range in every call.
ir::numpy::ValueOr SliceInRange(ir::numpy::ArrayBuilder& b, ir::ValueId x,
                                const ir::Shape& start, const ir::Dims& step,
                                const ir::Shape& shape);
ir::numpy::ValueOr UpdateInRange(ir::numpy::ArrayBuilder& b, ir::ValueId x,
                                 const ir::Shape& start, const ir::Dims& step,
                                 ir::ValueId values);

// As in ir/numpy/extents.h. Nobody reads their messages, since NumPy gets to
// raise its own. The first gives true.
absl::StatusOr<bool> RequireOfExtents(ir::numpy::ArrayBuilder& b,
                                      ir::numpy::Relation relation,
                                      ir::Extent x, ir::Extent y);
ir::numpy::ValueOr ConformTo(ir::numpy::ArrayBuilder& b, ir::ValueId x,
                             const ir::Shape& shape);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_EXTENT_ROWS_H_
