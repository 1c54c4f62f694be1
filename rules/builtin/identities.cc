// Matrices that need not be formed or factored as they stand. Each identity
// gives a rule for solves, one for inverses and one for determinants.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/matrix.h"
#include "rules/structure.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Function;
using ir::Given;
using ir::Shape;
using Labels = ir::Contract;

constexpr absl::string_view kNoMatrixProduct = "it is no product of matrices";

// Structure.

constexpr absl::string_view kNotSymmetric = "it is not known to be symmetric";

Matrix AsDiagonal(const Term& a) {
  if (Has(a.facts(), kDiagonal)) return MatrixOf(a);
  return NoMatrix("it is not known to be diagonal");
}

Matrix AsTriangular(const Term& a) {
  if (Has(a.facts(), kLowerTriangular) != Has(a.facts(), kUpperTriangular))
    return MatrixOf(a);
  return NoMatrix("it is not known to be triangular");
}

Matrix AsSymmetric(const Term& a) {
  if (a.facts().structure != kSymmetric) return NoMatrix(kNotSymmetric);
  return Symmetric(AsGiven(Apply(ir::Factorize{true}, {a}), Given::kFactors));
}

// A factor that the program asks for exists, or else the call fails anyway.
Matrix FromKnownFactor(const Term& a) {
  if (!Has(a.facts(), kSymmetric)) return NoMatrix(kNotSymmetric);
  const std::optional<ClassId> known =
      Lookup(a.graph(), ir::Cholesky{}, {a.id()});
  if (!known) return NoMatrix("the program has no Cholesky factor of it");
  const Matrix factor = AsGiven(Term(a.graph(), *known), Given::kLower);
  return Symmetric(ProductOf(factor, Transposed(factor, a.rank()), a.rank()));
}

// (triangle a upper 0)
Matrix InPlace(const Term& a, int64_t upper) {
  return AsGiven(a, upper != 0 ? Given::kUpper : Given::kLower);
}

// How a matrix was made.

// (transpose a permutation)
Matrix OfTranspose(const Term& a, const Dims& permutation) {
  if (permutation != MatrixTranspose(a.rank()))
    return NoMatrix("it moves the batch");
  // A computed inverse is not quite symmetric, and its transpose may be worse.
  if (Has(a.facts(), kSymmetric)) return MatrixOf(a);
  return Transposed(MatrixOf(a), a.rank());
}

// (contract x y labels)
Matrix OfProduct(const Term& x, const Term& y, const Labels& labels) {
  const std::optional<Factors> f = Factors::Of(x, y, labels);
  if (!f) return NoMatrix(kNoMatrixProduct);
  if (f->width() != f->order()) return NoMatrix("the factors are not square");
  const auto oriented = [&](const Labeled& m, int64_t columns) {
    const Matrix stored = MatrixOf(m.term);
    return m.labels.back() == columns ? stored
                                      : Transposed(stored, labels.rank);
  };
  return ProductOf(oriented(f->u, f->inner()), oriented(f->v, f->column()),
                   labels.rank);
}

// (f a (broadcast s shape kept))
Matrix OfScaled(Operator f, const Term& a, const Term& s, const Shape& shape,
                const Dims& kept) {
  const int rank = a.rank();
  const bool divides = f == Operator{Function::kDivide};
  const bool by_column = ir::Contains(kept, rank - 1);
  if ((!divides && f.function != Function::kMultiply) ||
      (by_column && ir::Contains(kept, rank - 2))) {
    return NoMatrix("it scales neither rows nor columns");
  }
  if (Has(a.facts(), kDiagonal)) return NoMatrix("it is diagonal as it stands");
  Dims along = kept;
  if (by_column) --along.back();
  const Term diagonal =
      Broadcast(s, Shape(shape.begin(), shape.end() - 1), along);
  const Matrix scale =
      DiagonalMatrix(divides ? Fill(diagonal, 1) / diagonal : diagonal);
  return by_column ? ProductOf(MatrixOf(a), scale, rank)
                   : ProductOf(scale, MatrixOf(a), rank);
}

// (reshape (* (broadcast a shape [0 2]) (broadcast b shape [1 3])) square)
Matrix OfKronecker(const Term& a, const Shape& shape, const Term& b,
                   const Shape& square) {
  if (shape.size() != 4 || square.size() != 2 || square[0] == 0 ||
      shape[0] != shape[2] || shape[1] != shape[3]) {
    return NoMatrix("it is no Kronecker product of squares");
  }
  return KroneckerProduct(a, b);
}

// `f` of a product and `a`, if it adds or subtracts.
std::optional<LowRankUpdate> UpdateOf(Operator f,
                                      std::optional<Factors> factors,
                                      const Term& a) {
  const bool subtracts = f.function == Function::kSubtract;
  if (!factors || (!subtracts && f.function != Function::kAdd))
    return std::nullopt;
  return LowRankUpdate{MatrixOf(subtracts && !f.swapped ? -a : a),
                       *std::move(factors), subtracts && f.swapped};
}

constexpr absl::string_view kNoUpdate = "it adds no product of matrices";

// (f (contract x y labels) a)
Matrix OfUpdate(Operator f, const Term& x, const Term& y, const Labels& labels,
                const Term& a) {
  const std::optional<Factors> factors = Factors::Of(x, y, labels);
  if (factors && !factors->IsOfLowRank())
    return NoMatrix("the product is not of low rank");
  const std::optional<LowRankUpdate> update = UpdateOf(f, factors, a);
  return update ? update->AsMatrix() : NoMatrix(kNoUpdate);
}

// (f (* (broadcast u shape [0]) (broadcast v shape [1])) a)
Matrix OfRankOneUpdate(Operator f, const Term& u, const Shape& shape,
                       const Term& v, const Term& a) {
  if (shape.size() != 2) return NoMatrix(kNoUpdate);
  const Shape column = {shape[0], 1};
  return OfUpdate(f, Reshape(u, column), Reshape(v, column),
                  Labels{{0, 2}, {1, 2}, 2}, a);
}

// The factors of the matrix that is solved with, if the sides `x` are the first
// of those in the layout of a solve along `axis`.
std::optional<Factors> LedBy(const Term& x, const Term& y, const Labels& labels,
                             bool transposed, int64_t axis) {
  std::optional<Factors> f = Factors::Of(x, y, labels);
  if (!f || labels.lhs[axis] != (transposed ? f->column() : f->row) ||
      !f->IsOfLowRank()) {
    return std::nullopt;
  }
  return f;
}

constexpr absl::string_view kNotLed =
    "it solves for no narrow factor of the matrix";

// (solve (factorize (f (contract x y labels) a) 0) x 0 transposed axis)
Term PushThrough(Operator f, const Term& x, const Term& y, const Labels& labels,
                 const Term& a, int64_t transposed, int64_t axis) {
  const std::optional<LowRankUpdate> update =
      UpdateOf(f, LedBy(x, y, labels, transposed != 0, axis), a);
  if (!update) return Term::Refusal(kNotLed);
  return (transposed != 0 ? update->Transposed() : *update).PushThrough();
}

// The same where `a` is (diag (broadcast shift shape [])), which commutes with
// everything: (U V + s I)⁻¹ U = U (V U + s I)⁻¹.
Term PushThroughShift(const Term& x, const Term& y, const Labels& labels,
                      const Term& shift, const Shape& /*shape*/,
                      int64_t transposed, int64_t axis) {
  std::optional<Factors> f = LedBy(x, y, labels, transposed != 0, axis);
  if (!f) return Term::Refusal(kNotLed);
  if (transposed != 0) f = f->Transposed();
  const Term small = f->Reversed(x);
  return MatrixOf(small + IdentityLike(small, shift))
      .solve(x, true, ir::IndexOf(f->u.labels, f->inner()));
}

// The names of an identity's rules.
struct Names {
  std::string solve;
  std::string inverse;
  std::string determinant;
};

Names Of(absl::string_view noun) {
  return {absl::StrCat("solve-", noun), absl::StrCat("invert-", noun),
          absl::StrCat("det-of-", noun)};
}

// `identity` is a function of the variables of `pattern`.
template <typename... Variables>
void AddIdentity(std::vector<Rule>& rules, Names names,
                 absl::string_view pattern, absl::string_view outcome,
                 Matrix (*identity)(Variables...)) {
  const auto add = [&](std::string name, absl::string_view head,
                       absl::string_view tail, Callable rewrite) {
    rules.push_back({.name = std::move(name),
                     .numeric_class = NumericClass::kRegrouping,
                     .pattern = absl::StrCat("(", head, " (factorize ", pattern,
                                             " 0) ", tail, ")"),
                     .outcome = std::string(outcome),
                     .rewrite = std::move(rewrite)});
  };
  add(std::move(names.solve), "solve", "?sides 0 ?transposed ?axis",
      [=](Variables... x, const Term& sides, int64_t transposed, int64_t axis) {
        return identity(x...).solve(sides, transposed != 0, axis);
      });
  add(std::move(names.inverse), "inv", "0",
      [=](Variables... x) { return identity(x...).inverse(); });
  add(std::move(names.determinant), "det", "0 ?part",
      [=](Variables... x, int64_t part) {
        return identity(x...).determinant(static_cast<Matrix::Part>(part));
      });
}

}  // namespace

std::vector<Rule> MatrixIdentityRules() {
  std::vector<Rule> rules;
  AddIdentity(rules, Of("diagonal"), "?a",
              "the same of each element, if ?a is diagonal", AsDiagonal);
  AddIdentity(rules, Of("triangular"), "?a",
              "the same with no factorization, if ?a is triangular",
              AsTriangular);
  AddIdentity(rules, Of("triangle-in-place"), "(triangle ?a ?upper 0)",
              "the same of that triangle of ?a, where it lies", InPlace);
  AddIdentity(rules,
              {"solve-by-cholesky", "invert-by-cholesky", "det-by-cholesky"},
              "?a",
              "the same by Cholesky's method, if ?a is symmetric; by LU at run "
              "time if it is not definite",
              AsSymmetric);
  AddIdentity(
      rules,
      {"solve-by-known-factor", "invert-by-known-factor",
       "det-by-known-factor"},
      "?a",
      "the same from (cholesky ?a), if the program has it and ?a is symmetric",
      FromKnownFactor);
  AddIdentity(rules, Of("transpose"), "(transpose ?a ?p)",
              "the same from the factors of ?a", OfTranspose);
  AddIdentity(rules, Of("product"), "(contract ?x ?y ?labels)",
              "the same of ?x and of ?y, if they are square", OfProduct);
  AddIdentity(
      rules, Of("scaled"), "(?f ?a (broadcast ?s ?shape ?kept))",
      "the same from the factors of ?a, if ?s scales its rows or columns",
      OfScaled);
  AddIdentity(rules, Of("inverse"), "(inv (factorize ?a 0) 0)",
              "the same from ?a itself", InverseOf);
  AddIdentity(rules, Of("kronecker"),
              "(reshape (* (broadcast ?a ?shape [0 2]) (broadcast ?b ?shape [1 "
              "3])) ?square)",
              "the same of ?a and of ?b", OfKronecker);
  AddIdentity(rules, {"woodbury", "woodbury-inverse", "determinant-lemma"},
              "(?f (contract ?u ?v ?labels) ?a)",
              "the same of ?a, corrected through the small I + ?v inv(?a) ?u",
              OfUpdate);
  AddIdentity(rules,
              {"sherman-morrison", "sherman-morrison-inverse",
               "determinant-lemma-of-rank-one"},
              "(?f (* (broadcast ?u ?shape [0]) (broadcast ?v ?shape [1])) ?a)",
              "the same of ?a, corrected through the number 1 + ?v inv(?a) ?u",
              OfRankOneUpdate);
  rules.push_back(
      {.name = "push-through",
       .numeric_class = NumericClass::kRegrouping,
       .pattern = "(solve (factorize (+ (contract ?u ?v ?labels) (diag "
                  "(broadcast ?s ?shape []))) 0) ?u 0 ?transposed ?axis)",
       .outcome = "?u inv(?v ?u + ?s I), if that is the smaller side",
       .rewrite = PushThroughShift});
  rules.push_back(
      {.name = "push-through-matrix",
       .numeric_class = NumericClass::kRegrouping,
       .pattern = "(solve (factorize (?f (contract ?u ?v ?labels) ?a) 0) ?u 0 "
                  "?transposed ?axis)",
       .outcome =
           "inv(?a) ?u inv(I + ?v inv(?a) ?u), if that is the smaller side",
       .rewrite = PushThrough});
  return rules;
}

}  // namespace yolk::rules
