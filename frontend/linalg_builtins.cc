#include "frontend/linalg_builtins.h"

#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "frontend/arguments.h"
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
  return absl::StrContains(a.name, "_") ? x : numpy::Factors(a.b, a.name, x);
}

template <bool kSymmetric>
ValueOr Factors(Arguments& a) {
  return numpy::Factors(a.b, a.name, a.Floats(1)[0], kSymmetric);
}

ValueOr Cholesky(Arguments& a) { return a.b.Add(ir::Cholesky{}, a.Floats(1)); }

ValueOr Solve(Arguments& a) {
  const ir::ValueIds x = a.Floats(2);
  YOLK_ASSIGN_OR_RETURN(const ir::ValueId matrix, MatrixOf(a, x[0]));
  const bool transposed = a.Integer(2).value_or(0) != 0;
  const std::optional<int64_t> given_axis = a.Integer(3);
  if (!given_axis)
    return numpy::Solve(a.b, matrix, GivenTo(a), transposed, x[1]);
  YOLK_ASSIGN_OR_RETURN(const int64_t axis,
                        numpy::NormalizeAxis(*given_axis, a.b.type(x[1])));
  return a.b.Add(ir::Solve{GivenTo(a), transposed, axis}, {matrix, x[1]});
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
