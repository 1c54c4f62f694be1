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

// ArgReduce goes once through a long vector, to find the right block, but only
// if it knows the number of blocks. Here that can be a new symbol. For a
// million elements it is 2.5 times as fast as the two passes.
constexpr int64_t kBlock = 512;
constexpr int64_t kMinBlocks = 32;

bool IsLongVectorOfRunTimeLength(const Type& type) {
  return type.rank() == 1 && !type.shape.is_constant() &&
         type.elements() >= kMinBlocks * kBlock;
}

// The answer is in the best whole block, or among the elements after them all.
ValueOr PickByBlocks(ArrayBuilder& b, Function function, ValueId x) {
  using enum Function;
  const auto f = [&](Function applied, ValueId left, Extent right) {
    return Map(b, applied, {left, ValueOf(b, right)}).value();
  };
  const Extent length = b.shape(x)[0];
  YOLK_ASSIGN_OR_RETURN(const Extent blocks, Quotient(b, length, kBlock));
  const ValueId whole =
      b.Emit(ir::Reshape{{blocks, kBlock}},
             {b.Emit(Slice{{0}, {1}, {blocks * kBlock}}, {x})});
  // With no whole block this may be anything.
  const ValueId best = b.Emit(ir::ArgReduce{function, 0},
                              {b.Emit(ir::Reduce{function, {1}}, {whole})});
  const ValueId start =
      f(kMultiply, f(kMaximum, f(kMinimum, best, blocks), 0), kBlock);
  const ValueId steps = b.Emit(Arange{kBlock}, {});
  YOLK_ASSIGN_OR_RETURN(const ValueId block, Map(b, kAdd, {steps, start}));
  const ValueId places =
      f(kMinimum, b.Emit(Join{0}, {block, f(kAdd, steps, blocks * kBlock)}),
        length - 1);
  const ValueId pick =
      b.Emit(ir::ArgReduce{function, 0}, {b.Emit(Take{0}, {x, places})});
  return b.Add(Take{0}, {places, pick});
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
  const ValueId operand = b.node(x).operands[0];
  YOLK_RETURN_IF_ERROR(
      RequireElements(b, pick.name(), b.type(operand), {pick.axis}));
  if (b.sizes() != nullptr && IsLongVectorOfRunTimeLength(b.type(operand))) {
    YOLK_ASSIGN_OR_RETURN(x, PickByBlocks(b, function, operand));
  }
  if (!keepdims || shape.empty()) return x;
  const Dims reduced = axis ? Dims{pick.axis} : Iota(shape.size());
  return Reshape(b, x, WithUnitAxes(shape, reduced));
}

}  // namespace yolk::ir::numpy
