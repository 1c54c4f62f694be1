#include "optimizer/guard/error_analysis.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <ranges>

#include "ir/printer.h"
#include "optimizer/guard/cancellation.h"
#include "optimizer/guard/lookahead.h"
#include "optimizer/guard/matrices.h"
#include "optimizer/guard/nan_sources.h"

namespace yolk::guard {
namespace {

using ir::ValueId;

constexpr Quantity kZero = FormulaBuilder::kZero;

// How many times a value's largest element its error may be. The promise allows
// 100, and the rest is for the rounding errors that a long sum piles up.
constexpr double kMaxLoss = 16;
// A value of one, two or three numbers is often small by chance, and then loses
// as much when computed as written. It may lose this many times more, which
// normal data exceeds once in some 300 calls.
constexpr double kAllowanceForChance[] = {16, 4, 2};
// The same for each row, of at least so many elements. Shorter ones are often
// small by chance.
constexpr double kMaxLossInRow = 64;
constexpr int64_t kLeastRow = 4;
// An element's sign is sure if it is this many times its estimated error.
constexpr double kSignMargin = 64;

// Each addition that is watched costs a pass, and may fail by chance.
constexpr size_t kMostAdditions = 3;
// So many elements of a value show whether it holds whole numbers.
constexpr int64_t kWholeNumberSample = 16;

constexpr absl::string_view kKeepsDigits =
    "finite, and not small beside its terms";
constexpr absl::string_view kCancelsByChance =
    "no element cancels more than by chance";

constexpr int kWatchedColumns = 72;

// Up to `wanted` elements that every call has, or else all of an axis that may
// be empty.
ir::Slice FirstElements(const ir::Shape& shape, int64_t wanted) {
  ir::Slice first{ir::Shape(shape.size(), 0), ir::Dims(shape.size(), 1), shape};
  for (ir::Extent& extent : std::views::reverse(first.shape)) {
    int64_t count = wanted;
    while (count > 0 && !SurelyAtMost(count, extent)) --count;
    if (count > 0) extent = count;
    wanted = count > 0 ? wanted / count : 1;
  }
  return first;
}

}  // namespace

void ErrorEstimate::Note(ValueId addition) {
  if (std::ranges::count(additions, addition) > 0) return;
  additions.push_back(addition);
  std::ranges::sort(additions, std::greater());
  additions.resize(std::min(additions.size(), kMostAdditions));
}

MaybeError ErrorAnalysis::Fresh(ValueId value) const {
  if (!IsNew(value)) return std::nullopt;
  return ErrorEstimate{.degrees_of_freedom =
                           DegreesOfFreedom(program_.type(value))};
}

void ErrorAnalysis::Inherit(ErrorEstimate& result, const ErrorEstimate& operand,
                            Quantity for_sums, Quantity for_others) {
  FormulaBuilder& f = formula_;
  result.summation =
      f.Larger(result.summation, f.Product(operand.summation, for_sums));
  result.cancellation = f.Larger(result.cancellation,
                                 f.Product(operand.cancellation, for_others));
  result.underflow =
      f.Larger(result.underflow, f.Product(operand.underflow, for_others));
  if (operand.low_rank_solve) result.low_rank_solve = operand.low_rank_solve;
  for (const ValueId addition : operand.additions) result.Note(addition);
  result.from_exact_difference |= operand.from_exact_difference;
}

bool ErrorAnalysis::IsFromExactDifference(ValueId value) const {
  const ErrorEstimate& error = *errors_[value];
  return error.from_exact_difference ||
         (!error.additions.empty() && !error.carried &&
          baseline_.OpensExactDifference(value));
}

bool ErrorAnalysis::MayBeSmallByChance(ValueId value) const {
  return errors_[value]->degrees_of_freedom <=
             std::ssize(kAllowanceForChance) &&
         !IsFromExactDifference(value);
}

double ErrorAnalysis::AllowanceForChance(ValueId value) const {
  return MayBeSmallByChance(value)
             ? kAllowanceForChance[errors_[value]->degrees_of_freedom - 1]
             : 1;
}

void ErrorAnalysis::Require(ValueId value, absl::string_view demand,
                            Quantity loss) {
  if (loss == kZero) return;
  Quantity& known = losses_[{norms_.Base(value), demand}];
  known = formula_.Larger(known, loss);
}

void ErrorAnalysis::Check(ValueId value) {
  if (!errors_[value]) return;
  const ErrorEstimate error =
      RelativeToWrittenSolve(value, *errors_[value], *this);
  opens_difference_ |= IsFromExactDifference(value);
  CheckNorm(value, error);
  if (IsComparedWithItself(program_, value)) CheckRows(value, error);
  CheckUnderflow(value, error);
  CheckWholeNumbers(value, error);
  CheckAdditions(value, error);
}

void ErrorAnalysis::CheckNorm(ValueId value, const ErrorEstimate& error) {
  FormulaBuilder& f = formula_;
  const Quantity size = norms_.Measured(value, Norm::kLargest);
  const double allowance = AllowanceForChance(value);
  const Quantity lost_anyway = allowance > 1 ? error.summation : kZero;
  const Quantity loss =
      f.Larger(f.Ratio(error.summation, f.Scaled(size, allowance)),
               f.Ratio(f.Larger(error.cancellation, error.underflow),
                       f.Larger(size, lost_anyway)));
  const Quantity overflow =
      f.Ratio(size, f.Constant(std::numeric_limits<double>::max()));
  Require(value, kKeepsDigits,
          f.Larger(f.Scaled(loss, 1 / kMaxLoss), overflow));
}

// A row that cancels as a whole may have had one error in all its elements as
// written, which their differences would not show. So each row and column that
// is not zero must stand out from the error, as the whole value does.
void ErrorAnalysis::CheckRows(ValueId value, const ErrorEstimate& error) {
  using enum ir::Function;
  const ValueId base = norms_.Base(value);
  const ir::Shape shape = norms_.type(base).shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (SurelyLess(shape[axis], kLeastRow) ||
        shape[axis] == ir::NumElements(shape))
      continue;
    const ValueId sizes =
        norms_.Emit(ir::Reduce{kMaximum, {axis}}, {norms_.Map(kAbs, {base})});
    const ValueId nonzero = norms_.Map(
        kWhere, {norms_.Map(kEqual, {sizes, norms_.Filled(sizes, 0)}),
                 norms_.Filled(sizes, INFINITY), sizes});
    const Quantity least = norms_.Measured(nonzero, Norm::kSmallest);
    Quantity loss =
        formula_.Ratio(error.summation, formula_.Scaled(least, kMaxLossInRow));
    if (!SurelyAtMost(kLeastRow, shape[axis])) {
      // This is at most one in a call whose rows are too short.
      loss = formula_.Smaller(loss,
                              formula_.Ratio(norms_.Count(shape[axis]),
                                             formula_.Constant(kLeastRow - 1)));
    }
    Require(value, kKeepsDigits, loss);
  }
}

// Underflow must cost the smallest element no digits, or else stay below the
// least normal number.
void ErrorAnalysis::CheckUnderflow(ValueId value, const ErrorEstimate& error) {
  FormulaBuilder& f = formula_;
  const ir::DType dtype = program_.type(value).dtype;
  const Quantity allowed =
      f.Larger(f.Scaled(norms_.Measured(value, Norm::kSmallest), kMaxLoss),
               f.Constant(LeastNormal(dtype) / Epsilon(dtype)));
  Require(value, kKeepsDigits, f.Ratio(error.underflow, allowed));
}

// Sums of whole numbers are exact below 2 / eps. If a new one may have passed
// that, the written program may have exactly an element that is still below.
void ErrorAnalysis::CheckWholeNumbers(ValueId value,
                                      const ErrorEstimate& error) {
  FormulaBuilder& f = formula_;
  const Quantity terms = f.Larger(error.summation, error.cancellation);
  if (terms == kZero) return;
  const ValueId base = norms_.Base(value);
  const auto [dtype, shape] = program_.type(base);
  const ir::Slice first = FirstElements(shape, kWholeNumberSample);
  const ValueId sample =
      first.shape == shape ? base : norms_.Emit(first, {base});
  const ValueId fractions =
      norms_.Map(ir::Function::kSubtract,
                 {sample, norms_.Map(*ir::FindFunction("rint"), {sample})});
  // Each of these exceeds one if it is so.
  const Quantity is_whole = f.Ratio(f.Constant(LeastNormal(dtype)),
                                    norms_.Measured(fractions, Norm::kLargest));
  const Quantity may_round = f.Scaled(terms, Epsilon(dtype));
  const Quantity may_be_exact = f.Ratio(f.Constant(2 / Epsilon(dtype)),
                                        norms_.Measured(base, Norm::kSmallest));
  Require(value, kKeepsDigits,
          f.Smaller(is_whole, f.Smaller(may_round, may_be_exact)));
}

// An addition that only splits a written sum has that sum's terms.
void ErrorAnalysis::CheckAdditions(ValueId value, const ErrorEstimate& error) {
  const int opened = baseline_.OpenedSums(value);
  if (opened == 0) return;
  // In `Xᵀ (X w - y)` the written program rounds `X w`, and so could lose as
  // much as `G w - c` does. That goes to zero as a solver converges, by design.
  const bool is_residual = opened == 1 && !IsFromExactDifference(value);
  for (const ValueId addition : error.additions) {
    if (addition != error.additions[0] && norms_.IsSampled(addition)) continue;
    if (is_residual && IsOnlyAnAddend(program_, addition)) continue;
    // A correction of low rank has a guard of its own, on its leverage.
    if (!IsLowRankCorrection(addition)) {
      Require(addition, kCancelsByChance, Cancellation(addition, *this));
    }
    if (opened > 1) {
      Require(addition, kCancelsByChance,
              DiagonalCancellation(addition, *this));
    }
  }
}

void ErrorAnalysis::CheckOperands(ValueId value) {
  for (const ValueId operand : Operands(value)) Check(operand);
}

void ErrorAnalysis::CheckSmallest(ValueId value, ir::Function function) {
  Check(value);
  // Taking sizes leaves each small element as small, and as wrong.
  const ir::Node& base = program_.nodes[norms_.Base(value)];
  if (base.Applies(ir::Function::kAbs)) {
    CheckSmallest(base.operands[0], function);
  }
  if (!errors_[value] || norms_.DistinctElements(value) == 1) return;
  FormulaBuilder& f = formula_;
  const ErrorEstimate& error = *errors_[value];
  const double eps = Epsilon(program_.type(value).dtype);
  Quantity size = norms_.Measured(value, Norm::kSmallest);
  Quantity loss =
      f.Scaled(f.Ratio(f.Larger(error.summation, error.cancellation), size),
               kSignMargin * eps);
  loss = f.Larger(loss, f.Scaled(f.Ratio(error.underflow, size), 1 / kMaxLoss));
  if (function == ir::Function::kDivide || function == ir::Function::kLog) {
    // For an exact zero, as in `inv(inv(A))`, the written program may have a
    // rounding error, and so a finite result.
    const double least = LeastNormal(program_.type(value).dtype);
    loss = f.Larger(loss, f.Ratio(f.Constant(least), size));
  }
  if (IsFromExactDifference(value)) {
    // The written program may have even the smallest to full precision.
    if (function == ir::Function::kSqrt) {
      size = f.Root(f.Product(size, norms_.Measured(value, Norm::kLargest)));
    }
    loss = f.Larger(loss,
                    f.Scaled(f.Ratio(error.cancellation, size), 1 / kMaxLoss));
  }
  Require(value, "no element so small that its errors matter", loss);
}

std::vector<Quantity> ErrorAnalysis::Losses() const {
  std::vector<Quantity> losses;
  losses.reserve(losses_.size());
  for (const auto& [guard, loss] : losses_) losses.push_back(loss);
  return losses;
}

// Only readings that the guards take anyway are tested for NaN.
void ErrorAnalysis::WaiveForNans() {
  std::vector<bool> regrouped;
  regrouped.reserve(errors_.size());
  for (const MaybeError& error : errors_)
    regrouped.push_back(error.has_value());
  const std::vector<ir::ValueIds> nan_sources =
      FindNanSources(program_, regrouped);
  const std::vector<bool> needed = formula_.Needed(Losses());

  for (auto& [guard, loss] : losses_) {
    for (const ValueId source : nan_sources[guard.first]) {
      for (const Norm::Kind kind :
           {Norm::kLargest, Norm::kSmallest, Norm::kRms}) {
        const Quantity reading = norms_.Reading({source, kind});
        if (reading < std::ssize(needed) && needed[reading]) {
          loss = formula_.UnlessNan(loss, reading);
        }
      }
    }
  }
}

void ErrorAnalysis::RequireElements() {
  std::vector<ValueId> watched;
  watched.reserve(losses_.size());
  for (const auto& [guard, loss] : losses_) watched.push_back(guard.first);
  for (const int32_t reading : formula_.Readings(Losses())) {
    const Norm norm = Norms::OfReading(reading);
    if (!norm.is_of_count()) watched.push_back(norm.value);
  }
  for (const ir::Extent extent : norms_.ExtentsBehind(watched)) {
    Require(watched[0], "from no empty array",
            formula_.Ratio(formula_.Constant(1), norms_.Count(extent)));
  }
}

std::optional<Guarded> ErrorAnalysis::Finish() && {
  if (losses_.empty()) return std::nullopt;
  WaiveForNans();
  RequireElements();
  Guarded guarded = {.opens_difference = opens_difference_};
  Quantity worst = kZero;
  for (const auto& [guard, loss] : losses_) {
    const auto& [value, demand] = guard;
    worst = formula_.Larger(worst, loss);
    guarded.guards.push_back(
        {program_.nodes[value].origin.position,
         ir::ToToyExpression(program_, value, kWatchedColumns), demand});
  }
  std::vector<int32_t> readings;
  guarded.verdict = formula_.Finish(worst, readings);
  std::vector<Norm> norms(readings.size());
  std::ranges::transform(readings, norms.begin(), Norms::OfReading);
  guarded.program = norms_.Attach(norms);
  return guarded;
}

}  // namespace yolk::guard
