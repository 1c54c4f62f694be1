// Solves, inverses and determinants. Whatever the inputs, a matrix is far from
// singular or else has NaNs, so no call fails.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::Substitute;
using ir::Type;

constexpr int64_t kMaxOrder = 48;

// Matrices over `batch`, with elements between -1 and 1.
std::string Bounded(Writer& w, const Type& like, const Shape& batch,
                    Extent rows, Extent columns) {
  const Type type{like.dtype, ir::Concat(batch, {rows, columns})};
  return w.Declare(type, Substitute("tanh($0)", w.Value(type)));
}

std::string Definite(Writer& w, const Type& like, const Shape& batch,
                     Extent order) {
  const int64_t width = w.random.Between(1, Most(order) + 1);
  const std::string u = Bounded(w, like, batch, order, width);
  const std::string shift = w.random.Chance(0.5)
                                ? Substitute("$0 * eye($1)", width, Text(order))
                                : Substitute("diag($0 + abs(tanh($1)))", width,
                                             w.Value(like, {order}));
  return w.Declare(
      {like.dtype, ir::Concat(batch, {order, order})},
      Substitute("einsum(\"...ik,...jk->...ij\", $0, $0) + $1", u, shift));
}

std::string Regular(Writer& w, const Type& like, const Shape& batch,
                    Extent order) {
  if (w.random.Chance(0.3)) return Definite(w, like, batch, order);
  const Type type{like.dtype, ir::Concat(batch, {order, order})};
  const std::string dominant =
      w.Declare(type, Substitute("$0 + $1 * eye($2)",
                                 Bounded(w, like, batch, order, order),
                                 Text(2 * order), Text(order)));
  // Reversed rows need pivoting.
  return w.Declare(
      type,
      Substitute(w.random.Pick({"$0", "$0[..., ::-1, :]", "$0[..., ::-1, :]",
                                "tril($0)", "triu($0)", "$0 @ tril($0)",
                                "einsum(\"...ij->...ji\", $0)", "-0.5 * $0"}),
                 dominant));
}

bool Suits(Extent order) { return order != 0 && Most(order) <= kMaxOrder; }

Shape BatchOf(const Type& type) {
  return {type.shape.begin(), type.shape.end() - 2};
}

std::string Solve(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const bool from_right = type.rank() == 1 || w.random.Chance(0.3);
  const Extent order = type.shape[type.rank() - (from_right ? 1 : 2)];
  if (!Suits(order)) return "";
  const Shape batch =
      type.rank() > 2 && w.random.Chance(0.7) ? BatchOf(type) : Shape{};
  const std::string a = Regular(w, type, batch, order);
  const std::string b = w.Value(type);
  if (from_right && type.rank() > 1) return Substitute("$1 @ inv($0)", a, b);
  return Substitute(w.random.Pick({"solve($0, $1)", "inv($0) @ $1",
                                   "solve($0, solve($0, $1))",
                                   "lu_solve(lu_factor($0), $1, 1)"}),
                    a, b);
}

std::string Square(Writer& w, const Type& type) {
  if (type.rank() < 2) return "";
  const Extent order = type.shape.back();
  if (!Suits(order) || type.shape[type.rank() - 2] != order) return "";
  if (w.random.Chance(0.4))
    return Substitute("cholesky($0)", Definite(w, type, BatchOf(type), order));
  return Substitute("inv($0)", Regular(w, type, BatchOf(type), order));
}

std::string Determinant(Writer& w, const Type& type) {
  if (type.rank() > 2 || type.elements() > 64) return "";
  Extent order = w.random.Between(1, 6);
  for (const ir::Symbol& symbol : w.shapes.symbols()) {
    if (symbol.typical <= 9) order = Extent(symbol);
  }
  const std::string a = Regular(w, type, type.shape, order);
  return Substitute(
      w.random.Pick({"det($0)", "slogdet($0)[0]", "slogdet($0)[1]"}), a);
}

}  // namespace

std::vector<Form> MatrixForms() {
  using enum ir::FunctionInfo::Domain;
  return {{Solve, 8, kFloats}, {Square, 8, kFloats}, {Determinant, 2, kFloats}};
}

}  // namespace yolk::differential
