#include "ir/numpy/reductions.h"

#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/shapes.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

absl::StatusOr<Dims> ReducedAxes(const std::optional<Dims>& axes,
                                 const Type& type) {
  if (!axes) return Iota(type.rank());
  YOLK_ASSIGN_OR_RETURN(const Dims listed, NormalizeAxes(*axes, type));
  return Sorted(listed);
}

// Requires of the call what the operation `name` requires of constant extents.
absl::Status RequireElements(ArrayBuilder& b, absl::string_view name,
                             const Type& type, const Dims& axes) {
  for (const int64_t axis : axes) {
    if (SurelyLess(0, type.shape[axis])) continue;
    YOLK_RETURN_IF_ERROR(
        Require(b, Relation::kAtMost, 1, type.shape[axis],
                Refuse("'", name, "' has no value over an empty axis of ",
                       ToString(type))));
  }
  return absl::OkStatus();
}

}  // namespace

ValueOr Reduce(ArrayBuilder& b, Function function, ValueId x,
               const std::optional<Dims>& axes, bool keepdims) {
  const Type from = b.type(x);
  YOLK_ASSIGN_OR_RETURN(const Dims reduced, ReducedAxes(axes, from));
  if (reduced.empty()) return x;
  const ir::Reduce reduce{ForType(function, from.dtype), reduced};
  YOLK_ASSIGN_OR_RETURN(x, b.Add(reduce, {x}));
  if (function == Function::kMaximum || function == Function::kMinimum) {
    YOLK_RETURN_IF_ERROR(RequireElements(b, reduce.name(), from, reduced));
  }
  return keepdims ? Reshape(b, x, WithUnitAxes(from.shape, reduced)) : x;
}

ValueOr Mean(ArrayBuilder& b, ValueId x, const std::optional<Dims>& axes,
             bool keepdims) {
  const Type from = b.type(x);
  YOLK_ASSIGN_OR_RETURN(const Dims reduced, ReducedAxes(axes, from));
  if (reduced.empty()) return x;
  YOLK_ASSIGN_OR_RETURN(x, b.Add(ir::Reduce{Function::kAdd, reduced}, {x}));
  const Extent terms = NumElements(Gather(from.shape, reduced));
  const ValueId count = terms.is_constant()
                            ? b.Scalar(from.dtype, terms.constant())
                            : Cast(b, ValueOf(b, terms), from.dtype);
  YOLK_ASSIGN_OR_RETURN(x, Map(b, Function::kDivide, {x, count}));
  return keepdims ? Reshape(b, x, WithUnitAxes(from.shape, reduced)) : x;
}

ValueOr ArgReduce(ArrayBuilder& b, Function function, ValueId x,
                  std::optional<int64_t> axis, bool keepdims) {
  const Shape shape = b.shape(x);
  YOLK_ASSIGN_OR_RETURN(x, AlongAxis<ir::ArgReduce>(b, function, x, axis));
  const auto pick = *b.node(x).As<ir::ArgReduce>();
  YOLK_RETURN_IF_ERROR(RequireElements(
      b, pick.name(), b.type(b.node(x).operands[0]), {pick.axis}));
  if (!keepdims || shape.empty()) return x;
  const Dims reduced = axis ? Dims{pick.axis} : Iota(shape.size());
  return Reshape(b, x, WithUnitAxes(shape, reduced));
}

}  // namespace yolk::ir::numpy
