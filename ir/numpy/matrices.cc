#include "ir/numpy/matrices.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/numeric/int128.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/reductions.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// The square of a matrix whose main diagonal is the matrix's diagonal `offset`.
struct Square {
  Square(int64_t rows, int64_t columns, int64_t offset)
      : top(-std::clamp<int64_t>(offset, -rows, 0)),
        left(std::clamp<int64_t>(offset, 0, columns)),
        side(std::min(rows - top, columns - left)) {}

  int64_t top;
  int64_t left;
  int64_t side;
};

// A matrix that is zero but for `diagonal`, which goes through `square`.
ValueOr Embed(ArrayBuilder& b, ValueId diagonal, const Square& square,
              int64_t rows, int64_t columns) {
  const auto [top, left, side] = square;
  YOLK_ASSIGN_OR_RETURN(const ValueId inner, b.Add(ir::Diag{}, {diagonal}));
  return Pad(b, inner, {top, left}, {rows - top - side, columns - left - side},
             b.Scalar(b.dtype(diagonal), 0));
}

// As in NumPy, a vector stands for the square whose rows repeat it.
ValueOr KeepTriangle(ArrayBuilder& b, ValueId x, bool upper, int64_t offset) {
  if (b.rank(x) == 1) {
    YOLK_ASSIGN_OR_RETURN(x, BroadcastTo(b, x, Dims(2, b.shape(x)[0])));
  }
  return b.Add(Triangle{upper, std::clamp(offset, -kMaxElements, kMaxElements)},
               {x});
}

}  // namespace

ValueOr Arange(ArrayBuilder& b, int64_t start, int64_t stop, int64_t step) {
  if (step == 0) return Refuse("the step of a range cannot be 0");
  const absl::int128 past = absl::int128{stop} - start + step;
  const absl::int128 count = (past - (step > 0 ? 1 : -1)) / step;
  if (count > kMaxElements) {
    return Refuse("this range is above the limit of 2^48 elements");
  }
  ValueId x =
      b.Emit(ir::Arange{count > 0 ? static_cast<int64_t>(count) : 0}, {});
  const auto apply = [&](Function function, int64_t number) {
    const ValueId y =
        b.Constant(Tensor::OfIntegers({DType::kI64, {}}, {number}));
    return Map(b, function, {x, y}).value();
  };
  if (step != 1) x = apply(Function::kMultiply, step);
  return start != 0 ? apply(Function::kAdd, start) : x;
}

ValueOr Eye(ArrayBuilder& b, DType dtype, int64_t rows, int64_t columns,
            int64_t offset) {
  YOLK_RETURN_IF_ERROR(CheckShape({rows, columns}));
  const Square square(rows, columns, offset);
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
  const int64_t side = b.shape(x)[0] + std::abs(offset);
  return Embed(b, x, Square(side, side, offset), side, side);
}

ValueOr Diagonal(ArrayBuilder& b, ValueId x, int64_t offset, int64_t row_axis,
                 int64_t column_axis) {
  const Type from = b.type(x);
  if (from.rank() < 2) {
    return Refuse(ToString(from), " has no diagonal, which takes two axes");
  }
  YOLK_ASSIGN_OR_RETURN(const Dims axes,
                        NormalizeAxes({row_axis, column_axis}, from));
  const auto [top, left, side] =
      Square(from.shape[axes[0]], from.shape[axes[1]], offset);
  std::vector<Subscript> subscripts(from.rank(), Range{});
  subscripts[axes[0]] = Range{top, top + side};
  subscripts[axes[1]] = Range{left, left + side};
  YOLK_ASSIGN_OR_RETURN(x, Index(b, x, subscripts));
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
