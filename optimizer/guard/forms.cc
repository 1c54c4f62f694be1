#include "optimizer/guard/forms.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "optimizer/guard/matrices.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;
namespace form = ir::form;

// Each product passes on a little less noise than estimated, or the scatter of
// the estimates would build up along a chain of hundreds.
constexpr double kDamping = 0.8;

// The largest of `count` random errors, as a multiple of the typical one.
double PeakFactor(int64_t count) { return std::sqrt(1 + std::log(count)); }

// Whether `function` magnifies the errors of this operand's small elements.
bool IsSingular(Function function, size_t operand) {
  const absl::string_view name = ir::Info(function).name;
  return name == "atan2" ||
         (operand == 0 && (name == "sqrt" || name == "cbrt" || name == "pow" ||
                           (absl::StartsWith(name, "log") && name != "log1p")));
}

// What to add the noise of `value`'s operands to.
Noise& Receiver(MaybeNoise& result, ValueId value, const Ledger& ledger) {
  if (!result) {
    result = {.freedom = ledger.program().type(value).elements(),
              .carried = true};
  }
  return *result;
}

// The noise of an elementwise operation's operand, as far as it goes on.
// Arithmetic as written does the same harm to both programs, so a guard goes
// before it, and that is the end of the matter. But a few numbers are better
// judged by what they add up to, and where the written program has exact zeros,
// a scale can yet magnify what the regrouped one has there.
MaybeNoise Entering(ValueId value, ValueId operand, Ledger& ledger) {
  MaybeNoise noise = ledger.noise(operand);
  if (!noise || ledger.IsNew(value)) return noise;
  if (ledger.MayBeSmallByChance(operand)) return noise;
  noise->from_exact_difference = ledger.IsFromExactDifference(operand);
  if (!noise->carried || !noise->from_exact_difference) ledger.Check(operand);
  return noise->from_exact_difference ? noise : std::nullopt;
}

// Underflow costs up to eps times the least normal number, for each of `count`
// products of factors of these sizes, unless one is zero throughout.
Term Underflow(ValueId value, Term a, Term b, double count, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  const double least = LeastNormal(ledger.program().type(value).dtype);
  return f.Smaller(f.Constant(least * std::sqrt(count)),
                   f.Scaled(f.Product(a, b), 1 / least));
}

// A product is small if a factor is.
void Constrain(Noise& product, const Noise& factor) {
  if (factor.of_terms == FormulaBuilder::kZero) return;
  product.freedom = std::min(product.freedom, factor.freedom);
}

// Whether regrouping can have taken `value` out of a sum.
bool IsProductOrSum(ValueId value, Ledger& ledger) {
  value = ledger.gauges().Base(value);
  const ir::Node& node = ledger.program().nodes[value];
  return node.Applies(Function::kMultiply) || node.Applies(Function::kDivide) ||
         std::holds_alternative<form::Fold>(ledger.program().form(value));
}

MaybeNoise OfAddition(ValueId value, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  const Gauges& gauges = ledger.gauges();
  MaybeNoise result = ledger.Fresh(value);
  const Term one = f.Constant(1);
  int64_t freedom = 1;
  // A value that cancels itself takes along what the written program rounded.
  const ir::ValueIds& operands = ledger.Operands(value);
  bool on_rounded =
      ledger.program().nodes[value].Applies(Function::kSubtract) &&
      gauges.Base(operands[0]) == gauges.Base(operands[1]);
  for (const ValueId operand : operands) {
    const MaybeNoise noise = Entering(value, operand, ledger);
    freedom = std::max(
        freedom, noise ? noise->freedom : gauges.DistinctElements(operand));
    if (noise)
      ledger.Inherit(Receiver(result, value, ledger), *noise, one, one);
    on_rounded |= noise.has_value() || IsProductOrSum(operand, ledger);
  }
  if (!result) return result;
  result->freedom = freedom;
  if (on_rounded && ledger.IsNew(value)) {
    // Where they cancel both are large, so either will show it.
    const ValueId cheaper = std::ranges::min(
        ledger.Operands(value), {},
        [&](ValueId operand) { return gauges.CostOfLargest(operand); });
    result->excess = f.Larger(result->excess, gauges.Largest(cheaper));
    result->from_addition = true;
  }
  return Excused(value, *result, ledger);
}

MaybeNoise OfScaling(ValueId value, bool divides, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  Gauges& gauges = ledger.gauges();
  const ir::ValueIds& operands = ledger.Operands(value);
  const auto largest_factor = [&](int side) {
    return divides && side == 1
               ? f.Ratio(f.Constant(1),
                         gauges.Measured(operands[1], Gauge::kSmallest))
               : gauges.Largest(operands[side]);
  };
  MaybeNoise result = ledger.Fresh(value);
  if (result) {
    const Term factor =
        divides ? f.Ratio(f.Constant(1), gauges.Typical(operands[1]))
                : gauges.Typical(operands[1]);
    // Any quotient may underflow, unless its dividend is zero.
    result->excess = Underflow(
        value, gauges.Typical(operands[0]),
        divides ? f.Larger(factor, f.Constant(1)) : factor, 1, ledger);
  }
  if (divides) ledger.CheckEachElement(operands[1], Function::kDivide);
  for (int side = 0; side < (divides ? 1 : 2); ++side) {
    const ValueId x = operands[side];
    const MaybeNoise noise = Entering(value, x, ledger);
    if (!noise) continue;
    // The noise of terms goes with the size of each element, as a rule.
    const Term largest = largest_factor(1 - side);
    const bool is_even = gauges.DistinctElements(operands[1 - side]) == 1 ||
                         gauges.DistinctElements(x) < gauges.type(x).elements();
    Noise& receiver = Receiver(result, value, ledger);
    ledger.Inherit(
        receiver, *noise,
        is_even ? largest : f.Ratio(gauges.Typical(value), gauges.Typical(x)),
        largest);
    Constrain(receiver, *noise);
  }
  return result;
}

// For an operation that chooses among elements by their values. It can hide an
// infinity, and may choose just those that the written program has exactly.
MaybeNoise OfChoice(ValueId value, Ledger& ledger) {
  ledger.CheckOperands(value);
  MaybeNoise result = ledger.Fresh(value);
  const Term one = ledger.formula().Constant(1);
  for (const ValueId operand : ledger.Operands(value)) {
    if (!ledger.noise(operand) || !ledger.IsFromExactDifference(operand)) {
      continue;
    }
    Noise& receiver = Receiver(result, value, ledger);
    ledger.Inherit(receiver, *ledger.noise(operand), one, one);
    receiver.from_exact_difference = true;
  }
  return result;
}

// For an operation that folds its last operand with `function`.
MaybeNoise OfFolding(Function function, ValueId value, Ledger& ledger) {
  if (function == Function::kMultiply) {
    ledger.CheckEachElement(ledger.Operands(value).back(), function);
  }
  if (function != Function::kAdd) return OfChoice(value, ledger);
  ledger.CheckOperands(value);
  MaybeNoise result = ledger.Fresh(value);
  if (!result) return result;
  for (const ValueId operand : ledger.Operands(value)) {
    result->excess = ledger.formula().Larger(result->excess,
                                             ledger.gauges().Largest(operand));
  }
  return result;
}

}  // namespace

MaybeNoise NoiseOfPicked(ValueId value, Ledger& ledger) {
  MaybeNoise result;
  const Term one = ledger.formula().Constant(1);
  for (const ValueId operand : ledger.Operands(value)) {
    const MaybeNoise& noise = ledger.noise(operand);
    if (!noise) continue;
    if (!result) result = {.carried = true};
    ledger.Inherit(*result, *noise, one, one);
    result->carried &= noise->carried;
    result->freedom = std::min(result->freedom + noise->freedom,
                               ledger.program().type(value).elements());
  }
  return result;
}

MaybeNoise NoiseOf(const form::Map& map, ValueId value, Ledger& ledger) {
  const ir::ValueIds& operands = ledger.Operands(value);
  switch (map.function) {
    case Function::kNegate:
      return ledger.noise(operands[0]);
    case Function::kAdd:
    case Function::kSubtract:
      return OfAddition(value, ledger);
    case Function::kMultiply:
    case Function::kDivide:
      return OfScaling(value, map.function == Function::kDivide, ledger);
    case Function::kAbs:
    case Function::kMaximum:
    case Function::kMinimum:
    case Function::kWhere:
      return OfChoice(value, ledger);
    default:
      break;
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (IsSingular(map.function, i)) {
      ledger.CheckEachElement(operands[i], map.function);
    }
  }
  ledger.CheckOperands(value);
  return ledger.Fresh(value);
}

MaybeNoise NoiseOf(const form::Fold& fold, ValueId value, Ledger& ledger) {
  FormulaBuilder& f = ledger.formula();
  Gauges& gauges = ledger.gauges();
  const ir::Type& type = ledger.program().type(value);
  const ir::ValueIds& operands = ledger.Operands(value);
  if (gauges.type(operands[0]).elements() == 0) return std::nullopt;
  MaybeNoise result = ledger.Fresh(value);
  if (!result || fold.function != Function::kAdd) {
    return OfFolding(fold.function, value, ledger);
  }

  double count = 1;
  for (size_t i = type.rank(); i < fold.extents.size(); ++i) {
    count *= fold.extents[i];
  }
  const double peak = PeakFactor(type.elements());
  const Term sizes[] = {
      gauges.Typical(operands[0]),
      operands.size() == 2 ? gauges.Typical(operands[1]) : f.Constant(1)};
  const Term term = f.Product(sizes[0], sizes[1]);
  const Term size = gauges.Typical(value);
  result->of_terms = f.Scaled(term, std::sqrt(count) * peak);
  result->excess = Underflow(value, sizes[0], sizes[1], count, ledger);
  for (size_t side = 0; side < operands.size(); ++side) {
    const ValueId x = operands[side];
    if (gauges.IsSampled(x)) {
      // A sum cannot exceed `count` terms, unless the sample has misled.
      const Term misled = f.Ratio(size, f.Scaled(term, count));
      result->of_terms =
          f.Larger(result->of_terms,
                   f.Scaled(f.Product(size, misled), 1 / std::sqrt(count)));
    }
    const MaybeNoise& noise = ledger.noise(x);
    if (!noise) continue;
    // Errors add up at random, or else just as the elements do.
    const double at_random =
        std::sqrt(count) * peak / PeakFactor(gauges.DistinctElements(x));
    const Term gain = f.Scaled(f.Larger(f.Scaled(sizes[1 - side], at_random),
                                        f.Ratio(size, sizes[side])),
                               kDamping);
    ledger.Inherit(*result, *noise, gain, gain);
    Constrain(*result, *noise);
  }
  return result;
}

MaybeNoise NoiseOf(const form::Scan& scan, ValueId value, Ledger& ledger) {
  return OfFolding(scan.function, value, ledger);
}

MaybeNoise NoiseOf(const form::IndexedWrite& write, ValueId value,
                   Ledger& ledger) {
  return OfFolding(write.function, value, ledger);
}

}  // namespace yolk::guard
