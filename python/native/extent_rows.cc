#include "python/native/extent_rows.h"

#include "ir/numpy/extents.h"
#include "ir/numpy/selection.h"
#include "ir/op.h"
#include "support/status_macros.h"

namespace yolk::python {

namespace numpy = ir::numpy;

absl::StatusOr<std::tuple<ir::Extent, ir::Extent>> ResolveRange(
    numpy::ArrayBuilder& b, ir::Extent extent, const numpy::Subscript& range) {
  YOLK_ASSIGN_OR_RETURN(
      const numpy::Selection selection,
      numpy::Select(b, {ir::DType::kBool, {extent}}, {range}));
  return std::tuple(selection.slice.start[0], selection.slice.shape[0]);
}

numpy::ValueOr SliceInRange(numpy::ArrayBuilder& b, ir::ValueId x,
                            const ir::Shape& start, const ir::Dims& step,
                            const ir::Shape& shape) {
  if (shape == b.shape(x) && step == ir::Dims(step.size(), 1)) return x;
  return b.Add(ir::Slice{start, step, shape}.Normalized(), {x});
}

numpy::ValueOr UpdateInRange(numpy::ArrayBuilder& b, ir::ValueId x,
                             const ir::Shape& start, const ir::Dims& step,
                             ir::ValueId values) {
  if (b.shape(values) == b.shape(x) && step == ir::Dims(step.size(), 1)) {
    return values;
  }
  return b.Add(ir::Update{start, step}, {x, values});
}

absl::StatusOr<bool> RequireOfExtents(numpy::ArrayBuilder& b,
                                      numpy::Relation relation, ir::Extent x,
                                      ir::Extent y) {
  YOLK_RETURN_IF_ERROR(numpy::Require(b, relation, x, y,
                                      numpy::Refuse("a length does not fit")));
  return true;
}

numpy::ValueOr ConformTo(numpy::ArrayBuilder& b, ir::ValueId x,
                         const ir::Shape& shape) {
  return numpy::Conform(b, x, shape, numpy::Refuse("the shapes differ"));
}

}  // namespace yolk::python
