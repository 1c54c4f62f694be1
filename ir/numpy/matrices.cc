#include "ir/numpy/matrices.h"

#include <algorithm>
#include <cstdlib>

#include "absl/numeric/int128.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/reductions.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// The square of a matrix whose main diagonal is the matrix's diagonal `offset`.
struct Square {
  Extent top;
  Extent left;
  Extent side;
};

absl::StatusOr<Square> SquareOf(ArrayBuilder& b, Extent rows, Extent columns,
                                int64_t offset) {
  Square square;
  offset = std::clamp(offset, -kMaxElements, kMaxElements);
  if (offset < 0) {
    YOLK_ASSIGN_OR_RETURN(square.top, Minimum(b, -offset, rows));
  } else if (offset > 0) {
    YOLK_ASSIGN_OR_RETURN(square.left, Minimum(b, offset, columns));
  }
  YOLK_ASSIGN_OR_RETURN(square.side,
                        Minimum(b, rows - square.top, columns - square.left));
  return square;
}

// A matrix that is zero but for `diagonal`, which goes through `square`.
ValueOr Embed(ArrayBuilder& b, ValueId diagonal, const Square& square,
              Extent rows, Extent columns) {
  const auto [top, left, side] = square;
  YOLK_ASSIGN_OR_RETURN(const ValueId inner, b.Add(ir::Diag{}, {diagonal}));
  return Pad(b, inner, {top, left}, {rows - top - side, columns - left - side},
             b.Scalar(b.dtype(diagonal), 0));
}

// As in NumPy, a vector stands for the square whose rows repeat it.
ValueOr KeepTriangle(ArrayBuilder& b, ValueId x, bool upper, int64_t offset) {
  if (b.rank(x) == 1) {
    YOLK_ASSIGN_OR_RETURN(x, BroadcastTo(b, x, Shape(2, b.shape(x)[0])));
  }
  return b.Add(Triangle{upper, std::clamp(offset, -kMaxElements, kMaxElements)},
               {x});
}

// `start + step * i`, for each i below `count`. A constant start is passed as
// an int64_t, which holds more than an Extent does.
ValueId Progression(ArrayBuilder& b, auto start, int64_t step, Extent count) {
  ValueId x = b.Emit(ir::Arange{count}, {});
  const auto apply = [&](Function function, auto number) {
    return Map(b, function, {x, ValueOf(b, number)}).value();
  };
  if (step != 1) x = apply(Function::kMultiply, step);
  return start != 0 ? apply(Function::kAdd, start) : x;
}

}  // namespace

ValueOr Arange(ArrayBuilder& b, int64_t start, int64_t stop, int64_t step) {
  if (step == 0) return Refuse("the step of a range cannot be 0");
  const absl::int128 past = absl::int128{stop} - start + step;
  const absl::int128 count = (past - (step > 0 ? 1 : -1)) / step;
  if (count > kMaxElements) {
    return Refuse("this range is above the limit of 2^48 elements");
  }
  return Progression(b, start, step,
                     count > 0 ? static_cast<int64_t>(count) : 0);
}

ValueOr Arange(ArrayBuilder& b, Extent start, Extent stop, int64_t step) {
  if (step == 0 || (start.is_constant() && stop.is_constant()))
    return Arange(b, start.typical(), stop.typical(), step);
  YOLK_ASSIGN_OR_RETURN(const Extent count, RangeLength(b, start, stop, step));
  YOLK_RETURN_IF_ERROR(CheckShape({count}));
  return Progression(b, start, step, count);
}

ValueOr Eye(ArrayBuilder& b, DType dtype, Extent rows, Extent columns,
            int64_t offset) {
  YOLK_RETURN_IF_ERROR(CheckShape({rows, columns}));
  YOLK_ASSIGN_OR_RETURN(const Square square,
                        SquareOf(b, rows, columns, offset));
  YOLK_ASSIGN_OR_RETURN(const ValueId ones,
                        BroadcastTo(b, b.Scalar(dtype, 1), {square.side}));
  return Embed(b, ones, square, rows, columns);
}

ValueOr Diag(ArrayBuilder& b, ValueId x, int64_t offset) {
  if (b.rank(x) == 2) return Diagonal(b, x, offset, 0, 1);
  if (b.rank(x) != 1) {
    return Refuse("'diag' needs a vector or a matrix, not ",
                  ToString(b.type(x)));
  }
  offset = std::clamp(offset, -kMaxElements, kMaxElements);
  const Square square{std::max<int64_t>(-offset, 0),
                      std::max<int64_t>(offset, 0), b.shape(x)[0]};
  const Extent order = square.side + std::abs(offset);
  return Embed(b, x, square, order, order);
}

ValueOr Diagonal(ArrayBuilder& b, ValueId x, int64_t offset, int64_t row_axis,
                 int64_t column_axis) {
  const Type from = b.type(x);
  if (from.rank() < 2) {
    return Refuse(ToString(from), " has no diagonal, which takes two axes");
  }
  YOLK_ASSIGN_OR_RETURN(const Dims axes,
                        NormalizeAxes({row_axis, column_axis}, from));
  YOLK_ASSIGN_OR_RETURN(
      const Square square,
      SquareOf(b, from.shape[axes[0]], from.shape[axes[1]], offset));
  Slice slice{Shape(from.rank(), 0), Dims(from.rank(), 1), from.shape};
  slice.start[axes[0]] = square.top;
  slice.start[axes[1]] = square.left;
  slice.shape[axes[0]] = slice.shape[axes[1]] = square.side;
  if (slice.shape != from.shape) {
    YOLK_ASSIGN_OR_RETURN(x, b.Add(slice.Normalized(), {x}));
  }
  const auto [first, second] = std::minmax(axes[0], axes[1]);
  return MoveAxes(b, b.Emit(ir::Diagonal{first, second}, {x}), {first}, {-1});
}

ValueOr Trace(ArrayBuilder& b, ValueId x, int64_t offset, int64_t row_axis,
              int64_t column_axis) {
  YOLK_ASSIGN_OR_RETURN(x, Diagonal(b, x, offset, row_axis, column_axis));
  return Reduce(b, Function::kAdd, x, Dims{-1}, /*keepdims=*/false);
}

ValueOr Tril(ArrayBuilder& b, ValueId x, int64_t offset) {
  return KeepTriangle(b, x, /*upper=*/false, offset);
}

ValueOr Triu(ArrayBuilder& b, ValueId x, int64_t offset) {
  return KeepTriangle(b, x, /*upper=*/true, offset);
}

}  // namespace yolk::ir::numpy
