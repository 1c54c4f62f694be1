#include "ir/numpy/indexing.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/selection.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

Slice Whole(const Shape& shape) {
  return {Shape(shape.size(), 0), Dims(shape.size(), 1), shape};
}

ValueOr Read(ArrayBuilder& b, ValueId x, const Slice& slice) {
  if (slice == Whole(b.shape(x))) return x;
  return b.Add(slice, {x});
}

// `x` with `values`, in any shape of as many elements, combined into `slice`.
ValueOr Write(ArrayBuilder& b, Function function, ValueId x, const Slice& slice,
              ValueId values) {
  YOLK_ASSIGN_OR_RETURN(values, Reshape(b, values, slice.shape));
  if (function != Function::kSecond) {
    YOLK_ASSIGN_OR_RETURN(const ValueId old, Read(b, x, slice));
    YOLK_ASSIGN_OR_RETURN(values, Map(b, function, {old, values}));
  }
  YOLK_RETURN_IF_ERROR(
      internal::CheckSameDType("update", b.type(x), b.type(values)));
  if (slice == Whole(b.shape(x))) return values;
  if (IsEmpty(slice.shape)) return x;
  return b.Add(Update{slice.start, slice.step}, {x, values});
}

// The slice that finds what `lookup` does, if its indices are known to go in
// equal steps.
std::optional<Slice> AsSlice(ArrayBuilder& b, const Lookup& lookup) {
  const int axis = lookup.axis;
  const Extent length = lookup.merged[axis];
  Slice slice = Whole(lookup.merged);
  slice.shape[axis] = NumElements(b.shape(lookup.indices));
  if (slice.shape[axis] == 0) return slice;
  if (b.node(lookup.indices).As<ir::Arange>()) {
    const auto fits = Decide(b, Relation::kAtMost, slice.shape[axis], length);
    return fits == true ? std::optional(slice) : std::nullopt;
  }
  const std::optional<Tensor> known = b.Known(lookup.indices);
  if (!known || !length.is_constant()) return std::nullopt;
  const int64_t count = known->size();
  const auto index = [&](int64_t i) {
    const int64_t written = known->GetInteger(i);
    return written < 0 ? written + length.constant() : written;
  };
  slice.start[axis] = index(0);
  if (count > 1) slice.step[axis] = index(1) - index(0);
  for (int64_t i = 2; i < count; ++i) {
    if (index(i) - index(i - 1) != slice.step[axis]) return std::nullopt;
  }
  if (slice.step[axis] == 0) return std::nullopt;
  return slice;
}

// Reshapes `x`, transposes it and reshapes it again.
ValueOr Rearrange(ArrayBuilder& b, ValueId x, const Shape& before,
                  const Dims& permutation, const Shape& after) {
  if (!IsSorted(permutation)) {
    YOLK_ASSIGN_OR_RETURN(x, Reshape(b, x, before));
    YOLK_ASSIGN_OR_RETURN(x, Transpose(b, x, permutation));
  }
  return Reshape(b, x, after);
}

// The array that the lookup of `selection` goes into.
ValueOr Table(ArrayBuilder& b, ValueId x, const Selection& selection) {
  const Lookup& lookup = *selection.lookup;
  YOLK_ASSIGN_OR_RETURN(x, Read(b, x, selection.slice));
  return Rearrange(b, x, lookup.split, lookup.gathering, lookup.merged);
}

// False if `from` is known not to broadcast to `shape`.
bool MayBroadcast(ArrayBuilder& b, const Shape& from, const Shape& shape) {
  const std::optional<Shape> common = BroadcastShapes(b, shape, from);
  return common && std::ranges::equal(*common, shape, [](Extent x, Extent y) {
           return !SurelyDiffer(x, y);
         });
}

// Unlike BroadcastTo, an assignment drops unit axes that lead.
ValueOr Fill(ArrayBuilder& b, ValueId values, const Shape& shape) {
  const Type given = b.type(values);
  Shape trimmed = given.shape;
  while (trimmed.size() > shape.size() && trimmed[0] == 1) {
    trimmed.erase(trimmed.begin());
  }
  if (!MayBroadcast(b, trimmed, shape)) {
    return Refuse("cannot broadcast the values ", ToString(given),
                  " to the selected shape ", ToString(shape));
  }
  YOLK_ASSIGN_OR_RETURN(values, Reshape(b, values, trimmed));
  return BroadcastTo(b, values, shape);
}

// Where the true elements of `mask` are, along the axis of this stride and
// extent.
Tensor TruePositions(const Tensor& mask, int64_t stride, int64_t extent) {
  std::vector<int64_t> positions;
  for (int64_t i = 0, size = mask.size(); i < size; ++i) {
    if (mask.GetInteger(i) != 0) positions.push_back(i / stride % extent);
  }
  return Tensor::OfIntegers({DType::kI64, {std::ssize(positions)}}, positions);
}

// The same of a vector that only the call knows. Half are expected to be true.
ValueOr FindTrue(ArrayBuilder& b, ValueId mask) {
  const ValueId sum =
      b.Emit(ir::Reduce{Function::kAdd, {0}}, {Cast(b, mask, DType::kI64)});
  YOLK_ASSIGN_OR_RETURN(const Extent count,
                        Define(b, sum, (b.type(mask).elements() + 1) / 2));
  return b.Add(ir::Nonzero{count}, {mask});
}

}  // namespace

ValueOr Index(ArrayBuilder& b, ValueId x, Subscripts subscripts) {
  YOLK_ASSIGN_OR_RETURN(const Selection selection,
                        Select(b, b.type(x), subscripts));
  if (!selection.lookup) {
    YOLK_ASSIGN_OR_RETURN(x, Read(b, x, selection.slice));
    return Reshape(b, x, selection.shape);
  }
  const Lookup& lookup = *selection.lookup;
  YOLK_ASSIGN_OR_RETURN(x, Table(b, x, selection));
  const std::optional<Slice> slice = AsSlice(b, lookup);
  YOLK_ASSIGN_OR_RETURN(
      x, slice ? Read(b, x, *slice)
               : b.Add(ir::Take{lookup.axis}, {x, lookup.indices}));
  return Rearrange(b, x, lookup.found, lookup.placing, selection.shape);
}

ValueOr Assign(ArrayBuilder& b, ValueId x, Subscripts subscripts,
               ValueId values) {
  return ApplyAt(b, Function::kSecond, x, subscripts, values);
}

// Takes the steps of Index backward.
ValueOr ApplyAt(ArrayBuilder& b, Function function, ValueId x,
                Subscripts subscripts, ValueId values) {
  YOLK_ASSIGN_OR_RETURN(const Selection selection,
                        Select(b, b.type(x), subscripts));
  YOLK_ASSIGN_OR_RETURN(values, Fill(b, values, selection.shape));
  if (!selection.lookup) return Write(b, function, x, selection.slice, values);

  const Lookup& lookup = *selection.lookup;
  YOLK_ASSIGN_OR_RETURN(
      values, Rearrange(b, values, Gather(lookup.found, lookup.placing),
                        Inverse(lookup.placing), lookup.found));
  YOLK_ASSIGN_OR_RETURN(ValueId table, Table(b, x, selection));
  const std::optional<Slice> slice = AsSlice(b, lookup);
  const Scatter scatter{ForType(function, b.dtype(x)), lookup.axis};
  YOLK_ASSIGN_OR_RETURN(
      table, slice ? Write(b, function, table, *slice, values)
                   : b.Add(scatter, {table, lookup.indices, values}));
  YOLK_ASSIGN_OR_RETURN(
      table, Rearrange(b, table, Gather(lookup.split, lookup.gathering),
                       Inverse(lookup.gathering), selection.slice.shape));
  return Write(b, Function::kSecond, x, selection.slice, table);
}

ValueOr Take(ArrayBuilder& b, ValueId x, ValueId indices,
             std::optional<int64_t> axis) {
  if (!axis || b.rank(x) == 0) x = Flatten(b, x);
  YOLK_ASSIGN_OR_RETURN(const int64_t along,
                        NormalizeAxis(axis.value_or(0), b.type(x)));
  // Here booleans are no mask, but 0 and 1.
  if (b.dtype(indices) == DType::kBool) indices = Cast(b, indices, DType::kI64);
  std::vector<Subscript> subscripts(along, Range{});
  subscripts.emplace_back(IndexArray{indices});
  return Index(b, x, subscripts);
}

absl::StatusOr<std::vector<ValueId>> Nonzero(ArrayBuilder& b, ValueId x) {
  const Shape shape = b.shape(x);
  if (shape.empty()) return Refuse("'nonzero' needs an array, not a scalar");
  const Shape strides = View::Dense(shape).strides;
  x = Cast(b, x, DType::kBool);
  std::vector<ValueId> positions;
  if (const std::optional<Tensor> mask = b.Known(x)) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      positions.push_back(b.Constant(TruePositions(
          *mask, strides[axis].constant(), shape[axis].constant())));
    }
    return positions;
  }
  YOLK_ASSIGN_OR_RETURN(ValueId rest, FindTrue(b, Flatten(b, x)));
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    const ValueId stride = ValueOf(b, strides[axis]);
    YOLK_ASSIGN_OR_RETURN(positions.emplace_back(),
                          Map(b, Function::kFloorDivide, {rest, stride}));
    YOLK_ASSIGN_OR_RETURN(rest, Map(b, Function::kModulo, {rest, stride}));
  }
  positions.push_back(rest);
  return positions;
}

}  // namespace yolk::ir::numpy
