#include "ir/ops/fold.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/ops/expansion.h"
#include "ir/ops/libm_slopes.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Part;
using derivative::Site;
using derivative::Value;
using internal::Refuse;

bool IsExtremum(Function function) {
  return function == Function::kMaximum || function == Function::kMinimum;
}

bool HasCanonicalLabels(const Contract& op) {
  const int count = op.num_labels();
  if (op.rank < 0 || op.rank >= count || !AscendsBelow(Sorted(op.lhs), count) ||
      !AscendsBelow(Sorted(op.rhs), count)) {
    return false;
  }
  for (int label = 0; label < count; ++label) {
    const int uses = Contains(op.lhs, label) + Contains(op.rhs, label);
    if (uses < (label < op.rank ? 1 : 2)) return false;
  }
  return op == Contract::Of(op.lhs, op.rhs, Iota(op.rank));
}

// `x` moved `distance` further along `axis`, behind copies of `fill`.
Value Delayed(Value x, int64_t axis, int64_t distance, double fill) {
  const Shape shape = x.shape();
  const Value margin = Fill(
      x.emitter(), {x.dtype(), Part(shape, axis, 0, distance).shape}, fill);
  if (!SurelyAtMost(distance, shape[axis]))
    return Sliced(Apply(Join{axis}, {margin, x}),
                  derivative::Everything(shape));
  return Apply(
      Join{axis},
      {margin, Sliced(x, Part(shape, axis, 0, shape[axis] - distance))});
}

// For each element, the product of those before it along `axis`.
Value ProductOfEarlier(Value x, int64_t axis) {
  return Delayed(Apply(Scan{Function::kMultiply, axis}, {x}), axis, 1, 1);
}

// The product of all the others, with no division, which a zero would spoil.
Value ProductOfOthers(Value x, int64_t axis) {
  return ProductOfEarlier(x, axis) *
         Flipped(ProductOfEarlier(Flipped(x, axis), axis), axis);
}

// The s for which s[i] = g[i] + link[i + 1] * s[i + 1] along `axis`. Each round
// doubles how far an element has looked ahead, so the axis must be constant.
Cotangent CarriedBackwards(Cotangent g, Value link, int64_t axis) {
  const Shape shape = link.shape();
  const int64_t length = shape[axis].constant();
  for (int64_t distance = 1; distance < length; distance *= 2) {
    const int64_t count = length - distance;
    const Slice later = Part(shape, axis, distance, count);
    g += (g.Sliced(later) * Sliced(link, later))
             .Embedded(Part(shape, axis, 0, count), shape);
    g = g.Gathered();
    link = link * Delayed(link, axis, distance, 1);
  }
  return g;
}

// Each result is shared by the elements so far that equal it. Those are all in
// its own run of equal results.
Cotangent OfRunningExtremum(const Cotangent& g, Value x, Value y,
                            int64_t axis) {
  const Value wins = Equal(x, y);
  const Value continues = Equal(y, Delayed(y, axis, 1, NAN));
  const Value so_far =
      Apply(Scan{Function::kAdd, axis}, {Cast(wins, DType::kI64)});
  const Value before_run =
      Apply(Scan{Function::kMaximum, axis},
            {Where(continues, FillLike(so_far, 0), so_far - 1)});
  return CarriedBackwards(g / Cast(so_far - before_run, x.dtype()),
                          Cast(continues, x.dtype()), axis) *
         Cast(wins, x.dtype());
}

// The least position at which the element is the extreme one, or NaN.
ValueId FindExtreme(Builder& builder, Function function, ValueId x,
                    int64_t axis) {
  const Type type = builder.type(x);
  // No position is as large as this.
  const int64_t extent = type.shape[axis].is_constant()
                             ? type.shape[axis].constant()
                             : std::numeric_limits<int64_t>::max();
  internal::Expansion e(builder, type.shape);
  const ValueId extreme = e.Spread(builder.Emit(Reduce{function, {axis}}, {x}),
                                   Complement({axis}, type.rank()));
  ValueId wins = e.Map(Function::kEqual, {x, extreme});
  if (IsFloat(type.dtype)) {
    wins = e.Map(Function::kOr, {wins, e.Map(Function::kNotEqual, {x, x})});
  }
  // Positions that are no wider than the elements fit in as few vectors.
  const bool narrow = SizeOf(type.dtype) <= 4 && std::in_range<int32_t>(extent);
  ValueId places = e.Positions(axis);
  if (narrow) places = e.Map(Function::kToI32, {places});
  places = e.Map(Function::kWhere,
                 {wins, places, e.Fill(builder.type(places).dtype, extent)});
  const ValueId first =
      builder.Emit(Reduce{Function::kMinimum, {axis}}, {places});
  return narrow ? e.Map(Function::kToI64, {first}) : first;
}

// The same, but a long last axis is gone through once, to find the right block.
ValueId FindExtremeByBlocks(Builder& builder, Function function, ValueId x,
                            int64_t axis) {
  constexpr int64_t kMinBlock = 128, kMaxBlock = 2048, kMinBlocks = 4,
                    kManyBlocks = 24;
  const Type type = builder.type(x);
  if (!type.shape[axis].is_constant())
    return FindExtreme(builder, function, x, axis);
  const int64_t extent = type.shape[axis].constant();
  // The chosen block is gone through three times more, so it should be one of
  // many.
  int64_t block = 0;
  for (int64_t n = kMinBlock; n <= std::min(kMaxBlock, extent / kMinBlocks);
       ++n) {
    if (extent % n == 0 && (block == 0 || extent / n >= kManyBlocks)) block = n;
  }
  if (block == 0 || axis != type.rank() - 1 || IsEmpty(type.shape)) {
    return FindExtreme(builder, function, x, axis);
  }
  const Shape leading(type.shape.begin(), type.shape.end() - 1);
  const Extent rows = NumElements(leading);
  const int64_t blocks = extent / block;
  const ValueId all = builder.Emit(Reshape{{rows * blocks, block}}, {x});
  const ValueId extremes = builder.Emit(
      Reshape{{rows, blocks}}, {builder.Emit(Reduce{function, {1}}, {all})});
  const ValueId best = FindExtreme(builder, function, extremes, 1);

  internal::Expansion e(builder, {rows});
  const auto scale_and_add = [&](ValueId a, int64_t factor, ValueId b) {
    return e.Map(
        Function::kAdd,
        {e.Map(Function::kMultiply, {a, e.Fill(DType::kI64, factor)}), b});
  };
  const ValueId chosen =
      builder.Emit(Take{0}, {all, scale_and_add(e.Positions(0), blocks, best)});
  const ValueId place =
      scale_and_add(best, block, FindExtreme(builder, function, chosen, 1));
  return builder.Emit(Reshape{leading}, {place});
}

}  // namespace

absl::string_view Reduce::name() const {
  switch (function) {
    case Function::kAdd:
      return "sum";
    case Function::kMultiply:
      return "prod";
    case Function::kMaximum:
      return "max";
    case Function::kMinimum:
      return "min";
    case Function::kAnd:
      return "all";
    case Function::kOr:
      return "any";
    default:
      return "reduce";
  }
}

absl::StatusOr<Type> Reduce::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  if (axes.empty() || !AscendsBelow(axes, x.rank())) {
    return Refuse("cannot reduce axes ", ToString(axes), " of ", ToString(x));
  }
  if (!CanFold(function, x.dtype)) {
    return Refuse("'", Info(function).name, "' cannot reduce ", Name(x.dtype));
  }
  if (IsExtremum(function) && IsEmpty(Gather(x.shape, axes))) {
    return Refuse("'", name(), "' has no value over an empty axis of ",
                  ToString(x));
  }
  return Type{x.dtype, Gather(x.shape, Complement(axes, x.rank()))};
}

Form Reduce::AsForm(OperandTypes operands) const {
  const Type& x = *operands[0];
  const Dims order = Concat(Complement(axes, x.rank()), axes);
  return form::Fold{function, Gather(x.shape, order), {Inverse(order)}};
}

CotangentOr Reduce::PullBack(const Cotangent& g, const Site& at) const {
  const Value x = at.operand();
  const Shape shape = x.shape();
  const Dims kept = Complement(axes, x.rank());
  if (IsEmpty(shape)) return Zero(g, at);
  if (function == Function::kAdd) return g.Spread(shape, kept);
  if (IsExtremum(function)) {
    const Value is_extreme = Equal(x, Spread(at.result, shape, kept));
    const Value wins = Cast(is_extreme, x.dtype());
    const Cotangent share =
        (g / Reduced(Function::kAdd, wins, axes)).Spread(shape, kept);
    return internal::MayBeSteep(x) ? share.Where(is_extreme) : share * wins;
  }
  // A product over several axes is one product after another.
  Cotangent partial = g;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Value factors =
        Reduced(function, x, Dims(axes.begin() + i + 1, axes.end()));
    partial =
        partial.Spread(factors.shape(), Complement({axes[i]}, factors.rank())) *
        ProductOfOthers(factors, axes[i]);
  }
  return partial;
}

Contract Contract::Of(const Dims& lhs, const Dims& rhs, const Dims& result) {
  Dims order = result;
  const auto renumber = [&order](const Dims& labels) {
    Dims numbers;
    for (const int64_t label : labels) {
      if (!Contains(order, label)) order.push_back(label);
      numbers.push_back(IndexOf(order, label));
    }
    return numbers;
  };
  return {renumber(lhs), renumber(rhs), static_cast<int>(result.size())};
}

int Contract::num_labels() const {
  int64_t count = rank;
  for (const int64_t label : lhs) count = std::max(count, label + 1);
  return count;
}

Shape Contract::Extents(const Shape& lhs_shape, const Shape& rhs_shape) const {
  Shape extents(num_labels());
  for (size_t i = 0; i < lhs.size(); ++i) extents[lhs[i]] = lhs_shape[i];
  for (size_t i = 0; i < rhs.size(); ++i) extents[rhs[i]] = rhs_shape[i];
  return extents;
}

absl::StatusOr<Type> Contract::Infer(OperandTypes operands) const {
  const Type& a = *operands[0];
  const Type& b = *operands[1];
  if (a.dtype == b.dtype && a.dtype != DType::kBool &&
      a.shape.size() == lhs.size() && b.shape.size() == rhs.size() &&
      AscendsBelow(Sorted(lhs), 2 * kMaxRank) && HasCanonicalLabels(*this)) {
    Shape extents = Extents(a.shape, b.shape);
    if (Gather(extents, lhs) == a.shape) {
      extents.resize(rank);
      return internal::Checked({a.dtype, std::move(extents)});
    }
  }
  return Refuse("cannot contract ", ToString(a), " with ", ToString(b));
}

Form Contract::AsForm(OperandTypes operands) const {
  return form::Fold{Function::kAdd,
                    Extents(operands[0]->shape, operands[1]->shape),
                    {lhs, rhs}};
}

CotangentOr Contract::PullBack(const Cotangent& g, const Site& at) const {
  const bool of_lhs = at.index == 0;
  return g.Contracted(Iota(rank), at.other(), of_lhs ? rhs : lhs,
                      of_lhs ? lhs : rhs);
}

absl::StatusOr<Type> ArgReduce::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, x));
  if (!IsExtremum(function)) {
    return Refuse("'", Info(function).name, "' picks no element");
  }
  if (x.shape[axis] == 0) {
    return Refuse("'", name(), "' has no value over an empty axis of ",
                  ToString(x));
  }
  return Type{DType::kI64, Gather(x.shape, Complement({axis}, x.rank()))};
}

Form ArgReduce::AsForm(OperandTypes) const {
  return form::Composite{
      [*this](Builder& builder, absl::Span<const ValueId> operands) {
        return FindExtremeByBlocks(builder, function, operands[0], axis);
      }};
}

CotangentOr ArgReduce::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

absl::StatusOr<Type> Scan::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, x));
  if (!CanFold(function, x.dtype)) {
    return Refuse("'", Info(function).name, "' cannot accumulate ",
                  Name(x.dtype));
  }
  return x;
}

Form Scan::AsForm(OperandTypes) const {
  return form::Scan{function, static_cast<int>(axis)};
}

CotangentOr Scan::PullBack(const Cotangent& g, const Site& at) const {
  const Value x = at.operand();
  if (function == Function::kAdd) return g.SummedBackwards(axis);
  if (!x.shape()[axis].is_constant()) {
    return absl::UnimplementedError(absl::StrCat(
        "the derivative of a running '", Info(function).name,
        "' needs an axis of constant length, not ", ToString(x.shape()[axis])));
  }
  if (IsExtremum(function)) return OfRunningExtremum(g, x, at.result, axis);
  return CarriedBackwards(g, x, axis) * ProductOfEarlier(x, axis);
}

}  // namespace yolk::ir
