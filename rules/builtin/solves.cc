// A solve is a product with an inverse, and moves through other products as one
// does. No rule turns a solve into an inverse, which would be less accurate.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"
#include "rules/builtin/matrix.h"
#include "rules/structure.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Function;
using ir::Given;
using ir::Iota;
using ir::Shape;
using Labels = ir::Contract;

// The inverse of a matrix, or its transpose.
struct Solver {
  Solver(const Term& matrix, int64_t given, bool transposed)
      : matrix(matrix),
        given(static_cast<Given>(given)),
        transposed(transposed) {}

  // The same, but not transposed if that makes no difference.
  Solver Plainest() const {
    const bool symmetric =
        given == Given::kFactors &&
        (StructureOfFactored(matrix.graph(), matrix.id()) & kSymmetric) != 0;
    return {matrix, static_cast<int64_t>(given), transposed && !symmetric};
  }

  // The labels of the batch, given those of some right-hand sides.
  Dims BatchOf(const Dims& labels) const {
    return ir::Gather(labels, Iota(matrix.rank() - 2));
  }

  Term operator()(const Term& b, int64_t axis) const {
    return Apply(ir::Solve{given, transposed, axis}, {matrix, b});
  }

  // Along `label` of `b`, after putting the labels `batch` first.
  Labeled Along(const Einsum& einsum, const Dims& batch, const Labeled& b,
                int64_t label) const {
    const Dims order = ir::Union(batch, b.labels);
    return {(*this)(einsum.Arrange(b, order), ir::IndexOf(order, label)),
            order};
  }

  Term matrix;
  Given given;
  bool transposed;
};

constexpr absl::string_view kSumsBatch = "it sums over the batch";

bool AnyIsSummed(const Dims& labels, const Labels& product) {
  return std::ranges::any_of(labels,
                             [&](int64_t x) { return x >= product.rank; });
}

// (contract (inv m given) b labels)
Term InverseAsSolve(const Term& m, int64_t given, const Term& b,
                    const Labels& labels) {
  const int64_t row = labels.lhs.end()[-2];
  const int64_t column = labels.lhs.back();
  const auto [kept, summed] = std::minmax(row, column);
  const Solver solver = Solver(m, given, summed == row).Plainest();
  const Dims batch = solver.BatchOf(labels.lhs);
  if (AnyIsSummed(batch, labels)) return Term::Refusal(kSumsBatch);
  if (ir::Contains(labels.rhs, kept))
    return Term::Refusal("it uses the rows and the columns at once");
  Shape square = m.shape();
  square.end()[-2] = square.back();
  const Einsum einsum(labels.Extents(square, b.shape()));
  Labeled sides{b, labels.rhs};
  std::ranges::replace(sides.labels, summed, kept);
  return einsum.Arrange(solver.Along(einsum, batch, sides, kept),
                        Iota(labels.rank));
}

// (contract (solve m b given transposed axis) c labels)
Term ProductIntoSolve(const Term& m, const Term& b, int64_t given,
                      int64_t transposed, int64_t axis, const Term& c,
                      const Labels& labels) {
  const Solver solver(m, given, transposed != 0);
  const Dims batch = solver.BatchOf(labels.lhs);
  if (AnyIsSummed(batch, labels)) return Term::Refusal(kSumsBatch);
  if (ir::Contains(labels.rhs, labels.lhs[axis]))
    return Term::Refusal("the other factor has the axis of the solve");
  const Einsum einsum(labels.Extents(b.shape(), c.shape()));
  const Dims result = Iota(labels.rank);
  const Labeled sides =
      einsum.Intermediate({b, labels.lhs}, {c, labels.rhs}, result);
  return einsum.Arrange(solver.Along(einsum, batch, sides, labels.lhs[axis]),
                        result);
}

// (contract (solve m b given transposed axis) c labels)
Term SolveOtherSide(const Term& m, const Term& b, int64_t given,
                    int64_t transposed, int64_t axis, const Term& c,
                    const Labels& labels) {
  if (labels.lhs[axis] < labels.rank)
    return Term::Refusal("the axis of the solve is not summed");
  const Solver solver = Solver(m, given, transposed == 0).Plainest();
  const Einsum einsum(labels.Extents(b.shape(), c.shape()));
  return einsum.Product({b, labels.lhs},
                        solver.Along(einsum, solver.BatchOf(labels.lhs),
                                     {c, labels.rhs}, labels.lhs[axis]),
                        Iota(labels.rank));
}

// (solve m (contract x y labels) given transposed axis)
Term ProductOutOfSolve(const Term& m, const Term& x, const Term& y,
                       const Labels& labels, int64_t given, int64_t transposed,
                       int64_t axis) {
  if (ir::Contains(labels.rhs, axis))
    return Term::Refusal("the other factor has the axis of the solve");
  const Einsum einsum(labels.Extents(x.shape(), y.shape()));
  const Labeled solved =
      Solver(m, given, transposed != 0)
          .Along(einsum, Iota(m.rank() - 2), {x, labels.lhs}, axis);
  return einsum.Product(solved, {y, labels.rhs}, Iota(labels.rank));
}

// (solve m (transpose b p) given transposed axis)
Term SolveBeforeTranspose(const Term& m, const Term& b, const Dims& p,
                          int64_t given, int64_t transposed, int64_t axis) {
  const Solver solver(m, given, transposed != 0);
  if (solver.BatchOf(p) != Iota(m.rank() - 2))
    return Term::Refusal("it moves the batch");
  return Transpose(solver(b, p[axis]), p);
}

// (solve (transpose t p) b given transposed axis)
Term SolveWithTriangleAsItLies(const Term& t, const Dims& p, const Term& b,
                               int64_t given, int64_t transposed,
                               int64_t axis) {
  const Given triangle = static_cast<Given>(given);
  if (triangle == Given::kFactors || p != MatrixTranspose(t.rank()))
    return Term::Refusal("it is no transposed triangle");
  return AsGiven(t, triangle == Given::kLower ? Given::kUpper : Given::kLower)
      .solve(b, transposed == 0, axis);
}

// (solve (triangle t upper 0) b given transposed axis)
Term SolveWithoutMask(const Term& t, int64_t upper, const Term& b,
                      int64_t given, int64_t transposed, int64_t axis) {
  if (static_cast<Given>(given) != (upper != 0 ? Given::kUpper : Given::kLower))
    return Term::Refusal("it reads more than that triangle");
  return Solver(t, given, transposed != 0)(b, axis);
}

// (f (solve m x given transposed axis) (solve m y given transposed axis))
Term FactorSolve(Operator f, const Term& m, const Term& x, int64_t given,
                 int64_t transposed, int64_t axis, const Term& y) {
  if (f.function != Function::kAdd && f.function != Function::kSubtract)
    return Term::Refusal("it neither adds nor subtracts");
  return Solver(m, given, transposed != 0)(Map(f, {x, y}), axis);
}

// (solve m (f b (broadcast s shape kept)) given transposed axis)
Term ScaleOutOfSolve(const Term& m, Operator f, const Term& b, const Term& s,
                     const Shape& shape, const Dims& kept, int64_t given,
                     int64_t transposed, int64_t axis) {
  if ((f.function != Function::kMultiply && f != Operator{Function::kDivide}) ||
      ir::Contains(kept, axis)) {
    return Term::Refusal("it does not scale whole right-hand sides");
  }
  return Map(f, {Solver(m, given, transposed != 0)(b, axis),
                 Broadcast(s, shape, kept)});
}

// (solve m (diag ones) given transposed axis)
Term SolveAsInverse(const Term& m, const Term& ones, int64_t given,
                    int64_t transposed, int64_t axis) {
  if (m.rank() != 2 || ones.rank() != 1 || ones.uniform() != 1)
    return Term::Refusal("it solves for no one identity");
  const Term inverse = AsGiven(m, static_cast<Given>(given)).inverse();
  return transposed == axis ? inverse : Transpose(inverse, {1, 0});
}

// Whether `window` takes all of `axis`, in order.
bool Spans(const ir::Slice& window, const Shape& shape, int64_t axis) {
  return window.shape[axis] == shape[axis] && window.step[axis] > 0;
}

// (slice (solve m b given transposed axis) window)
Term SliceBeforeSolve(const Term& m, const Term& b, int64_t given,
                      int64_t transposed, int64_t axis,
                      const ir::Slice& window) {
  for (const int64_t whole : ir::Concat(Iota(m.rank() - 2), {axis})) {
    if (!Spans(window, b.shape(), whole))
      return Term::Refusal("it cuts the solutions or the batch");
  }
  return Solver(m, given, transposed != 0)(Apply(window, {b}), axis);
}

// (slice (inv m given) window)
Term SliceOfInverse(const Term& m, int64_t given, const ir::Slice& window) {
  if (m.rank() != 2) return Term::Refusal("it has a batch");
  const Dims lengths = ir::TypicalLengths(window.shape);
  const bool few_rows = lengths[0] < lengths[1];
  const Extent order = m.shape()[1];
  if (2 * lengths[few_rows ? 0 : 1] > ir::TypicalLength(order))
    return Term::Refusal("it takes most of the inverse");
  const int64_t axis = few_rows ? 1 : 0;
  ir::Slice vectors = window;
  ir::Slice rest{{0, 0}, {1, 1}, window.shape};
  std::swap(vectors.start[axis], rest.start[axis]);
  std::swap(vectors.step[axis], rest.step[axis]);
  vectors.shape[axis] = order;
  const Term identity =
      IdentityLike(Apply(ir::Invert{static_cast<Given>(given)}, {m}));
  return Apply(rest,
               {Solver(m, given, few_rows)(Apply(vectors, {identity}), axis)});
}

// The part of `x` in which `label` goes from `begin` to before `end`.
Labeled Cut(const Labeled& x, int64_t label, int64_t begin, int64_t end) {
  const int rank = x.term.rank();
  ir::Slice window{Shape(rank, 0), Dims(rank, 1), x.term.shape()};
  const int axis = ir::IndexOf(x.labels, label);
  window.start[axis] = begin;
  window.shape[axis] = end - begin;
  return {Apply(window, {x.term}), x.labels};
}

// (contract t b labels). Bands of the triangle are ordinary products, which
// leave out most of its zeros.
Term TriangularProduct(const Term& t, const Term& b, const Labels& labels) {
  // A narrower band would not repay packing the other factor again.
  constexpr int64_t kLeastBand = 128;
  constexpr int64_t kMostBands = 6;
  constexpr int64_t kAlignment = 16;
  const bool lower = Has(t.facts(), kLowerTriangular);
  if (lower == Has(t.facts(), kUpperTriangular))
    return Term::Refusal("it is not known to be triangular");
  const int64_t row = labels.lhs.end()[-2];
  const auto [kept, summed] = std::minmax({row, labels.lhs.back()});
  if (!t.shape().back().is_constant()) return Term::Refusal(kDependsOnSizes);
  const int64_t order = t.shape().back().constant();
  if (kept >= labels.rank || summed < labels.rank ||
      ir::Contains(labels.rhs, kept) ||
      ir::Difference(labels.rhs, labels.lhs).empty() || order < 2) {
    return Term::Refusal("it is no product of two matrices");
  }
  const int64_t bands = std::clamp<int64_t>(order / kLeastBand, 2, kMostBands);
  const int64_t unit = order >= kLeastBand ? kAlignment : 1;
  const auto edge = [&](int64_t band) {
    return band == bands ? order : order * band / bands / unit * unit;
  };
  const auto product = [&](int64_t band) {
    const bool from_start = lower == (kept == row);
    const int64_t begin = from_start ? 0 : edge(band);
    const int64_t end = from_start ? edge(band + 1) : order;
    const Labeled whole{t, labels.lhs};
    const Labeled part =
        Cut(Cut(whole, kept, edge(band), edge(band + 1)), summed, begin, end);
    return Contract(part.term, Cut({b, labels.rhs}, summed, begin, end).term,
                    labels);
  };
  Term joined = product(0);
  for (int64_t band = 1; band < bands; ++band)
    joined = Apply(ir::Join{kept}, {joined, product(band)});
  return joined;
}

}  // namespace

std::vector<Rule> SolveRules() {
  using enum NumericClass;
  constexpr char kProductOfSolve[] =
      "(contract (solve ?m ?b ?given ?transposed ?axis) ?c ?labels)";
  return {
      {.name = "inverse-as-solve",
       .numeric_class = kRegrouping,
       .pattern = "(contract (inv ?m ?given) ?b ?labels)",
       .outcome = "a solve with ?m for ?b, from either side",
       .rewrite = InverseAsSolve},
      {.name = "product-into-solve",
       .numeric_class = kRegrouping,
       .pattern = kProductOfSolve,
       .outcome = "a solve for the product of ?b and ?c",
       .rewrite = ProductIntoSolve},
      {.name = "solve-other-side",
       .numeric_class = kRegrouping,
       .pattern = kProductOfSolve,
       .outcome = "the product of ?b and a transposed solve for ?c",
       .rewrite = SolveOtherSide},
      {.name = "product-out-of-solve",
       .numeric_class = kRegrouping,
       .pattern =
           "(solve ?m (contract ?x ?y ?labels) ?given ?transposed ?axis)",
       .outcome = "the product of a solve for ?x, and ?y",
       .rewrite = ProductOutOfSolve},
      {.name = "factor-solve",
       .numeric_class = kRegrouping,
       .pattern = "(?f (solve ?m ?x ?given ?transposed ?axis) (solve ?m ?y "
                  "?given ?transposed ?axis))",
       .outcome = "one solve for (?f ?x ?y), if ?f is + or -",
       .ordered = true,
       .rewrite = FactorSolve},
      {.name = "scale-out-of-solve",
       .numeric_class = kRegrouping,
       .pattern = "(solve ?m (?f ?b (broadcast ?s ?shape ?kept)) ?given "
                  "?transposed ?axis)",
       .outcome = "a solve for ?b, scaled by ?s",
       .rewrite = ScaleOutOfSolve},
      {.name = "solve-for-identity",
       .numeric_class = kRegrouping,
       .pattern = "(solve ?m (diag ?ones) ?given ?transposed ?axis)",
       .outcome = "the inverse of ?m, if ?ones are ones",
       .rewrite = SolveAsInverse},
      {.name = "slice-of-inverse",
       .numeric_class = kRegrouping,
       .pattern = "(slice (inv ?m ?given) ?window)",
       .outcome = "a solve for a few rows or columns of the identity",
       .rewrite = SliceOfInverse},
      {.name = "slice-before-solve",
       .numeric_class = kExact,
       .pattern = "(slice (solve ?m ?b ?given ?transposed ?axis) ?window)",
       .outcome = "a solve for a slice of ?b",
       .rewrite = SliceBeforeSolve},
      {.name = "solve-before-transpose",
       .numeric_class = kExact,
       .pattern = "(solve ?m (transpose ?b ?p) ?given ?transposed ?axis)",
       .outcome = "a transpose of a solve along another axis of ?b",
       .rewrite = SolveBeforeTranspose},
      {.name = "solve-with-transposed-triangle",
       .numeric_class = kExact,
       .pattern = "(solve (transpose ?t ?p) ?b ?given ?transposed ?axis)",
       .outcome = "a transposed solve with the other triangle of ?t",
       .normalizes = true,
       .rewrite = SolveWithTriangleAsItLies},
      {.name = "solve-without-mask",
       .numeric_class = kExact,
       .pattern = "(solve (triangle ?t ?upper 0) ?b ?given ?transposed ?axis)",
       .outcome = "a solve with that triangle of ?t",
       .normalizes = true,
       .rewrite = SolveWithoutMask},
      {.name = "triangular-product",
       .numeric_class = kRegrouping,
       .pattern = "(contract ?t ?b ?labels)",
       .outcome = "products with bands of ?t, if it is triangular",
       .rewrite = TriangularProduct},
  };
}

}  // namespace yolk::rules
