#include "optimizer/guard/matrices.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "optimizer/guard/fingerprint.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;

// How many times worse than the written matrix a new one may be conditioned.
constexpr double kMaxSpread = 32;
// A shift of fewer than this many eps of the largest pivot is lost in rounding.
constexpr double kLeastShift = 16;
// How far back to look for what a matrix was divided by.
constexpr size_t kMostAncestors = 32;

// The sizes of the diagonal of a triangle, or of U.
ValueId Pivots(ValueId matrix, Gauges& gauges) {
  ir::Dims shape = gauges.type(matrix).shape;
  const int rank = shape.size();
  shape[rank - 2] = shape.back();
  const ValueId square = gauges.Emit(
      ir::Slice{ir::Dims(rank, 0), ir::Dims(rank, 1), shape}, {matrix});
  return gauges.Emit(ir::Elementwise{Function::kAbs},
                     {gauges.Emit(ir::Diagonal{rank - 2, rank - 1}, {square})});
}

// The largest pivot over the smallest, which estimates the condition number, in
// the worst member of the batch.
Term SpreadOfPivots(ValueId matrix, Gauges& gauges) {
  const ValueId pivots = Pivots(matrix, gauges);
  const ir::Dims last = {gauges.type(pivots).rank() - 1};
  const ValueId spreads = gauges.Emit(
      ir::Elementwise{Function::kDivide},
      {gauges.Emit(ir::Reduce{Function::kMaximum, last}, {pivots}),
       gauges.Emit(ir::Reduce{Function::kMinimum, last}, {pivots})});
  return gauges.Measured(spreads, Gauge::kLargest);
}

// The worst spread of the diagonals and matrices that new arithmetic has
// divided by on the way to `matrix`. Nullopt if there are none.
std::optional<Term> SpreadOfDivisors(ValueId matrix, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  Gauges& gauges = ledger.gauges();
  std::optional<Term> worst;
  const auto note = [&](Term spread) {
    worst = f.Larger(worst.value_or(spread), spread);
  };
  std::vector<ValueId> ancestors = {matrix};
  for (size_t i = 0; i < ancestors.size() && i < kMostAncestors; ++i) {
    const ValueId value = ancestors[i];
    const ir::Node& node = ledger.program().nodes[value];
    if (node.type.elements() == 0) continue;
    if (node.As<ir::Solve>() || node.As<ir::Invert>()) {
      note(SpreadOfPivots(node.operands[0], gauges));
      continue;
    }
    if (node.Applies(Function::kDivide) &&
        gauges.DistinctElements(node.operands[1]) > 1) {
      note(f.Ratio(gauges.Measured(node.operands[1], Gauge::kLargest),
                   gauges.Measured(node.operands[1], Gauge::kSmallest)));
    }
    if (!ledger.IsNew(value) && !OnlyPicks(ledger.program(), value)) continue;
    for (const ValueId operand : node.operands) {
      if (std::ranges::count(ancestors, operand) == 0)
        ancestors.push_back(operand);
    }
  }
  return worst;
}

// Woodbury's identity factors I + V A⁻¹ U in the place of A + U V. That is no
// worse conditioned, but for the condition of A. So either of the two will do.
void GuardCondition(ValueId factors, Ledger& ledger) {
  const ValueId matrix = ledger.Operands(factors)[0];
  const std::optional<Term> divisors = SpreadOfDivisors(matrix, ledger);
  if (!divisors) return;
  FormulaBuilder& f = ledger.formula();
  const Term own = SpreadOfPivots(factors, ledger.gauges());
  ledger.Require(matrix, "well conditioned, or else what it was divided by is",
                 f.Scaled(f.Smaller(own, *divisors), 1 / kMaxSpread));
}

// A matrix of the form diag(shift) ± rest.
struct Shifted {
  ValueId shift;
  ValueId rest;
};

std::optional<Shifted> AsShifted(ValueId matrix, Ledger& ledger) {
  const std::vector<ir::Node>& nodes = ledger.program().nodes;
  const ir::Node& sum = nodes[matrix];
  if (!sum.Applies(Function::kAdd) && !sum.Applies(Function::kSubtract))
    return std::nullopt;
  for (const int side : {0, 1}) {
    const ir::Node& addend = nodes[ledger.gauges().Base(sum.operands[side])];
    if (addend.As<ir::Diag>())
      return Shifted{addend.operands[0], sum.operands[1 - side]};
  }
  return std::nullopt;
}

// V U + s I can be regular where U V + s I is singular in floating point, and
// then the written program has the last word.
void GuardShift(ValueId factors, ValueId shift, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  Gauges& gauges = ledger.gauges();
  const double eps = Epsilon(gauges.type(factors).dtype);
  const Term largest =
      gauges.Measured(Pivots(factors, gauges), Gauge::kLargest);
  ledger.Require(ledger.Operands(factors)[0],
                 "its diagonal term is not lost in rounding",
                 f.Ratio(f.Scaled(largest, kLeastShift * eps),
                         gauges.Measured(shift, Gauge::kSmallest)));
}

// Given s I + V U of order k, what a solve with the larger s I + U V loses to
// the rounding of U V. All but k of its eigenvalues are s, so that is the
// diagonal of U V over s. The k largest elements of it could be a mere scaling,
// which costs nothing, and are left out. Nullopt if the matrix is not of this
// form.
std::optional<Excuse> ExcuseFor(ValueId factors, const Shifted& small,
                                Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  Gauges& gauges = ledger.gauges();
  const std::vector<ir::Node>& nodes = ledger.program().nodes;
  Term scale = f.Ratio(f.Constant(1), gauges.Largest(small.shift));
  const ir::Node* node = &nodes[gauges.Base(small.rest)];
  const bool divides = node->Applies(Function::kDivide);
  if ((divides || node->Applies(Function::kMultiply)) &&
      gauges.DistinctElements(node->operands[1]) == 1) {
    const Term number = gauges.Largest(node->operands[1]);
    scale = divides ? f.Ratio(scale, number) : f.Product(scale, number);
    node = &nodes[gauges.Base(node->operands[0])];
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
  const int64_t k = node->type.shape.back();
  const int64_t n =
      gauges.type(node->operands[0]).shape[ir::IndexOf(lhs, product->rank)];
  if (n <= k || !ledger.reference().Factors(n) || node->type.shape[row] != k)
    return std::nullopt;

  const auto map = [&](Function function, const ir::ValueIds& operands) {
    return gauges.Emit(ir::Elementwise{function}, operands);
  };
  const ValueId diagonal = map(
      Function::kAbs,
      {gauges.Emit(ir::Contract::Of(lhs, rhs,
                                    ir::Concat(ir::Iota(row), {product->rank})),
                   node->operands)});
  const ValueId total =
      gauges.Emit(ir::Reduce{Function::kAdd, {row}}, {diagonal});
  const auto filled = [&](double number) {
    const ir::Constant scalar{ir::Tensor::Scalar(node->type.dtype, number)};
    return gauges.Emit(ir::Broadcast{gauges.type(total).shape, {}},
                       {gauges.Emit(scalar, {})});
  };
  const ValueId top =
      map(Function::kMultiply,
          {gauges.Emit(ir::Reduce{Function::kMaximum, {row}}, {diagonal}),
           filled(k)});
  const ValueId rest = map(Function::kMaximum,
                           {map(Function::kSubtract, {total, top}), filled(0)});
  // The other elements of U V are sums of k terms of either sign.
  return Excuse{
      f.Scaled(f.Product(gauges.Measured(rest, Gauge::kSmallest), scale),
               1 / (n * std::sqrt(k))),
      SpreadOfPivots(factors, gauges), n, k};
}

}  // namespace

// Each of these routines is backward stable, so it adds no noise of its own
// beyond what the written program's would.
MaybeNoise NoiseOf(const ir::form::Routine& routine, ValueId value,
                   Ledger& ledger) {
  ledger.CheckOperands(value);
  MaybeNoise result = ledger.Fresh(value);
  if (!result) return result;
  const ValueId matrix = ledger.Operands(value)[0];
  if (routine.kind == kYolkFactorize) {
    GuardCondition(value, ledger);
    if (const std::optional<Shifted> shifted = AsShifted(matrix, ledger)) {
      GuardShift(value, shifted->shift, ledger);
      result->excuse = ExcuseFor(value, *shifted, ledger);
    }
  } else if (const MaybeNoise& factors = ledger.noise(matrix)) {
    result->excuse = factors->excuse;
  }
  return result;
}

Noise Excused(ValueId value, Noise noise, Ledger& ledger) {
  const std::optional<Excuse> excuse =
      std::exchange(noise.excuse, std::nullopt);
  const ir::Node& node = ledger.program().nodes[value];
  if (!excuse || node.As<ir::Factorize>()) return noise;
  FormulaBuilder& f = ledger.formula();
  const bool is_solution = ir::Contains(node.type.shape, excuse->order);
  if (!is_solution && ir::Contains(node.type.shape, excuse->rank)) {
    // It looks like V times a solution. The written solve errs most where V is
    // blind, so that may lose as little as the root of what the small one does.
    ledger.Require(value, "from a small matrix that is not ill conditioned",
                   f.Scaled(excuse->spread, 1 / (kMaxSpread * kMaxSpread)));
    return noise;
  }
  // A solution shows all of the written error, and a quadratic form averages
  // it.
  const Term factor = f.Larger(
      f.Scaled(excuse->loss, is_solution ? std::sqrt(excuse->order) : 1),
      f.Constant(1));
  noise.of_terms = f.Ratio(noise.of_terms, factor);
  noise.excess = f.Ratio(noise.excess, factor);
  return noise;
}

}  // namespace yolk::guard
