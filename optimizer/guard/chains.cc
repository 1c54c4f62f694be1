#include "optimizer/guard/chains.h"

#include "ir/axes.h"
#include "optimizer/guard/formula.h"
#include "optimizer/guard/lookahead.h"
#include "optimizer/guard/norms.h"

namespace yolk::guard {
namespace {

using enum ir::Function;
using ir::ValueId;

// How many times its largest element the largest term of a row may be. In the
// campaign on awkward data, a chain lost up to 5 times that.
constexpr double kMaxCancellationOfRow = 16;

// The sizes of the elements of `value`, with its axes in the order of `labels`.
ValueId SizesByLabel(ValueId value, const ir::Dims& labels, Norms& norms) {
  if (!ir::IsSorted(labels))
    value = norms.Emit(ir::Transpose{ir::ArgSort(labels)}, {value});
  return norms.Map(kAbs, {value});
}

// Takes the maximum along `folded`, which are among the ascending `labels`.
ValueId LargestAlong(ValueId value, const ir::Dims& labels,
                     const ir::Dims& folded, Norms& norms) {
  return norms.Emit(ir::Reduce{kMaximum, ir::Positions(labels, folded)},
                    {value});
}

}  // namespace

void GuardMiddleOfChain(const ir::form::Fold& fold, ValueId product, int side,
                        ErrorAnalysis& analysis) {
  const ir::ValueIds& operands = analysis.Operands(product);
  const ValueId middle = operands[side];
  const MaybeError& error = analysis.error(middle);
  if (operands.size() != 2 || !error ||
      error->summation == FormulaBuilder::kZero ||
      analysis.baseline().Computes(middle)) {
    return;
  }
  const ir::Dims inner = ir::Sorted(fold.labels[side]);
  const ir::Dims outer = ir::Sorted(fold.labels[1 - side]);
  // A row of the product runs along the axes that only the middle has.
  const ir::Dims along_row = ir::Difference(inner, outer);
  Norms& norms = analysis.norms();
  // The second cancellation is in a later sum, or was in Woodbury's identity.
  if (along_row.empty() ||
      (!IsFoldedAlong(analysis.program(), product, along_row) &&
       !analysis.IsLowRankCorrection(norms.Base(middle)))) {
    return;
  }

  const ir::Dims result = ir::Iota(norms.type(product).rank());
  const ValueId weights = norms.Emit(
      ir::Broadcast{ir::Gather(fold.extents, outer),
                    ir::Positions(outer, ir::Intersection(inner, outer))},
      {LargestAlong(SizesByLabel(middle, fold.labels[side], norms), inner,
                    along_row, norms)});
  const ValueId factors =
      SizesByLabel(operands[1 - side], fold.labels[1 - side], norms);
  const ValueId terms =
      LargestAlong(norms.Map(kMultiply, {factors, weights}), outer,
                   ir::Difference(outer, result), norms);
  const ValueId sizes =
      LargestAlong(norms.Map(kAbs, {product}), result, along_row, norms);
  // A row with no terms has not cancelled.
  const ValueId least =
      norms.Filled(sizes, LeastNormal(norms.type(sizes).dtype));
  const ValueId cancellation =
      norms.Map(kDivide, {terms, norms.Map(kAdd, {sizes, least})});
  analysis.Require(
      product, "no row cancels as a whole",
      analysis.formula().Scaled(norms.Measured(cancellation, Norm::kLargest),
                                1 / kMaxCancellationOfRow));
}

}  // namespace yolk::guard
