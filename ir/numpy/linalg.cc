#include "ir/numpy/linalg.h"

#include <optional>

#include "ir/axes.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// All but the last `count` extents.
Shape Leading(const Shape& shape, int count) {
  return {shape.begin(), shape.end() - count};
}

Shape Trailing(const Shape& shape, int count) {
  return {shape.end() - count, shape.end()};
}

}  // namespace

ValueOr AsSquare(ArrayBuilder& b, absl::string_view name, ValueId a) {
  const Type type = b.type(a);
  absl::Status error =
      Refuse("'", name, "' needs a square matrix, not ", ToString(type));
  if (type.rank() < 2) return error;
  const Extent order = Firmer(type.shape[type.rank() - 2], type.shape.back());
  return Conform(b, a, Concat(Leading(type.shape, 2), {order, order}), error);
}

ValueOr Factors(ArrayBuilder& b, absl::string_view name, ValueId a,
                bool symmetric) {
  YOLK_ASSIGN_OR_RETURN(a, AsSquare(b, name, a));
  return b.Add(Factorize{symmetric}, {a});
}

ValueOr Solve(ArrayBuilder& b, ValueId matrix, Given given, bool transposed,
              ValueId sides) {
  if (given != Given::kFactors) {
    YOLK_ASSIGN_OR_RETURN(matrix, AsSquare(b, "solve", matrix));
  }
  const Type operand = b.type(matrix);
  const absl::StatusOr<Type> inverse = Invert{given}.Infer({&operand});
  // The operation says what is wrong with its matrix.
  if (!inverse.ok()) return b.Add(ir::Solve{given, false, 0}, {matrix, sides});
  const Type& square = *inverse;
  Shape shape = b.shape(sides);
  const int core = shape.size() == 1 ? 1 : 2;
  const Shape own = Leading(square.shape, 2);
  const std::optional<Shape> batch =
      shape.empty() ? std::nullopt
                    : BroadcastShapes(b, own, Leading(shape, core));
  absl::Status error = Refuse("cannot solve with ", ToString(square), " for ",
                              ToString(b.type(sides)));
  if (!batch) return error;
  shape[shape.size() - core] = square.shape.back();
  YOLK_ASSIGN_OR_RETURN(sides, Conform(b, sides, shape, error));
  // A lone matrix serves the whole batch as it is.
  const Shape kept = NumElements(own) == 1 ? Shape{} : *batch;
  const Shape wanted = Concat(kept, Trailing(operand.shape, 2));
  YOLK_ASSIGN_OR_RETURN(matrix, kept.empty() ? Reshape(b, matrix, wanted)
                                             : BroadcastTo(b, matrix, wanted));
  YOLK_ASSIGN_OR_RETURN(
      sides, BroadcastTo(b, sides, Concat(*batch, Trailing(shape, core))));
  return b.Add(ir::Solve{given, transposed, std::ssize(*batch)},
               {matrix, sides});
}

ValueOr MatrixPower(ArrayBuilder& b, ValueId a, int64_t exponent) {
  YOLK_ASSIGN_OR_RETURN(a, AsSquare(b, "matrix_power", a));
  const Type type = b.type(a);
  if (exponent == 0) {
    const Extent order = type.shape.back();
    YOLK_ASSIGN_OR_RETURN(a, Eye(b, type.dtype, order, order, 0));
    return BroadcastTo(b, a, type.shape);
  }
  if (exponent < 0) {
    YOLK_ASSIGN_OR_RETURN(a, Factors(b, "matrix_power", a));
    a = b.Emit(Invert{Given::kFactors}, {a});
  }
  // By repeated squaring.
  std::optional<ValueId> power;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) {
      YOLK_ASSIGN_OR_RETURN(power, power ? Matmul(b, *power, a) : a);
    }
    if (exponent / 2 != 0) {
      YOLK_ASSIGN_OR_RETURN(a, Matmul(b, a, a));
    }
  }
  return *power;
}

}  // namespace yolk::ir::numpy
