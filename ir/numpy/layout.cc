#include "ir/numpy/layout.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/numpy/shapes.h"
#include "support/diagnostic.h"

namespace yolk::ir::numpy {
namespace {

// With an extent of -1 replaced by the one that uses up the elements of `type`.
absl::StatusOr<Dims> InferExtent(const Dims& shape, const Type& type) {
  const int open = IndexOf(shape, -1);
  if (open < 0) return shape;
  if (std::count(shape.begin(), shape.end(), -1) > 1) {
    return Refuse("only one extent of ", ToString(shape), " may be -1");
  }
  Dims inferred = shape;
  inferred[open] = 1;
  YOLK_RETURN_IF_ERROR(CheckShape(inferred));
  const int64_t others = NumElements(inferred);
  if (others == 0 || type.elements() % others != 0) {
    return Refuse("cannot reshape ", ToString(type), " (",
                  Count(type.elements(), "element"), ") to ", ToString(shape));
  }
  inferred[open] = type.elements() / others;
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

ValueOr Reshape(ArrayBuilder& b, ValueId x, const Dims& shape) {
  YOLK_ASSIGN_OR_RETURN(Dims whole, InferExtent(shape, b.type(x)));
  if (b.shape(x) == whole) return x;
  return b.Add(ir::Reshape{std::move(whole)}, {x});
}

ValueId Flatten(ArrayBuilder& b, ValueId x) {
  if (b.rank(x) == 1) return x;
  return b.Emit(ir::Reshape{{b.type(x).elements()}}, {x});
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

ValueOr BroadcastTo(ArrayBuilder& b, ValueId x, const Dims& shape) {
  const Type from = b.type(x);
  if (from.shape == shape) return x;
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  if (BroadcastShapes(from.shape, shape) != shape) {
    return Refuse("cannot broadcast ", ToString(from), " to ", ToString(shape));
  }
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
