#include "optimizer/guard/propagation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "optimizer/guard/cancellation.h"
#include "optimizer/guard/chains.h"
#include "optimizer/guard/matrices.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;
namespace form = ir::form;

// Each product passes on a little less error than estimated, or the scatter of
// the estimates would build up along a chain of hundreds.
constexpr double kDamping = 0.8;

// Whether `function` magnifies the errors of this operand's small elements.
bool IsSingular(Function function, size_t operand) {
  const absl::string_view name = ir::Info(function).name;
  return name == "atan2" ||
         (operand == 0 && (name == "sqrt" || name == "cbrt" || name == "pow" ||
                           (absl::StartsWith(name, "log") && name != "log1p")));
}

// What to add the error of `value`'s operands to.
ErrorEstimate& Receiver(MaybeError& result, ValueId value,
                        const ErrorAnalysis& analysis) {
  if (!result) {
    result = {
        .degrees_of_freedom = DegreesOfFreedom(analysis.program().type(value)),
        .carried = true};
  }
  return *result;
}

// The error of an elementwise operation's operand, as far as it goes on.
// Arithmetic as written does the same harm to both programs, so a guard goes
// before it, and that is the end of the matter. But a few numbers are better
// judged by what they add up to, and where the written program has exact zeros,
// a scale can yet magnify what the regrouped one has there.
MaybeError Entering(ValueId value, ValueId operand, ErrorAnalysis& analysis) {
  MaybeError error = analysis.error(operand);
  if (!error || analysis.IsNew(value)) return error;
  if (analysis.MayBeSmallByChance(operand)) return error;
  error->from_exact_difference = analysis.IsFromExactDifference(operand);
  if (!error->carried || !error->from_exact_difference) analysis.Check(operand);
  return error->from_exact_difference ? error : std::nullopt;
}

// Underflow costs up to eps times the least normal number, for each of the
// `terms` products of factors of these sizes, unless one is zero throughout.
Quantity Underflow(ValueId value, Quantity a, Quantity b,
                   const ir::Shape& terms, ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  const double least = LeastNormal(analysis.program().type(value).dtype);
  const Quantity most =
      f.Product(f.Constant(least * std::sqrt(ir::TypicalElements(terms))),
                f.Root(analysis.norms().Growth(terms)));
  return f.Smaller(most, f.Scaled(f.Product(a, b), 1 / least));
}

// A product is small if a factor is.
void Constrain(ErrorEstimate& product, const ErrorEstimate& factor) {
  if (factor.summation == FormulaBuilder::kZero) return;
  product.degrees_of_freedom =
      std::min(product.degrees_of_freedom, factor.degrees_of_freedom);
}

// Whether regrouping can have taken `value` out of a sum.
bool IsProductOrSum(ValueId value, ErrorAnalysis& analysis) {
  value = analysis.norms().Base(value);
  const ir::Node& node = analysis.program().nodes[value];
  return node.Applies(Function::kMultiply) || node.Applies(Function::kDivide) ||
         std::holds_alternative<form::Fold>(analysis.program().form(value));
}

MaybeError OfAddition(ValueId value, ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  const Norms& norms = analysis.norms();
  MaybeError result = analysis.Fresh(value);
  const Quantity one = f.Constant(1);
  int64_t degrees_of_freedom = 1;
  // A value that cancels itself takes along what the written program rounded.
  const ir::ValueIds& operands = analysis.Operands(value);
  bool on_rounded =
      analysis.program().nodes[value].Applies(Function::kSubtract) &&
      norms.Base(operands[0]) == norms.Base(operands[1]);
  for (const ValueId operand : operands) {
    const MaybeError error = Entering(value, operand, analysis);
    degrees_of_freedom =
        std::max(degrees_of_freedom,
                 error ? error->degrees_of_freedom
                       : DegreesOfFreedom(norms.type(norms.Base(operand))));
    if (error)
      analysis.Inherit(Receiver(result, value, analysis), *error, one, one);
    on_rounded |= error.has_value() || IsProductOrSum(operand, analysis);
  }
  if (!result) return result;
  result->degrees_of_freedom = degrees_of_freedom;
  if (on_rounded && analysis.IsNew(value)) {
    const ValueId addend = operands[CheaperAddend(value, analysis)];
    result->cancellation =
        f.Larger(result->cancellation, norms.Largest(addend));
    // In a chain of additions any link may cancel. An earlier one that has been
    // through a product counts for no more than its share of this one.
    std::erase_if(result->additions, [&](ValueId earlier) {
      return std::ranges::none_of(
          operands, [&](ValueId x) { return norms.Base(x) == earlier; });
    });
    result->Note(value);
    if (result->low_rank_solve)
      GuardLeverage(value, *result->low_rank_solve, analysis);
  }
  return RelativeToWrittenSolve(value, *result, analysis);
}

MaybeError OfScaling(ValueId value, bool divides, ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  const ir::ValueIds& operands = analysis.Operands(value);
  const auto largest_factor = [&](int side) {
    return divides && side == 1
               ? f.Ratio(f.Constant(1),
                         norms.Measured(operands[1], Norm::kSmallest))
               : norms.Largest(operands[side]);
  };
  MaybeError result = analysis.Fresh(value);
  if (result) {
    const Quantity factor = divides
                                ? f.Ratio(f.Constant(1), norms.Rms(operands[1]))
                                : norms.Rms(operands[1]);
    // Any quotient may underflow, unless its dividend is zero.
    result->underflow = Underflow(
        value, norms.Rms(operands[0]),
        divides ? f.Larger(factor, f.Constant(1)) : factor, {}, analysis);
  }
  if (divides) analysis.CheckSmallest(operands[1], Function::kDivide);
  for (int side = 0; side < (divides ? 1 : 2); ++side) {
    const ValueId x = operands[side];
    const MaybeError error = Entering(value, x, analysis);
    if (!error) continue;
    // The error of summation goes with the size of each element, as a rule.
    const Quantity largest = largest_factor(1 - side);
    const bool is_even = norms.DistinctElements(operands[1 - side]) == 1 ||
                         norms.DistinctElements(x) < norms.type(x).elements();
    ErrorEstimate& receiver = Receiver(result, value, analysis);
    analysis.Inherit(
        receiver, *error,
        is_even ? largest : f.Ratio(norms.Rms(value), norms.Rms(x)), largest);
    Constrain(receiver, *error);
  }
  return result;
}

// For an operation that chooses among elements by their values. It can hide an
// infinity, and may choose just those that the written program has exactly.
MaybeError OfChoice(ValueId value, ErrorAnalysis& analysis) {
  analysis.CheckOperands(value);
  MaybeError result = analysis.Fresh(value);
  const Quantity one = analysis.formula().Constant(1);
  for (const ValueId operand : analysis.Operands(value)) {
    if (!analysis.error(operand) || !analysis.IsFromExactDifference(operand)) {
      continue;
    }
    ErrorEstimate& receiver = Receiver(result, value, analysis);
    analysis.Inherit(receiver, *analysis.error(operand), one, one);
    receiver.from_exact_difference = true;
  }
  return result;
}

// For an operation that folds its last operand with `function`.
MaybeError OfFolding(Function function, ValueId value,
                     ErrorAnalysis& analysis) {
  if (function == Function::kMultiply) {
    analysis.CheckSmallest(analysis.Operands(value).back(), function);
  }
  if (function != Function::kAdd) return OfChoice(value, analysis);
  analysis.CheckOperands(value);
  MaybeError result = analysis.Fresh(value);
  if (!result) return result;
  for (const ValueId operand : analysis.Operands(value)) {
    result->cancellation = analysis.formula().Larger(
        result->cancellation, analysis.norms().Largest(operand));
  }
  return result;
}

}  // namespace

MaybeError ErrorOfPicked(ValueId value, ErrorAnalysis& analysis) {
  MaybeError result;
  const Quantity one = analysis.formula().Constant(1);
  for (const ValueId operand : analysis.Operands(value)) {
    const MaybeError& error = analysis.error(operand);
    if (!error) continue;
    if (!result) result = {.carried = true};
    analysis.Inherit(*result, *error, one, one);
    result->carried &= error->carried;
    result->degrees_of_freedom =
        std::min(result->degrees_of_freedom + error->degrees_of_freedom,
                 DegreesOfFreedom(analysis.program().type(value)));
  }
  return result;
}

MaybeError ErrorOf(const form::Map& map, ValueId value,
                   ErrorAnalysis& analysis) {
  const ir::ValueIds& operands = analysis.Operands(value);
  switch (map.function) {
    case Function::kNegate:
      return analysis.error(operands[0]);
    case Function::kAdd:
    case Function::kSubtract:
      return OfAddition(value, analysis);
    case Function::kMultiply:
    case Function::kDivide:
      return OfScaling(value, map.function == Function::kDivide, analysis);
    case Function::kAbs:
    case Function::kMaximum:
    case Function::kMinimum:
    case Function::kWhere:
      return OfChoice(value, analysis);
    default:
      break;
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (IsSingular(map.function, i)) {
      analysis.CheckSmallest(operands[i], map.function);
    }
  }
  analysis.CheckOperands(value);
  return analysis.Fresh(value);
}

MaybeError ErrorOf(const form::Fold& fold, ValueId value,
                   ErrorAnalysis& analysis) {
  FormulaBuilder& f = analysis.formula();
  Norms& norms = analysis.norms();
  const ir::Type& type = analysis.program().type(value);
  const ir::ValueIds& operands = analysis.Operands(value);
  if (norms.type(operands[0]).elements() == 0) return std::nullopt;
  MaybeError result = analysis.Fresh(value);
  if (!result || fold.function != Function::kAdd) {
    return OfFolding(fold.function, value, analysis);
  }

  // These two are at typical sizes, and the growths lead to those of the call.
  const ir::Shape terms(fold.extents.begin() + type.rank(), fold.extents.end());
  const double count = ir::TypicalElements(terms);
  const double peak = PeakFactor(type.elements());
  const Quantity growth = norms.Growth(terms);
  const Quantity random_growth =
      f.Product(f.Root(growth), norms.GrowthOfPeak(type.shape));
  const Quantity sizes[] = {norms.Rms(operands[0]), operands.size() == 2
                                                        ? norms.Rms(operands[1])
                                                        : f.Constant(1)};
  const Quantity term = f.Product(sizes[0], sizes[1]);
  const Quantity size = norms.Rms(value);
  result->summation =
      f.Product(f.Scaled(term, std::sqrt(count) * peak), random_growth);
  result->underflow = Underflow(value, sizes[0], sizes[1], terms, analysis);
  for (size_t side = 0; side < operands.size(); ++side) {
    const ValueId x = operands[side];
    if (norms.IsSampled(x)) {
      // A sum cannot exceed `count` terms, unless the sample has misled.
      const Quantity misled =
          f.Ratio(size, f.Product(f.Scaled(term, count), growth));
      result->summation = f.Larger(
          result->summation,
          f.Ratio(f.Scaled(f.Product(size, misled), 1 / std::sqrt(count)),
                  f.Root(growth)));
    }
    const MaybeError& error = analysis.error(x);
    if (!error) continue;
    GuardMiddleOfChain(fold, value, side, analysis);
    // Errors add up at random, or else just as the elements do.
    const Quantity at_random =
        f.Product(f.Constant(std::sqrt(count) * peak /
                             PeakFactor(norms.DistinctElements(x))),
                  f.Ratio(random_growth,
                          norms.GrowthOfPeak(norms.type(norms.Base(x)).shape)));
    const Quantity gain =
        f.Scaled(f.Larger(f.Product(sizes[1 - side], at_random),
                          f.Ratio(size, sizes[side])),
                 kDamping);
    analysis.Inherit(*result, *error, gain, gain);
    Constrain(*result, *error);
  }
  return result;
}

MaybeError ErrorOf(const form::Scan& scan, ValueId value,
                   ErrorAnalysis& analysis) {
  return OfFolding(scan.function, value, analysis);
}

MaybeError ErrorOf(const form::IndexedWrite& write, ValueId value,
                   ErrorAnalysis& analysis) {
  return OfFolding(write.function, value, analysis);
}

}  // namespace yolk::guard
