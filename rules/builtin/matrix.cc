#include "rules/builtin/matrix.h"

#include <algorithm>
#include <utility>

#include "ir/axes.h"
#include "rules/structure.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Function;
using ir::Given;
using ir::Iota;
using ir::Shape;
using Part = Matrix::Part;

// `m` times the vectors along `axis` of `b`, summed over the label `summed`.
// The labels of `m` are the axes of a batch, and two more.
Term Times(const Labeled& m, int64_t summed, const Term& b, int64_t axis) {
  if (!b.ok()) return b;
  const int64_t batch = std::ssize(m.labels) - 2;
  const Dims own = ir::Difference(m.labels, Iota(batch));
  Dims of_b = Iota(b.rank());
  for (int64_t& label : of_b) label += label < batch ? 0 : 3;
  Dims result = of_b;
  of_b[axis] = summed;
  result[axis] = own[0] + own[1] - summed;
  return Contract(m.term, b, ir::Contract::Of(m.labels, of_b, result));
}

// A determinant from its sign and its logarithm, of which `part_of` gives each.
// No partial product then overflows.
std::function<Term(Part)> ByParts(std::function<Term(Part)> part_of) {
  return [part_of = std::move(part_of)](Part part) {
    if (part != Part::kValue) return part_of(part);
    return part_of(Part::kSign) *
           Map({Function::kExp}, {part_of(Part::kLogAbs)});
  };
}

// Of a product.
Term Combined(Part part, const Term& x, const Term& y) {
  return part == Part::kLogAbs ? x + y : x * y;
}

// Of a power. A constant exponent is not zero.
Term Raised(Part part, const Term& x, Extent exponent) {
  if (part == Part::kLogAbs) return x * FillCount(x, exponent);
  if (exponent.is_constant()) return exponent.constant() % 2 == 1 ? x : x * x;
  return Map({*ir::FindFunction("pow")}, {x, FillCount(x, exponent)});
}

Labeled Relabeled(Labeled x, int64_t from, int64_t to) {
  std::ranges::replace(x.labels, from, to);
  return x;
}

Extent ExtentOf(const Labeled& x, int64_t label) {
  return x.term.shape()[ir::IndexOf(x.labels, label)];
}

// A⁻¹ U, and the small matrix I + V A⁻¹ U.
std::pair<Term, Matrix> Capacitance(const LowRankUpdate& update) {
  const auto& [u, v, row] = update.factors;
  const Term solved = update.a.solve(u.term, false, ir::IndexOf(u.labels, row));
  const Term product = update.factors.Reversed(solved);
  const Term identity = IdentityLike(product);
  return {solved,
          MatrixOf(update.minus ? identity - product : product + identity)};
}

Term SolveByWoodbury(const LowRankUpdate& update, const Term& b,
                     bool transposed, int64_t axis) {
  const Factors& f = update.factors;
  const auto is_b = [&](const Labeled& factor) {
    return b.ok() && b.graph().Find(b.id()) == b.graph().Find(factor.term.id());
  };
  if (is_b(f.u) || is_b(f.v))
    return Term::Refusal("it would cancel, and pushing through does not");
  const auto [solved, small] = Capacitance(update);
  const Labeled left{solved, f.u.labels};
  const Term first = update.a.solve(b, transposed, axis);
  Term correction = transposed ? Times(left, f.row, b, axis)
                               : Times(f.v, f.column(), first, axis);
  correction = small.solve(correction, transposed, axis);
  correction =
      transposed
          ? update.a.solve(Times(f.v, f.inner(), correction, axis), true, axis)
          : Times(left, f.inner(), correction, axis);
  return update.minus ? first + correction : first - correction;
}

}  // namespace

Matrix NoMatrix(absl::string_view reason) {
  const auto refuse = [reason](const auto&...) {
    return Term::Refusal(reason);
  };
  return {refuse, refuse, refuse};
}

Matrix AsGiven(const Term& operand, Given given) {
  return {[=](const Term& b, bool transposed, int64_t axis) {
            return Apply(ir::Solve{given, transposed, axis}, {operand, b});
          },
          [=] { return Apply(ir::Invert{given}, {operand}); },
          [=](Part part) {
            return Apply(ir::Determinant{given, part}, {operand});
          }};
}

Matrix MatrixOf(const Term& a) {
  if (!a.ok()) return AsGiven(a, Given::kFactors);
  const Facts& facts = a.facts();
  if (Has(facts, kDiagonal)) {
    return DiagonalMatrix(Apply(ir::Diagonal{a.rank() - 2, a.rank() - 1}, {a}));
  }
  if (Has(facts, kLowerTriangular)) return AsGiven(a, Given::kLower);
  if (Has(facts, kUpperTriangular)) return AsGiven(a, Given::kUpper);
  // Identities look only into this kind of factorization.
  const Matrix m = AsGiven(Apply(ir::Factorize{false}, {a}), Given::kFactors);
  return Has(facts, kSymmetric) ? Symmetric(m) : m;
}

Matrix Symmetric(Matrix m) {
  m.solve = [solve = m.solve](const Term& b, bool, int64_t axis) {
    return solve(b, false, axis);
  };
  return m;
}

Matrix DiagonalMatrix(const Term& diagonal) {
  return {[=](const Term& b, bool /*transposed*/, int64_t axis) {
            if (!b.ok() || !diagonal.ok()) return b / diagonal;
            const Dims kept = ir::Concat(Iota(diagonal.rank() - 1), {axis});
            return b / Broadcast(diagonal, b.shape(), kept);
          },
          [=] { return Apply(ir::Diag{}, {Fill(diagonal, 1) / diagonal}); },
          [=](Part part) {
            if (part == Part::kLogAbs && diagonal.ok()) {
              const Term sizes = Map({Function::kAbs}, {diagonal});
              return Sum(Map({Function::kLog}, {sizes}), {diagonal.rank() - 1});
            }
            return AsGiven(Apply(ir::Diag{}, {diagonal}), Given::kLower)
                .determinant(part);
          }};
}

Matrix Transposed(const Matrix& m, int rank) {
  return {[=](const Term& b, bool transposed, int64_t axis) {
            return m.solve(b, !transposed, axis);
          },
          [=] { return Transpose(m.inverse(), MatrixTranspose(rank)); },
          m.determinant};
}

Matrix InverseOf(const Term& m) {
  // Solving for zeros gives zeros, and fails if `m` has no inverse.
  const auto if_regular = [=](const Term& x) {
    if (!x.ok()) return x;
    const int batch = m.rank() - 2;
    const Term zeros = Fill(Apply(ir::Diagonal{batch, batch + 1}, {m}), 0);
    const Term zero = Sum(MatrixOf(m).solve(zeros, false, batch), {batch});
    return x - Broadcast(zero, x.shape(), Iota(batch));
  };
  return {[=](const Term& b, bool transposed, int64_t axis) {
            return if_regular(
                Times({m, Iota(m.rank())}, m.rank() - 1 - transposed, b, axis));
          },
          [=] { return if_regular(m); }, ByParts([=](Part part) {
            const Term of_m = MatrixOf(m).determinant(part);
            return if_regular(part == Part::kLogAbs ? -of_m : of_m);
          })};
}

Matrix ProductOf(const Matrix& left, const Matrix& right, int rank) {
  return {[=](const Term& b, bool transposed, int64_t axis) {
            return transposed
                       ? left.solve(right.solve(b, true, axis), true, axis)
                       : right.solve(left.solve(b, false, axis), false, axis);
          },
          [=] { return right.solve(left.inverse(), false, rank - 2); },
          ByParts([=](Part part) {
            return Combined(part, left.determinant(part),
                            right.determinant(part));
          })};
}

Matrix KroneckerProduct(const Term& a, const Term& b) {
  const Extent m = a.shape()[0];
  const Extent n = b.shape()[0];
  return {[=](const Term& x, bool transposed, int64_t axis) {
            Shape split = x.shape();
            split[axis] = n;
            split.insert(split.begin() + axis, m);
            const Term half =
                MatrixOf(a).solve(Reshape(x, split), transposed, axis);
            return Reshape(MatrixOf(b).solve(half, transposed, axis + 1),
                           x.shape());
          },
          [=] {
            const Shape shape = {m, n, m, n};
            return Reshape(Broadcast(MatrixOf(a).inverse(), shape, {0, 2}) *
                               Broadcast(MatrixOf(b).inverse(), shape, {1, 3}),
                           {m * n, m * n});
          },
          ByParts([=](Part part) {
            return Combined(part,
                            Raised(part, MatrixOf(a).determinant(part), n),
                            Raised(part, MatrixOf(b).determinant(part), m));
          })};
}

std::optional<Factors> Factors::Of(const Term& x, const Term& y,
                                   const ir::Contract& labels) {
  Factors f{{x, labels.lhs}, {y, labels.rhs}, labels.rank - 2};
  if (!ir::Contains(f.u.labels, f.row)) std::swap(f.u, f.v);
  const auto is_matrix = [&](const Labeled& m, int64_t own) {
    const Dims batch = Iota(f.row);
    return m.labels == ir::Concat(batch, {own, f.inner()}) ||
           m.labels == ir::Concat(batch, {f.inner(), own});
  };
  if (!is_matrix(f.u, f.row) || !is_matrix(f.v, f.column()))
    return std::nullopt;
  return f;
}

Factors Factors::Transposed() const {
  return {Relabeled(v, column(), row), Relabeled(u, row, column()), row};
}

Extent Factors::order() const { return ExtentOf(u, row); }
Extent Factors::width() const { return ExtentOf(u, inner()); }

bool Factors::IsOfLowRank() const {
  return ir::TypicalLength(width()) < ir::TypicalLength(order());
}

Term Factors::Reversed(const Term& like_u) const {
  // The rows of U meet the columns of V, and each keeps its own inner axis.
  const int64_t other = inner() + 1;
  const Labeled right =
      Relabeled(Relabeled({like_u, u.labels}, row, column()), inner(), other);
  return Contract(v.term, like_u,
                  ir::Contract::Of(v.labels, right.labels,
                                   ir::Concat(Iota(row), {inner(), other})));
}

Matrix LowRankUpdate::AsMatrix() const {
  return {[*this](const Term& b, bool transposed, int64_t axis) {
            return SolveByWoodbury(*this, b, transposed, axis);
          },
          [*this] {
            const auto [solved, small] = Capacitance(*this);
            const Factors& f = factors;
            const int64_t inner_axis = ir::IndexOf(f.u.labels, f.inner());
            const int64_t column_axis = ir::IndexOf(f.v.labels, f.column());
            const Term correction = Contract(
                small.solve(solved, true, inner_axis),
                a.solve(f.v.term, true, column_axis),
                ir::Contract::Of(f.u.labels, f.v.labels, Iota(f.inner())));
            return minus ? a.inverse() + correction : a.inverse() - correction;
          },
          ByParts([*this](Part part) {
            return Combined(part, a.determinant(part),
                            Capacitance(*this).second.determinant(part));
          })};
}

Term LowRankUpdate::PushThrough() const {
  const auto [solved, small] = Capacitance(*this);
  return small.solve(solved, true,
                     ir::IndexOf(factors.u.labels, factors.inner()));
}

LowRankUpdate LowRankUpdate::Transposed() const {
  return {rules::Transposed(a, factors.inner()), factors.Transposed(), minus};
}

Term IdentityLike(const Term& like, std::optional<Term> scale) {
  if (!like.ok()) return like;
  const int rank = like.rank();
  if (!scale) {
    scale = internal::Source(
        like, ir::Constant{ir::Tensor::Scalar(like.type().dtype, 1)});
  }
  const Term one =
      Apply(ir::Diag{}, {Broadcast(*scale, {like.shape().back()}, {})});
  return Broadcast(one, like.shape(), {rank - 2, rank - 1});
}

Dims MatrixTranspose(int rank) {
  Dims permutation = Iota(rank);
  std::swap(permutation[rank - 2], permutation[rank - 1]);
  return permutation;
}

}  // namespace yolk::rules
