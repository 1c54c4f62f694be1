#include "ir/numpy/extents.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/shapes.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

using enum Function;

ValueId Apply(ArrayBuilder& b, Function function, Extent x, Extent y) {
  return b.Emit(Elementwise{function}, {ValueOf(b, x), ValueOf(b, y)});
}

// Looks through at most `depth` operations, since a value may be used twice.
std::optional<Extent> AsPolynomial(ArrayBuilder& b, ValueId x, int depth) {
  if (const std::optional<Tensor> known = b.Known(x))
    return known->GetInteger(0);
  const Node node = b.node(x);
  if (const auto* size = node.As<Size>()) return size->extent;
  const bool is_arithmetic = node.Applies(kAdd) || node.Applies(kSubtract) ||
                             node.Applies(kMultiply) || node.Applies(kNegate);
  if (depth == 0 || !is_arithmetic) return std::nullopt;
  Shape operands;
  for (const ValueId operand : node.operands) {
    const std::optional<Extent> extent = AsPolynomial(b, operand, depth - 1);
    if (!extent || std::abs(extent->typical()) > kMaxElements)
      return std::nullopt;
    operands.push_back(*extent);
  }
  if (node.Applies(kNegate)) return -operands[0];
  if (node.Applies(kMultiply)) return operands[0] * operands[1];
  return node.Applies(kAdd) ? operands[0] + operands[1]
                            : operands[0] - operands[1];
}

// Has the call fail with `error` unless `condition` holds.
absl::Status RequireOfCall(ArrayBuilder& b, ValueId condition,
                           const absl::Status& error) {
  if (b.sizes() == nullptr) {
    return Refuse("only a call could rule out this error: ", error.message());
  }
  b.sizes()->Require(condition, error.code(), std::string(error.message()));
  return absl::OkStatus();
}

// Whether `x` is at most `y`, or may as well be taken to be more.
std::optional<bool> IsTheLesser(ArrayBuilder& b, Extent x, Extent y) {
  if (SurelyAtMost(y, x)) return false;
  return Decide(b, Relation::kAtMost, x, y);
}

bool MayBeOne(Extent extent) {
  return !extent.is_constant() && !SurelyDiffer(extent, 1);
}

}  // namespace

ValueId ValueOf(ArrayBuilder& b, Extent extent) {
  return extent.is_constant() ? ValueOf(b, extent.constant())
                              : b.Emit(Size{extent}, {});
}

ValueId ValueOf(ArrayBuilder& b, int64_t number) {
  return b.Constant(Tensor::OfIntegers({DType::kI64, {}}, {number}));
}

std::optional<Extent> AsExtent(ArrayBuilder& b, ValueId x) {
  constexpr int kMaxDepth = 8;
  if (b.rank(x) != 0 || !IsInteger(b.dtype(x))) return std::nullopt;
  return AsPolynomial(b, x, kMaxDepth);
}

ExtentOr AsLength(ArrayBuilder& b, ValueId x, int64_t typical) {
  if (b.rank(x) != 0 || !IsInteger(b.dtype(x))) {
    return Refuse("a length is an integer, not ", ToString(b.type(x)));
  }
  const absl::Status negative = Refuse("a length cannot be negative");
  if (const std::optional<Extent> extent = AsExtent(b, x)) {
    YOLK_RETURN_IF_ERROR(Require(b, Relation::kAtMost, 0, *extent, negative));
    return Maximum(b, *extent, 0);
  }
  x = Cast(b, x, DType::kI64);
  const ValueId zero = ValueOf(b, 0);
  YOLK_RETURN_IF_ERROR(
      RequireOfCall(b, b.Emit(Elementwise{kLessEqual}, {zero, x}), negative));
  return Define(b, b.Emit(Elementwise{kMaximum}, {x, zero}), typical);
}

ExtentOr Define(ArrayBuilder& b, ValueId x, int64_t typical, int64_t least) {
  if (b.sizes() == nullptr) {
    return Refuse("this shape would be known only at run time");
  }
  return b.sizes()->Define(x, std::max(typical, least), least);
}

std::optional<bool> Decide(ArrayBuilder& b, Relation relation, Extent x,
                           Extent y) {
  const bool equality = relation == Relation::kEqual;
  if (equality ? x == y : SurelyAtMost(x, y)) return true;
  if (equality ? SurelyDiffer(x, y) : SurelyLess(y, x)) return false;
  if (b.sizes() == nullptr) return std::nullopt;
  return b.sizes()->Decide(relation, x, y);
}

absl::Status Require(ArrayBuilder& b, Relation relation, Extent x, Extent y,
                     const absl::Status& error) {
  if (const std::optional<bool> holds = Decide(b, relation, x, y))
    return *holds ? absl::OkStatus() : error;
  const Function test = relation == Relation::kEqual ? kEqual : kLessEqual;
  return RequireOfCall(b, Apply(b, test, x, y), error);
}

ValueOr Conform(ArrayBuilder& b, ValueId x, const Shape& shape,
                const absl::Status& error) {
  const Shape own = b.shape(x);
  if (own == shape) return x;
  if (own.size() != shape.size()) return error;
  Dims undecided;
  for (int64_t axis = 0; axis < std::ssize(own); ++axis) {
    const auto agree = Decide(b, Relation::kEqual, own[axis], shape[axis]);
    if (agree == false) return error;
    if (!agree) undecided.push_back(axis);
  }
  if (undecided.empty()) {
    return b.Add(Slice{Shape(own.size(), 0), Dims(own.size(), 1), shape}, {x});
  }
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  for (const int64_t axis : undecided) {
    YOLK_RETURN_IF_ERROR(
        RequireOfCall(b, Apply(b, kEqual, own[axis], shape[axis]), error));
  }
  return b.sizes()->Conform(x, shape);
}

std::optional<Shape> BroadcastShapes(ArrayBuilder& b, const Shape& x,
                                     const Shape& y) {
  const size_t rank = std::max(x.size(), y.size());
  Shape shape(rank);
  for (size_t back = 1; back <= rank; ++back) {
    const Extent left = back <= x.size() ? x[x.size() - back] : 1;
    const Extent right = back <= y.size() ? y[y.size() - back] : 1;
    Extent& extent = shape[rank - back];
    const bool is_plain = left == right || right == 1;
    if (!is_plain && Decide(b, Relation::kEqual, left, 1) == true) {
      extent = right;
    } else if (is_plain || Decide(b, Relation::kEqual, right, 1) == true) {
      extent = left;
    } else if (Decide(b, Relation::kEqual, left, right) != false) {
      extent = Firmer(left, right);
    } else {
      return std::nullopt;
    }
  }
  return shape;
}

ValueOr ConformToBroadcast(ArrayBuilder& b, ValueId x, const Shape& shape) {
  const Type from = b.type(x);
  if (ir::BroadcastShapes(from.shape, shape) == shape) return x;
  const std::string message = absl::StrCat("cannot broadcast ", ToString(from),
                                           " to ", ToString(shape));
  if (from.shape.size() > shape.size()) return Refuse(message);
  Shape wanted(shape.end() - from.rank(), shape.end());
  bool might_stretch = false;
  for (int axis = 0; axis < from.rank(); ++axis) {
    const Extent own = from.shape[axis];
    if (own == wanted[axis]) continue;
    if (Decide(b, Relation::kEqual, own, 1) == true) {
      wanted[axis] = 1;
    } else {
      might_stretch |= MayBeOne(own) || MayBeOne(wanted[axis]);
    }
  }
  return Conform(
      b, x, wanted,
      might_stretch ? absl::UnimplementedError(message) : Refuse(message));
}

ExtentOr Minimum(ArrayBuilder& b, Extent x, Extent y) {
  if (const std::optional<bool> first = IsTheLesser(b, x, y))
    return *first ? x : y;
  return Define(b, Apply(b, kMinimum, x, y), std::min(x.typical(), y.typical()),
                SurelyLess(0, x) && SurelyLess(0, y));
}

ExtentOr Maximum(ArrayBuilder& b, Extent x, Extent y) {
  if (const std::optional<bool> second = IsTheLesser(b, x, y))
    return *second ? y : x;
  return Define(b, Apply(b, kMaximum, x, y), std::max(x.typical(), y.typical()),
                SurelyLess(0, x) || SurelyLess(0, y));
}

ExtentOr Quotient(ArrayBuilder& b, Extent dividend, Extent divisor) {
  if (divisor == 0) return 0;
  const auto [quotient, rest] = Divide(dividend, divisor);
  if (SurelyAtMost(0, rest) && SurelyLess(rest, divisor)) return quotient;
  return Define(b, Apply(b, kFloorDivide, dividend, divisor),
                dividend.typical() / std::max<int64_t>(divisor.typical(), 1),
                SurelyLess(0, divisor) && SurelyAtMost(divisor, dividend));
}

ExtentOr RangeLength(ArrayBuilder& b, Extent start, Extent stop, int64_t step) {
  YOLK_ASSIGN_OR_RETURN(const Extent distance,
                        Maximum(b, step > 0 ? stop - start : start - stop, 0));
  // No range is longer than this.
  const int64_t stride =
      std::abs(std::clamp(step, -kMaxElements, kMaxElements));
  return Quotient(b, distance + (stride - 1), stride);
}

}  // namespace yolk::ir::numpy
