#include "ir/numpy/reductions.h"

#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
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

}  // namespace

ValueOr Reduce(ArrayBuilder& b, Function function, ValueId x,
               const std::optional<Dims>& axes, bool keepdims) {
  const Type from = b.type(x);
  YOLK_ASSIGN_OR_RETURN(const Dims reduced, ReducedAxes(axes, from));
  if (reduced.empty()) return x;
  YOLK_ASSIGN_OR_RETURN(
      x, b.Add(ir::Reduce{ForType(function, from.dtype), reduced}, {x}));
  return keepdims ? Reshape(b, x, WithUnitAxes(from.shape, reduced)) : x;
}

ValueOr Mean(ArrayBuilder& b, ValueId x, const std::optional<Dims>& axes,
             bool keepdims) {
  const Type from = b.type(x);
  YOLK_ASSIGN_OR_RETURN(const Dims reduced, ReducedAxes(axes, from));
  if (reduced.empty()) return x;
  YOLK_ASSIGN_OR_RETURN(x, b.Add(ir::Reduce{Function::kAdd, reduced}, {x}));
  const ValueId count =
      b.Scalar(from.dtype, NumElements(Gather(from.shape, reduced)));
  YOLK_ASSIGN_OR_RETURN(x, Map(b, Function::kDivide, {x, count}));
  return keepdims ? Reshape(b, x, WithUnitAxes(from.shape, reduced)) : x;
}

ValueOr ArgReduce(ArrayBuilder& b, Function function, ValueId x,
                  std::optional<int64_t> axis, bool keepdims) {
  const Dims shape = b.shape(x);
  YOLK_ASSIGN_OR_RETURN(x, AlongAxis<ir::ArgReduce>(b, function, x, axis));
  if (!keepdims || shape.empty()) return x;
  const Dims reduced =
      axis ? Dims{b.node(x).As<ir::ArgReduce>()->axis} : Iota(shape.size());
  return Reshape(b, x, WithUnitAxes(shape, reduced));
}

}  // namespace yolk::ir::numpy
