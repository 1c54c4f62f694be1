#include "optimizer/guard/cancellation.h"

#include <utility>

#include "ir/axes.h"
#include "optimizer/guard/norms.h"

namespace yolk::guard {
namespace {

using enum ir::Function;
using ir::ValueId;

// An element's condition number is its addend over itself. Between these two
// the element is small, and past the second it has cancelled.
constexpr double kSmall = 2;
constexpr double kCancelled = 32;

// The condition numbers of those that have cancelled may add up to this much
// for each pair of small elements of opposite signs. Where sums have a smooth
// distribution around zero, about one call in 500 exceeds that.
constexpr double kAllowedPerPair = 2048;
// What they may add up to with no such pair.
constexpr double kAllowedInArray = 256;
constexpr double kAllowedOnDiagonal = 128;

Quantity BeyondChance(ValueId sums, ValueId addends, double allowed,
                      ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  const ir::Type type = norms.type(sums);
  const auto number = [&](double x) { return norms.Filled(sums, x); };
  const auto total = [&](ValueId chosen, ValueId x) {
    x = norms.Map(kWhere, {chosen, x, number(0)});
    if (type.rank() > 0) {
      x = norms.Emit(ir::Reduce{kAdd, ir::Iota(type.rank())}, {x});
    }
    return norms.Measured(x, Norm::kLargest);
  };
  const ValueId ratios = norms.Map(kDivide, {addends, sums});
  const auto count_between = [&](double low, double high) {
    return total(norms.Map(kAnd, {norms.Map(kLess, {number(low), ratios}),
                                  norms.Map(kLess, {ratios, number(high)})}),
                 number(1));
  };
  // A sum of exactly zero has lost all of its digits, and no more.
  const ValueId conditions = norms.Map(kAbs, {ratios});
  const ValueId most = number(1 / Epsilon(type.dtype));
  const Quantity lost = total(
      norms.Map(kLess, {number(kCancelled), conditions}),
      norms.Map(kWhere,
                {norms.Map(kLess, {conditions, most}), conditions, most}));
  const Quantity pairs = type.elements() == 1
                             ? FormulaBuilder::kZero
                             : f.Smaller(count_between(kSmall, kCancelled),
                                         count_between(-kCancelled, -kSmall));
  return f.Ratio(
      lost, f.Larger(f.Constant(allowed), f.Scaled(pairs, kAllowedPerPair)));
}

ValueId AddendOf(ValueId addition, ErrorAnalysis& analysis) {
  return analysis.Operands(addition)[CheaperAddend(addition, analysis)];
}

}  // namespace

int CheaperAddend(ValueId addition, ErrorAnalysis& analysis) {
  const ir::ValueIds& operands = analysis.Operands(addition);
  const Norms& norms = analysis.norms();
  const auto cost = [&](ValueId x) {
    // What has an error of its own would else be added as it is computed.
    return std::pair(norms.CostOfLargest(x), analysis.error(x).has_value());
  };
  return cost(operands[1]) < cost(operands[0]) ? 1 : 0;
}

Quantity Cancellation(ValueId addition, ErrorAnalysis& analysis) {
  return BeyondChance(addition, AddendOf(addition, analysis), kAllowedInArray,
                      analysis);
}

Quantity DiagonalCancellation(ValueId addition, ErrorAnalysis& analysis) {
  const ir::Shape& shape = analysis.program().type(addition).shape;
  const int rank = shape.size();
  if (rank < 2 || shape[rank - 2] != shape.back()) return FormulaBuilder::kZero;
  const auto diagonal = [&](ValueId x) {
    return analysis.norms().Emit(ir::Diagonal{rank - 2, rank - 1}, {x});
  };
  const ValueId sums = diagonal(addition);
  return BeyondChance(sums, diagonal(AddendOf(addition, analysis)),
                      kAllowedOnDiagonal, analysis);
}

}  // namespace yolk::guard
