#include "optimizer/guard/matrices.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backend/runtime/pivots.h"
#include "ir/axes.h"
#include "ir/ops/matrix_routines.h"
#include "optimizer/guard/fingerprint.h"
#include "optimizer/guard/lookahead.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;

// How many times worse than the written matrix a new one may be conditioned.
constexpr double kMaxSpread = 32;
// The condition number of a small matrix whose error a result shows in full.
constexpr double kMaxCondition = 64;
// The same where solutions for several right-hand sides are combined. In the
// campaign on awkward data, those lost up to 5 times the estimate.
constexpr double kMaxCombinedCondition = 16;
// A shift of fewer than this many eps of the largest pivot is lost in rounding.
constexpr double kLeastShift = 16;
// A row of a low-rank product may be this many times the small matrix's least
// pivot, or the mean row, before its rounding swamps the others.
constexpr double kMaxDominance = 16;
// The backward error of a solve, in units of eps, grows with its order.
constexpr int64_t kBackwardError = 32;
constexpr int64_t kRowsPerBackwardError = 32;
// How far back to look for what a matrix was divided by.
constexpr size_t kMostAncestors = 32;

// The sizes of the diagonal of a triangle, or of U.
ValueId Pivots(ValueId matrix, Norms& norms) {
  ir::Shape shape = norms.type(matrix).shape;
  const int rank = shape.size();
  shape[rank - 2] = shape.back();
  const ValueId square = norms.Emit(
      ir::Slice{ir::Shape(rank, 0), ir::Dims(rank, 1), shape}, {matrix});
  return norms.Emit(ir::Elementwise{Function::kAbs},
                    {norms.Emit(ir::Diagonal{rank - 2, rank - 1}, {square})});
}

// The largest pivot over the smallest, which estimates the condition number, in
// the worst member of the batch.
Quantity SpreadOfPivots(ValueId matrix, Norms& norms) {
  const ValueId pivots = Pivots(matrix, norms);
  const ir::Dims last = {norms.type(pivots).rank() - 1};
  const ValueId spreads =
      norms.Emit(ir::Elementwise{Function::kDivide},
                 {norms.Emit(ir::Reduce{Function::kMaximum, last}, {pivots}),
                  norms.Emit(ir::Reduce{Function::kMinimum, last}, {pivots})});
  return norms.Measured(spreads, Norm::kLargest);
}

// A larger estimate, which also sees a matrix of nearly equal elements. No
// eigenvalue exceeds the largest sum of sizes along a row.
Quantity ConditionOf(ValueId factors, ErrorAnalysis& analysis) {
  Norms& norms = analysis.norms();
  const ValueId matrix = analysis.Operands(factors)[0];
  const ir::Dims last = {norms.type(matrix).rank() - 1};
  const ValueId row_sums = norms.Emit(ir::Reduce{Function::kAdd, last},
                                      {norms.Map(Function::kAbs, {matrix})});
  const Quantity pivot =
      norms.Measured(Pivots(factors, norms), Norm::kSmallest);
  return analysis.formula().Ratio(norms.Measured(row_sums, Norm::kLargest),
                                  pivot);
}

// The worst spread of the diagonals and matrices that new arithmetic has
// divided by on the way to `matrix`. Nullopt if there are none.
std::optional<Quantity> SpreadOfDivisors(ValueId matrix,
                                         ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  std::optional<Quantity> worst;
  const auto note = [&](Quantity spread) {
    worst = f.Larger(worst.value_or(spread), spread);
  };
  std::vector<ValueId> ancestors = {matrix};
  for (size_t i = 0; i < ancestors.size() && i < kMostAncestors; ++i) {
    const ValueId value = ancestors[i];
    const ir::Node& node = analysis.program().nodes[value];
    if (node.type.elements() == 0) continue;
    if (node.As<ir::Solve>() || node.As<ir::Invert>()) {
      note(SpreadOfPivots(node.operands[0], norms));
      continue;
    }
    if (node.Applies(Function::kDivide) &&
        norms.DistinctElements(node.operands[1]) > 1) {
      note(f.Ratio(norms.Measured(node.operands[1], Norm::kLargest),
                   norms.Measured(node.operands[1], Norm::kSmallest)));
    }
    if (!analysis.IsNew(value) && !OnlyPicks(analysis.program(), value))
      continue;
    for (const ValueId operand : node.operands) {
      if (std::ranges::count(ancestors, operand) == 0)
        ancestors.push_back(operand);
    }
  }
  return worst;
}

// Woodbury's identity factors I + V A⁻¹ U in the place of A + U V. That is no
// worse conditioned, but for the condition of A. So either of the two will do.
void GuardCondition(ValueId factors, ErrorAnalysis& analysis) {
  const ValueId matrix = analysis.Operands(factors)[0];
  const std::optional<Quantity> divisors = SpreadOfDivisors(matrix, analysis);
  if (!divisors) return;
  FormulaBuilder& f = analysis.formula();
  const Quantity own = SpreadOfPivots(factors, analysis.norms());
  analysis.Require(matrix,
                   "well conditioned, or else what it was divided by is",
                   f.Scaled(f.Smaller(own, *divisors), 1 / kMaxSpread));
}

// A matrix of the form diag(shift) ± rest.
struct Shifted {
  ValueId shift;
  ValueId rest;
};

std::optional<Shifted> AsShifted(ValueId matrix, ErrorAnalysis& analysis) {
  const std::vector<ir::Node>& nodes = analysis.program().nodes;
  const ir::Node& sum = nodes[matrix];
  if (!sum.Applies(Function::kAdd) && !sum.Applies(Function::kSubtract))
    return std::nullopt;
  for (const int side : {0, 1}) {
    const ir::Node& addend = nodes[analysis.norms().Base(sum.operands[side])];
    if (addend.As<ir::Diag>())
      return Shifted{addend.operands[0], sum.operands[1 - side]};
  }
  return std::nullopt;
}

// V U + s I can be regular where U V + s I is singular in floating point, and
// then the written program has the last word.
void GuardShift(ValueId factors, ValueId shift, ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  const double eps = Epsilon(norms.type(factors).dtype);
  const Quantity largest =
      norms.Measured(Pivots(factors, norms), Norm::kLargest);
  analysis.Require(analysis.Operands(factors)[0],
                   "its diagonal term is not lost in rounding",
                   f.Ratio(f.Scaled(largest, kLeastShift * eps),
                           norms.Measured(shift, Norm::kSmallest)));
}

// Given s I + V U of order k, which stands for the larger s I + U V, sets a
// guard on the diagonal of U V, and returns what follows from that diagonal.
// Nullopt if the matrix is not of this form.
std::optional<LowRankSolve> GuardLowRankSolve(ValueId factors,
                                              const Shifted& small,
                                              ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  const std::vector<ir::Node>& nodes = analysis.program().nodes;
  Quantity scale = f.Constant(1);
  const ir::Node* node = &nodes[norms.Base(small.rest)];
  const bool divides = node->Applies(Function::kDivide);
  if ((divides || node->Applies(Function::kMultiply)) &&
      norms.DistinctElements(node->operands[1]) == 1) {
    const Quantity number = norms.Largest(node->operands[1]);
    scale = divides ? f.Ratio(scale, number) : f.Product(scale, number);
    node = &nodes[norms.Base(node->operands[0])];
  }
  const auto* product = node->As<ir::Contract>();
  if (product == nullptr || product->rank < 2 || node->type.elements() == 0 ||
      product->num_labels() != product->rank + 1) {
    return std::nullopt;
  }
  const int64_t row = product->rank - 2;
  ir::Dims lhs = product->lhs;
  ir::Dims rhs = product->rhs;
  for (ir::Dims* labels : {&lhs, &rhs}) {
    if (ir::Contains(*labels, row) == ir::Contains(*labels, row + 1))
      return std::nullopt;
    std::ranges::replace(*labels, row + 1, row);
  }
  const ir::Extent k = node->type.shape.back();
  const ir::Extent n =
      norms.type(node->operands[0]).shape[ir::IndexOf(lhs, product->rank)];
  if (ir::TypicalLength(n) <= ir::TypicalLength(k) ||
      !analysis.baseline().Factors(n) || node->type.shape[row] != k) {
    return std::nullopt;
  }
  if (!SurelyLess(k, n)) {
    analysis.Require(analysis.Operands(factors)[0],
                     "smaller than the matrix that it stands for",
                     f.Ratio(norms.Count(k + 1), norms.Count(n)));
  }

  const ValueId diagonal = norms.Map(
      Function::kAbs,
      {norms.Emit(ir::Contract::Of(lhs, rhs,
                                   ir::Concat(ir::Iota(row), {product->rank})),
                  node->operands)});
  const ValueId total =
      norms.Emit(ir::Reduce{Function::kAdd, {row}}, {diagonal});
  const ValueId top =
      norms.Emit(ir::Reduce{Function::kMaximum, {row}}, {diagonal});
  // The k largest elements could be a mere scaling, and are left out.
  const ValueId rest = norms.Map(
      Function::kMaximum,
      {norms.Map(Function::kSubtract,
                 {total, norms.Map(Function::kMultiply,
                                   {top, norms.FilledWithCount(top, k)})}),
       norms.Filled(top, 0)});
  const Quantity mean =
      f.Ratio(f.Scaled(f.Product(norms.Measured(rest, Norm::kSmallest), scale),
                       1.0 / ir::TypicalLength(n)),
              norms.Growth({n}));
  const Quantity largest =
      f.Product(norms.Measured(top, Norm::kLargest), scale);
  const Quantity pivot =
      norms.Measured(Pivots(factors, norms), Norm::kSmallest);
  analysis.Require(
      analysis.Operands(factors)[0], "no one row dominates it",
      f.Ratio(largest, f.Scaled(f.Larger(pivot, mean), kMaxDominance)));

  // All but k eigenvalues of the larger matrix are s, so a solve with it loses
  // the size of U V over s. Off the diagonal, that is k terms of either sign.
  const Quantity shift = norms.Largest(small.shift);
  // A row's leverage is at most its diagonal element g over g + s, and over the
  // least eigenvalue of the small matrix, for which its least pivot stands.
  const Quantity room =
      f.Larger(f.Scaled(shift, kMaxDominance), f.Scaled(pivot, 0.5));
  const Quantity loss =
      f.Scaled(f.Ratio(mean, shift), 1 / std::sqrt(ir::TypicalLength(k)));
  return LowRankSolve{.loss = f.Ratio(loss, f.Root(norms.Growth({k}))),
                      .spread = SpreadOfPivots(factors, norms),
                      .condition = ConditionOf(factors, analysis),
                      .leverage = f.Ratio(largest, room),
                      .order = n,
                      .rank = k};
}

// For a small side of which nothing else is known.
void GuardSpread(ValueId factors, ErrorAnalysis& analysis) {
  const Quantity spread = SpreadOfPivots(factors, analysis.norms());
  analysis.Require(analysis.Operands(factors)[0], "well conditioned",
                   analysis.formula().Scaled(spread, 1 / kMaxSpread));
}

// The errors of an inverse are the same for each right-hand side, and cancel
// where the sides do. Those of a solve do not. So `solve(A, B) @ C` may be
// worse than `solve(A, B @ C)`, and `solve(A, B)` less its mean along the sides
// than the same of `inv(A) @ B`, by as much as the condition number.
void GuardCombinedSolutions(ValueId value, ErrorAnalysis& analysis) {
  const ir::Program& program = analysis.program();
  const auto* solve = program.nodes[value].As<ir::Solve>();
  if (solve == nullptr) return;
  const ValueId matrix = analysis.Operands(value)[0];
  const ir::Dims sides = ir::Complement(
      ir::Concat(ir::Iota(program.type(matrix).rank() - 2), {solve->axis}),
      program.type(value).rank());
  if (!IsFoldedAlong(program, value, sides) ||
      (analysis.baseline().Computes(value) &&
       !IsComparedWithItself(program, value))) {
    return;
  }
  const Quantity condition = program.nodes[matrix].As<ir::Factorize>()
                                 ? ConditionOf(matrix, analysis)
                                 : SpreadOfPivots(matrix, analysis.norms());
  analysis.Require(
      value, "from a matrix that is well conditioned",
      analysis.formula().Scaled(condition, 1 / kMaxCombinedCondition));
}

// For a determinant, which shows all of the small matrix's error.
void GuardSmallSide(ValueId value, const LowRankSolve& solve,
                    ErrorAnalysis& analysis) {
  analysis.Require(
      value, "from a small matrix that is not ill conditioned",
      analysis.formula().Scaled(solve.spread, 1 / (kMaxSpread * kMaxSpread)));
}

// Whether a matrix is singular to rounding is for the written program to say.
void GuardRegularity(ValueId factors, ErrorAnalysis& analysis) {
  Norms& norms = analysis.norms();
  const double share = YolkDoubtfulPivot(ir::SizeOf(norms.type(factors).dtype));
  analysis.Require(
      analysis.Operands(factors)[0], "far from singular",
      analysis.formula().Scaled(SpreadOfPivots(factors, norms), share));
}

// One right-hand side for each matrix of the batch: the first that `value` is
// solved for, or the sums along `matrix` if it may have none.
ValueId TrialSide(ValueId value, ValueId matrix, bool transposed,
                  ErrorAnalysis& analysis) {
  Norms& norms = analysis.norms();
  const ir::Node& node = analysis.program().nodes[value];
  const ir::Shape shape = norms.type(matrix).shape;
  const int64_t batch_rank = std::ssize(shape) - 2;
  const auto* solve = node.As<ir::Solve>();
  const auto sums = [&] {
    return norms.Emit(ir::Reduce{Function::kAdd, {batch_rank + !transposed}},
                      {matrix});
  };
  if (solve == nullptr) return sums();
  const int rank = node.type.rank();
  if (rank == batch_rank + 1) return node.operands[1];
  ir::Slice first{ir::Shape(rank, 0), ir::Dims(rank, 1), node.type.shape};
  for (int64_t axis = batch_rank; axis < rank; ++axis) {
    if (axis == solve->axis) continue;
    if (!SurelyLess(0, first.shape[axis])) return sums();
    first.shape[axis] = 1;
  }
  return norms.Emit(ir::Reshape{{shape.begin(), shape.end() - 1}},
                    {norms.Emit(first, {node.operands[1]})});
}

// Pivoting is stable only in norm. With the factors of another matrix than the
// written one, such as its transpose, the rows of a small scale may lose all
// their digits. So a trial solve must have a small componentwise backward
// error: |b - A x| over |A| |x| + |b|, by Oettli and Prager's theorem.
void GuardBackwardError(ValueId value, bool transposed,
                        ErrorAnalysis& analysis) {
  using enum Function;
  const ValueId factors = analysis.Operands(value)[0];
  const auto* factorize = analysis.program().nodes[factors].As<ir::Factorize>();
  if (factorize == nullptr || factorize->symmetric ||
      !analysis.IsNew(factors) || !analysis.IsFirstSolve(factors, transposed)) {
    return;
  }
  Norms& norms = analysis.norms();
  const ValueId matrix = analysis.Operands(factors)[0];
  const ir::Type type = norms.type(matrix);
  const int row = type.rank() - 2;
  const ValueId b = TrialSide(value, matrix, transposed, analysis);
  const ValueId x =
      norms.Emit(ir::Solve{ir::Given::kFactors, transposed, row}, {factors, b});
  const ir::Dims batch = ir::Iota(row);
  const ir::Contract times = ir::Contract::Of(
      ir::Iota(row + 2), ir::Concat(batch, {row + !transposed}),
      ir::Concat(batch, {row + transposed}));
  const auto size = [&](ValueId y) { return norms.Map(kAbs, {y}); };
  const ValueId residual =
      norms.Map(kSubtract, {b, norms.Emit(times, {matrix, x})});
  const ValueId terms = norms.Map(
      kAdd,
      {norms.Emit(times, {size(matrix), size(x)}),
       norms.Map(kAdd, {size(b), norms.Filled(b, LeastNormal(type.dtype))})});
  FormulaBuilder& f = analysis.formula();
  const ir::Extent rows =
      kBackwardError * kRowsPerBackwardError + type.shape.back();
  const double allowed =
      Epsilon(type.dtype) * ir::TypicalLength(rows) / kRowsPerBackwardError;
  const Quantity error =
      norms.Measured(norms.Map(kDivide, {residual, terms}), Norm::kLargest);
  analysis.Require(matrix, "each equation is solved to its last digits",
                   f.Ratio(f.Scaled(error, 1 / allowed), norms.Growth({rows})));
}

}  // namespace

// Each of these routines is backward stable, so it adds no error of its own
// beyond what the written program's would.
MaybeError ErrorOf(const ir::form::Routine& routine, ValueId value,
                   ErrorAnalysis& analysis) {
  analysis.CheckOperands(value);
  const std::optional<ir::MatrixProblem> problem =
      ir::MatrixProblem::Of(routine);
  if (problem) GuardBackwardError(value, problem->transposed, analysis);
  MaybeError result = analysis.Fresh(value);
  if (!result) return result;
  const ValueId matrix = analysis.Operands(value)[0];
  if (routine.kind == kYolkFactorize) {
    GuardRegularity(value, analysis);
    GuardCondition(value, analysis);
    if (const std::optional<Shifted> shifted = AsShifted(matrix, analysis)) {
      GuardShift(value, shifted->shift, analysis);
      result->low_rank_solve = GuardLowRankSolve(value, *shifted, analysis);
      if (!result->low_rank_solve) GuardSpread(value, analysis);
    }
  } else if (const MaybeError& factors = analysis.error(matrix)) {
    result->low_rank_solve = factors->low_rank_solve;
  }
  if (!result->low_rank_solve) GuardCombinedSolutions(value, analysis);
  if (analysis.Operands(value).size() == 2) {
    // A solution may underflow, unless it is for zeros.
    FormulaBuilder& f = analysis.formula();
    const double least = LeastNormal(analysis.program().type(value).dtype);
    const Quantity sides = analysis.norms().Rms(analysis.Operands(value)[1]);
    result->underflow =
        f.Smaller(f.Constant(least), f.Scaled(sides, 1 / least));
  }
  return result;
}

// A determinant is a composite of the factors.
MaybeError ErrorOf(const ir::form::Composite& /*form*/, ValueId value,
                   ErrorAnalysis& analysis) {
  analysis.CheckOperands(value);
  GuardBackwardError(value, /*transposed=*/false, analysis);
  const MaybeError& factors = analysis.error(analysis.Operands(value)[0]);
  if (factors && factors->low_rank_solve) {
    GuardSmallSide(value, *factors->low_rank_solve, analysis);
  }
  return analysis.Fresh(value);
}

void GuardLeverage(ValueId addition, const LowRankSolve& solve,
                   ErrorAnalysis& analysis) {
  analysis.NoteLowRankCorrection(addition);
  analysis.Require(addition, "no row has a leverage near one", solve.leverage);
}

ErrorEstimate RelativeToWrittenSolve(ValueId value, ErrorEstimate error,
                                     ErrorAnalysis& analysis) {
  const std::optional<LowRankSolve> low_rank_solve =
      std::exchange(error.low_rank_solve, std::nullopt);
  const ir::Node& node = analysis.program().nodes[value];
  if (!low_rank_solve || node.As<ir::Factorize>()) return error;
  FormulaBuilder& f = analysis.formula();
  const ir::Extent order = low_rank_solve->order;
  const bool is_solution = std::ranges::count(node.type.shape, order) > 0;
  if (std::ranges::count(node.type.shape, low_rank_solve->rank) > 0) {
    // It may be made of V times a solution. The written solve errs most where V
    // is blind, so that may lose nothing where the small one loses much.
    analysis.Require(value, "from a small matrix that is well conditioned",
                     f.Scaled(low_rank_solve->condition, 1 / kMaxCondition));
    if (!is_solution) return error;
  }
  // A solution shows all of the written error, and a quadratic form averages
  // it.
  Quantity loss = low_rank_solve->loss;
  if (is_solution) {
    loss = f.Product(f.Scaled(loss, std::sqrt(ir::TypicalLength(order))),
                     f.Root(analysis.norms().Growth({order})));
  }
  const Quantity factor = f.Larger(loss, f.Constant(1));
  error.summation = f.Ratio(error.summation, factor);
  error.cancellation = f.Ratio(error.cancellation, factor);
  return error;
}

}  // namespace yolk::guard
