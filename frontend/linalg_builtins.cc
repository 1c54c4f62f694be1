#include "frontend/linalg_builtins.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "frontend/arguments.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/linalg.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

namespace numpy = ir::numpy;
using ir::Given;
using numpy::ValueOr;
using Part = ir::Determinant::Part;

// The prefix of a function's name, such as "lu_" or "tril_", says how it is
// given its matrix.
Given GivenTo(const Arguments& a) {
  if (absl::StartsWith(a.name, "tril_")) return Given::kLower;
  return absl::StartsWith(a.name, "triu_") ? Given::kUpper : Given::kFactors;
}

// With no prefix, the matrix is yet to be factored.
ValueOr MatrixOf(Arguments& a, ir::ValueId x) {
  if (!absl::StrContains(a.name, "_")) return numpy::Factors(a.b, a.name, x);
  const ir::Type type = a.b.type(x);
  if (type.shape.is_constant() || type.rank() < 2) return x;
  if (GivenTo(a) != Given::kFactors) return numpy::AsSquare(a.b, a.name, x);
  ir::Shape shape = type.shape;
  shape[type.rank() - 2] = shape.back() + 1;  // The last row has the pivots.
  return numpy::Conform(
      a.b, x, shape,
      numpy::Refuse(ToString(type), " is not the factors of a matrix"));
}

template <bool kSymmetric>
ValueOr Factors(Arguments& a) {
  return numpy::Factors(a.b, a.name, a.Floats(1)[0], kSymmetric);
}

ValueOr Cholesky(Arguments& a) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId x,
                        numpy::AsSquare(a.b, a.name, a.Floats(1)[0]));
  return a.b.Add(ir::Cholesky{}, {x});
}

// Conforms the run-time extents of `sides` to the batch and the order of
// `matrix`.
ValueOr SidesFor(Arguments& a, ir::ValueId matrix, ir::ValueId sides,
                 int64_t axis) {
  const ir::Shape given = a.b.shape(matrix);
  ir::Shape shape = a.b.shape(sides);
  const int64_t batch = std::ssize(given) - 2;
  if ((given.is_constant() && shape.is_constant()) || batch < 0 ||
      batch > axis) {
    return sides;
  }
  std::copy_n(given.begin(), batch, shape.begin());
  shape[axis] = given.back();
  return numpy::Conform(
      a.b, sides, shape,
      numpy::Refuse("cannot solve with ", ToString(a.b.type(matrix)), " for ",
                    ToString(a.b.type(sides))));
}

ValueOr Solve(Arguments& a) {
  const ir::ValueIds x = a.Floats(2);
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId matrix, MatrixOf(a, x[0]));
  const bool transposed = a.Integer(2).value_or(0) != 0;
  const std::optional<int64_t> given_axis = a.Integer(3);
  if (!given_axis)
    return numpy::Solve(a.b, matrix, GivenTo(a), transposed, x[1]);
  YOLK_ASSIGN_OR_RETURN(const int64_t axis,
                        numpy::NormalizeAxis(*given_axis, a.b.type(x[1])));
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId sides,
                        SidesFor(a, matrix, x[1], axis));
  return a.b.Add(ir::Solve{GivenTo(a), transposed, axis}, {matrix, sides});
}

ValueOr OfMatrix(Arguments& a, const ir::Op& op) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId matrix, MatrixOf(a, a.Floats(1)[0]));
  return a.b.Add(op, {matrix});
}

ValueOr Invert(Arguments& a) { return OfMatrix(a, ir::Invert{GivenTo(a)}); }

template <Part kPart>
ValueOr Determinant(Arguments& a) {
  return OfMatrix(a, ir::Determinant{GivenTo(a), kPart});
}

ValueOr SignAndLogarithm(Arguments& a) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId sign, Determinant<Part::kSign>(a));
  return numpy::Stack(a.b, {sign, *Determinant<Part::kLogAbs>(a)}, 0);
}

ValueOr MatrixPower(Arguments& a) {
  const int64_t exponent = a.Integer(1).value_or(1);
  return numpy::MatrixPower(a.b, exponent < 0 ? a.Floats(1)[0] : a.Tensor(0),
                            exponent);
}

}  // namespace

void AddLinalgBuiltins(std::vector<Builtin>& table) {
  table.insert(table.end(), {{"lu_factor", 1, 1, Factors<false>},
                             {"cho_factor", 1, 1, Factors<true>},
                             {"cholesky", 1, 1, Cholesky},
                             {"solve", 2, 2, Solve},
                             {"matrix_power", 2, 2, MatrixPower}});
  for (const char* name : {"lu_solve", "cho_solve", "tril_solve", "triu_solve"})
    table.push_back({name, 2, 4, Solve});
  for (const char* name : {"inv", "lu_inv", "cho_inv", "tril_inv", "triu_inv"})
    table.push_back({name, 1, 1, Invert});
  for (const char* name : {"det", "lu_det", "cho_det", "tril_det", "triu_det"})
    table.push_back({name, 1, 1, Determinant<Part::kValue>});
  for (const char* name : {"slogdet", "lu_slogdet", "cho_slogdet",
                           "tril_slogdet", "triu_slogdet"}) {
    table.push_back({name, 1, 1, SignAndLogarithm});
  }
}

}  // namespace yolk::frontend
