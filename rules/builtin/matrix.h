// Square matrices by what can be done with them, so that an identity is written
// once for solves, inverses and determinants. Internal.

#ifndef YOLK_RULES_BUILTIN_MATRIX_H_
#define YOLK_RULES_BUILTIN_MATRIX_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/strings/string_view.h"
#include "ir/op.h"
#include "rules/builtin/einsum.h"
#include "rules/term.h"

namespace yolk::rules {

struct Matrix {
  using Part = ir::Determinant::Part;

  // As ir::Solve.
  std::function<Term(const Term& b, bool transposed, int64_t axis)> solve;
  std::function<Term()> inverse;
  std::function<Term(Part)> determinant;
};

// One for which each of those refuses.
Matrix NoMatrix(absl::string_view reason);

// What `operand` stands for, if it is `given` in that way.
Matrix AsGiven(const Term& operand, ir::Given given);

// `a` as a diagonal or a triangle if it is one, and otherwise by its factors.
Matrix MatrixOf(const Term& a);

// The same, given that it is its own transpose.
Matrix Symmetric(Matrix m);

Matrix DiagonalMatrix(const Term& diagonal);
Matrix Transposed(const Matrix& m, int rank);
// M⁻¹, given M itself.
Matrix InverseOf(const Term& m);
// Both have `rank`.
Matrix ProductOf(const Matrix& left, const Matrix& right, int rank);
// Of two matrices with no batch.
Matrix KroneckerProduct(const Term& a, const Term& b);

// The factors U and V of a product of matrices. Labels below `row` are the
// batch, and both have them first.
struct Factors {
  // Nullopt unless `labels` are of such a product.
  static std::optional<Factors> Of(const Term& x, const Term& y,
                                   const ir::Contract& labels);

  int64_t column() const { return row + 1; }
  int64_t inner() const { return row + 2; }
  // Vᵀ Uᵀ.
  Factors Transposed() const;
  // The extent of the rows, and of the inner axis.
  ir::Extent order() const;
  ir::Extent width() const;
  // Whether the inner axis is the shorter, at typical sizes.
  bool IsOfLowRank() const;
  // V times `like_u`, which has the labels of U.
  Term Reversed(const Term& like_u) const;

  Labeled u;
  Labeled v;
  int64_t row;
};

// A + U V, or A - U V if `minus`.
struct LowRankUpdate {
  // Through Woodbury's identity, and the determinant lemma.
  Matrix AsMatrix() const;
  // (A + U V)⁻¹ U as A⁻¹ U (I + V A⁻¹ U)⁻¹, in the layout of U.
  Term PushThrough() const;
  LowRankUpdate Transposed() const;

  Matrix a;
  Factors factors;
  bool minus;
};

// Identity matrices of the type of `like`, times the scalar `scale` if given.
Term IdentityLike(const Term& like, std::optional<Term> scale = std::nullopt);

// The permutation that swaps the last two of `rank` axes.
ir::Dims MatrixTranspose(int rank);

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_MATRIX_H_
