#include "optimizer/guard/ledger.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "ir/printer.h"
#include "optimizer/guard/matrices.h"
#include "optimizer/guard/spoilers.h"

namespace yolk::guard {
namespace {

using ir::ValueId;

constexpr Term kZero = FormulaBuilder::kZero;

// How many times a value's largest element its noise may be. The promise allows
// 100, and the rest is for the rounding errors that a long sum piles up.
constexpr double kMaxLoss = 16;
// A value of one, two or three numbers is often small by chance, and then loses
// as much when computed as written. It may lose this many times more, which
// normal data exceeds once in some 300 calls.
constexpr double kAllowanceForChance[] = {16, 4, 2};
// An element's sign is sure if it is this many times its estimated error.
constexpr double kSignMargin = 64;

constexpr int kWatchedColumns = 72;

}  // namespace

MaybeNoise Ledger::Fresh(ValueId value) const {
  if (!IsNew(value)) return std::nullopt;
  return Noise{.freedom = program_.type(value).elements()};
}

void Ledger::Inherit(Noise& result, const Noise& operand, Term for_terms,
                     Term for_excess) {
  FormulaBuilder& f = formula_;
  result.of_terms =
      f.Larger(result.of_terms, f.Product(operand.of_terms, for_terms));
  result.excess =
      f.Larger(result.excess, f.Product(operand.excess, for_excess));
  if (operand.excuse) result.excuse = operand.excuse;
  result.from_addition |= operand.from_addition;
  result.from_exact_difference |= operand.from_exact_difference;
}

bool Ledger::IsFromExactDifference(ValueId value) const {
  const Noise& noise = *noises_[value];
  return noise.from_exact_difference ||
         (noise.from_addition && !noise.carried &&
          reference_.OpensExactDifference(value));
}

bool Ledger::MayBeSmallByChance(ValueId value) const {
  return noises_[value]->freedom <= std::ssize(kAllowanceForChance) &&
         !IsFromExactDifference(value);
}

double Ledger::AllowanceForChance(ValueId value) const {
  return MayBeSmallByChance(value)
             ? kAllowanceForChance[noises_[value]->freedom - 1]
             : 1;
}

void Ledger::Require(ValueId value, absl::string_view demand, Term loss) {
  Term& known = losses_[{gauges_.Base(value), demand}];
  known = formula_.Larger(known, loss);
}

void Ledger::Check(ValueId value) {
  if (!noises_[value]) return;
  FormulaBuilder& f = formula_;
  const Noise noise = Excused(value, *noises_[value], *this);
  opens_difference_ |= IsFromExactDifference(value);
  const Term size = gauges_.Measured(value, Gauge::kLargest);
  const double allowance = AllowanceForChance(value);
  const Term lost_anyway = allowance > 1 ? noise.of_terms : kZero;
  const Term loss =
      f.Larger(f.Ratio(noise.of_terms, f.Scaled(size, allowance)),
               f.Ratio(noise.excess, f.Larger(size, lost_anyway)));
  const Term overflow =
      f.Ratio(size, f.Constant(std::numeric_limits<double>::max()));
  Require(value, "finite, and not small beside its terms",
          f.Larger(f.Scaled(loss, 1 / kMaxLoss), overflow));
}

void Ledger::CheckOperands(ValueId value) {
  for (const ValueId operand : Operands(value)) Check(operand);
}

void Ledger::CheckEachElement(ValueId value, ir::Function function) {
  Check(value);
  // Taking sizes leaves each small element as small, and as wrong.
  const ir::Node& base = program_.nodes[gauges_.Base(value)];
  if (base.Applies(ir::Function::kAbs)) {
    CheckEachElement(base.operands[0], function);
  }
  if (!noises_[value] || gauges_.DistinctElements(value) == 1) return;
  FormulaBuilder& f = formula_;
  const Noise& noise = *noises_[value];
  const double eps = Epsilon(program_.type(value).dtype);
  Term size = gauges_.Measured(value, Gauge::kSmallest);
  Term loss = f.Scaled(f.Ratio(f.Larger(noise.of_terms, noise.excess), size),
                       kSignMargin * eps);
  if (IsFromExactDifference(value)) {
    // The written program may have even the smallest to full precision.
    if (function == ir::Function::kSqrt) {
      size = f.Root(f.Product(size, gauges_.Measured(value, Gauge::kLargest)));
    }
    loss = f.Larger(loss, f.Scaled(f.Ratio(noise.excess, size), 1 / kMaxLoss));
  }
  Require(value, "no element so small that its errors matter", loss);
}

// Only readings that the guards take anyway are tested for NaN.
void Ledger::WaiveForNans() {
  std::vector<bool> regrouped;
  regrouped.reserve(noises_.size());
  for (const MaybeNoise& noise : noises_)
    regrouped.push_back(noise.has_value());
  const std::vector<ir::ValueIds> spoilers = FindSpoilers(program_, regrouped);
  std::vector<Term> losses;
  losses.reserve(losses_.size());
  for (const auto& [guard, loss] : losses_) losses.push_back(loss);
  const std::vector<bool> needed = formula_.Needed(losses);

  for (auto& [guard, loss] : losses_) {
    for (const ValueId spoiler : spoilers[guard.first]) {
      for (const Gauge::Kind kind :
           {Gauge::kLargest, Gauge::kSmallest, Gauge::kTypical}) {
        const Term reading = gauges_.Reading({spoiler, kind});
        if (reading < std::ssize(needed) && needed[reading]) {
          loss = formula_.UnlessNan(loss, reading);
        }
      }
    }
  }
}

std::optional<Guarded> Ledger::Finish() && {
  if (losses_.empty()) return std::nullopt;
  WaiveForNans();
  Guarded guarded = {.opens_difference = opens_difference_};
  Term worst = kZero;
  for (const auto& [guard, loss] : losses_) {
    const auto& [value, demand] = guard;
    worst = formula_.Larger(worst, loss);
    guarded.guards.push_back(
        {program_.nodes[value].origin.position,
         ir::ToToyExpression(program_, value, kWatchedColumns), demand});
  }
  std::vector<int32_t> readings;
  guarded.verdict = formula_.Finish(worst, readings);
  std::vector<Gauge> gauges(readings.size());
  std::ranges::transform(readings, gauges.begin(), Gauges::OfReading);
  guarded.program = gauges_.Attach(gauges);
  return guarded;
}

}  // namespace yolk::guard
