#include "ir/numpy/layout.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/numpy/extents.h"
#include "support/diagnostic.h"

namespace yolk::ir::numpy {
namespace {

absl::Status CannotReshape(const Type& type, const Shape& shape) {
  const Extent elements = NumElements(type.shape);
  return Refuse("cannot reshape ", ToString(type), " (",
                elements.is_constant()
                    ? Count(elements.constant(), "element")
                    : absl::StrCat(ToString(elements), " elements"),
                ") to ", ToString(shape));
}

// With an extent of -1 replaced by the one that uses up the elements of `type`.
// If only a call can tell whether one does, it is rounded down.
absl::StatusOr<Shape> InferExtent(ArrayBuilder& b, const Shape& shape,
                                  const Type& type) {
  const auto count = std::ranges::count(shape, Extent(-1));
  if (count == 0) return shape;
  if (count > 1) {
    return Refuse("only one extent of ", ToString(shape), " may be -1");
  }
  Shape inferred = shape;
  Extent& open = *std::ranges::find(inferred, Extent(-1));
  open = 1;
  YOLK_RETURN_IF_ERROR(CheckShape(inferred));
  const Extent elements = NumElements(type.shape);
  const Extent others = NumElements(inferred);
  if (!SurelyLess(0, others)) {
    YOLK_RETURN_IF_ERROR(
        Require(b, Relation::kAtMost, 1, others, CannotReshape(type, shape)));
  }
  const std::optional<Extent> exact = ExactQuotient(elements, others);
  YOLK_ASSIGN_OR_RETURN(open, exact ? *exact : Quotient(b, elements, others));
  if (SurelyDiffer(open * others, elements)) return CannotReshape(type, shape);
  return inferred;
}

}  // namespace

absl::StatusOr<int64_t> NormalizeAxis(int64_t axis, const Type& type) {
  if (axis < -type.rank() || axis >= type.rank()) {
    return absl::NotFoundError(
        absl::StrCat("axis ", axis, " is out of range for ", ToString(type),
                     ", whose rank is ", type.rank()));
  }
  return axis < 0 ? axis + type.rank() : axis;
}

absl::StatusOr<Dims> NormalizeAxes(const Dims& axes, const Type& type) {
  Dims normalized;
  for (const int64_t axis : axes) {
    YOLK_ASSIGN_OR_RETURN(const int64_t index, NormalizeAxis(axis, type));
    if (Contains(normalized, index)) {
      return Refuse(ToString(axes), " repeats axis ", index, " of ",
                    ToString(type));
    }
    normalized.push_back(index);
  }
  return normalized;
}

ValueOr Reshape(ArrayBuilder& b, ValueId x, const Shape& shape) {
  const Type from = b.type(x);
  YOLK_ASSIGN_OR_RETURN(Shape whole, InferExtent(b, shape, from));
  if (from.shape == whole) return x;
  YOLK_RETURN_IF_ERROR(CheckShape(whole));
  const Extent given = NumElements(from.shape), wanted = NumElements(whole);
  if (given != wanted && !SurelyDiffer(given, wanted)) {
    YOLK_ASSIGN_OR_RETURN(
        x, Conform(b, Flatten(b, x), {wanted}, CannotReshape(from, shape)));
    if (whole.size() == 1) return x;
  }
  return b.Add(ir::Reshape{std::move(whole)}, {x});
}

ValueId Flatten(ArrayBuilder& b, ValueId x) {
  if (b.rank(x) == 1) return x;
  return b.Emit(ir::Reshape{{NumElements(b.shape(x))}}, {x});
}

ValueOr Transpose(ArrayBuilder& b, ValueId x, const std::optional<Dims>& axes) {
  const Type from = b.type(x);
  Dims permutation = Iota(from.rank());
  std::reverse(permutation.begin(), permutation.end());
  if (axes) {
    if (std::ssize(*axes) != from.rank()) {
      return Refuse(ToString(*axes), " is not a permutation of the ",
                    from.rank(), " axes of ", ToString(from));
    }
    YOLK_ASSIGN_OR_RETURN(permutation, NormalizeAxes(*axes, from));
  }
  if (IsSorted(permutation)) return x;
  return b.Add(ir::Transpose{std::move(permutation)}, {x});
}

ValueOr MoveAxes(ArrayBuilder& b, ValueId x, const Dims& from, const Dims& to) {
  const Type type = b.type(x);
  if (from.size() != to.size()) {
    return Refuse("cannot move axes ", ToString(from), " of ", ToString(type),
                  " to ", ToString(to), ": their numbers differ");
  }
  YOLK_ASSIGN_OR_RETURN(const Dims moved, NormalizeAxes(from, type));
  YOLK_ASSIGN_OR_RETURN(const Dims places, NormalizeAxes(to, type));
  return Transpose(b, x,
                   Gather(Union(moved, Iota(type.rank())),
                          Inverse(Union(places, Iota(type.rank())))));
}

// The unit axes often come from a reshape that was written only to line axes
// up. That one is then skipped.
ValueOr KeepAxes(ArrayBuilder& b, ValueId x, const Dims& axes) {
  const Node& node = b.node(x);
  if (std::ssize(axes) == node.type.rank()) return x;
  const bool skip = node.As<ir::Reshape>() && node.origin.name.empty();
  return Reshape(b, skip ? node.operands[0] : x, Gather(node.type.shape, axes));
}

ValueOr BroadcastTo(ArrayBuilder& b, ValueId x, const Shape& shape) {
  if (b.shape(x) == shape) return x;
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  YOLK_ASSIGN_OR_RETURN(x, ConformToBroadcast(b, x, shape));
  const Type from = b.type(x);
  if (from.shape == shape) return x;
  const int added = std::ssize(shape) - from.rank();
  Dims axes;
  Dims kept;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape[axis] != shape[added + axis]) continue;
    axes.push_back(axis);
    kept.push_back(added + axis);
  }
  YOLK_ASSIGN_OR_RETURN(x, KeepAxes(b, x, axes));
  return b.Add(Broadcast{shape, std::move(kept)}, {x});
}

}  // namespace yolk::ir::numpy
