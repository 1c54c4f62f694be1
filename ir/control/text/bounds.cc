#include "ir/control/text/bounds.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "ir/sizes.h"

namespace yolk::ir::text {
namespace {

// Steps of one proof. The slices of Toy and NumPy take a few dozen.
constexpr int kBudget = 1000;
// Nothing is learned from larger numbers, whose sums and products may wrap.
constexpr int64_t kLargestCoefficient = int64_t{1} << 24;
constexpr size_t kMostTerms = 8;

bool IsSmall(Extent x) {
  const std::vector<Extent::Term> terms = x.terms();
  return terms.size() <= kMostTerms &&
         std::ranges::all_of(terms, [](const Extent::Term& term) {
           return term.factors.size() <= 2 &&
                  term.coefficient >= -kLargestCoefficient &&
                  term.coefficient <= kLargestCoefficient;
         });
}

}  // namespace

Extent Substituted(Extent x, absl::FunctionRef<Extent(const Symbol&)> value) {
  Extent sum = 0;
  for (const auto& [factors, coefficient] : x.terms()) {
    Extent product = coefficient;
    for (const Symbol& factor : factors) product *= value(factor);
    sum += product;
  }
  return sum;
}

Bounds::Bounds(std::vector<bool> is_settled)
    : is_settled_(std::move(is_settled)) {
  while (values_.size() < is_settled_.size()) values_.push_back(Add({}));
}

Extent Bounds::Add(Atom atom) {
  atoms_.push_back(std::move(atom));
  return Extent(Symbol{.id = static_cast<int32_t>(atoms_.size()) - 1});
}

Extent Bounds::ValueOf(VariableId variable) {
  return is_settled_[variable] ? values_[variable] : Add({});
}

Extent Bounds::ValueOf(const Node& node, const Shape& values) {
  using enum Function;
  if (const auto* constant = node.As<Constant>()) {
    return constant->value.GetInteger(0);
  }
  if (!node.As<Elementwise>() || node.operands.size() < 2) return Add({});
  const Extent a = values[node.operands.rbegin()[1]];
  const Extent b = values[node.operands.back()];
  if (node.Applies(kAdd)) return a + b;
  if (node.Applies(kSubtract)) return a - b;
  if (node.Applies(kMultiply)) return a * b;
  if (node.Applies(kWhere)) return Add({.cases = {a, b}});
  if (node.Applies(kMaximum)) return Add({.cases = {a, b}, .lower = {a, b}});
  if (node.Applies(kMinimum)) return Add({.cases = {a, b}, .upper = {a, b}});
  if (node.Applies(kFloorDivide) && b.is_constant() && b.constant() > 0) {
    return Add({.lower = {a - b + 1}, .upper = {a}, .scale = b.constant()});
  }
  return Add({});
}

void Bounds::Learn(const Compute& compute) {
  for (const auto& [symbol, variable] : compute.sizes) {
    const std::optional<Symbol> atom = values_[variable].AsSymbol();
    if (!atom || !is_settled_[variable]) continue;
    Shape& lower = atoms_[atom->id].lower;
    const Extent least = symbol.least * atoms_[atom->id].scale;
    if (std::ranges::count(lower, least) == 0) lower.push_back(least);
  }
  const auto value_of = [&](const Symbol& symbol) {
    return ValueOf(
        std::ranges::find(compute.sizes, symbol, &SizeBinding::symbol)
            ->variable);
  };
  Shape values;
  for (const Node& node : compute.program.nodes) {
    Extent& value = values.emplace_back();
    if (node.type != Type{DType::kI64, {}}) continue;
    if (const auto* input = node.As<Input>()) {
      const Place& place = compute.inputs[input->index];
      value = place.window ? Add({}) : ValueOf(place.variable);
    } else if (const auto* size = node.As<Size>()) {
      value = Substituted(size->extent, value_of);
    } else {
      value = ValueOf(node, values);
    }
    if (!IsSmall(value)) value = Add({});
  }
  for (size_t i = 0; i < compute.outputs.size(); ++i) {
    const auto& [variable, window] = compute.outputs[i];
    if (window || !is_settled_[variable]) continue;
    values_[variable] = values[compute.program.outputs[i]];
  }
}

void Bounds::Learn(const Range& range) {
  if (range.step.variable || !is_settled_[range.counter]) return;
  const auto value_of = [&](const Bound& bound) {
    if (bound.variable) return ValueOf(*bound.variable);
    return IsSmall(bound.constant) ? Extent(bound.constant) : Add({});
  };
  const Extent start = value_of(range.start);
  const Extent stop = value_of(range.stop);
  values_[range.counter] = range.step.constant > 0
                               ? Add({.lower = {start}, .upper = {stop - 1}})
                               : Add({.lower = {stop + 1}, .upper = {start}});
}

bool Bounds::AtMost(Extent a, Extent b, const Shape& shape) const {
  if (SurelyAtMost(a, b)) return true;
  const Symbols symbols = SymbolsOf(b - a);
  if (symbols.empty() || symbols.begin()->id < 0) return false;
  const auto value_of = [&](const Symbol& x) { return values_[x.id]; };
  Shape positives = shape;
  for (Extent& extent : positives) extent = Substituted(extent, value_of);
  int budget = kBudget;
  return IsNeverNegative(Substituted(b - a, value_of), positives, budget);
}

// Takes the latest atom out of `x`, by a bound or else case by case.
bool Bounds::IsNeverNegative(Extent x, const Shape& positives,
                             int& budget) const {
  const auto is_absurd = [](Extent n) {
    return n.is_constant() && n.constant() <= 0;
  };
  if (std::ranges::any_of(positives, is_absurd)) return true;
  if (x.is_constant()) return x.constant() >= 0;
  if (--budget < 0 || !IsSmall(x)) return false;
  const Symbol latest = *SymbolsOf(x).rbegin();
  const Atom& atom = atoms_[latest.id];
  const auto [factor, rest] = Divide(x, Extent(latest));
  if (!factor.is_constant()) return false;

  const int64_t multiple = factor.constant();
  const auto by_bound = [&](Extent bound) {
    return IsNeverNegative(atom.scale * rest + multiple * bound, positives,
                           budget);
  };
  const auto in_case = [&](Extent value) {
    const auto value_of = [&](const Symbol& y) {
      return y == latest ? value : Extent(y);
    };
    Shape others = positives;
    for (Extent& other : others) other = Substituted(other, value_of);
    return IsNeverNegative(rest + multiple * value, others, budget);
  };
  return std::ranges::any_of(multiple > 0 ? atom.lower : atom.upper,
                             by_bound) ||
         (!atom.cases.empty() && std::ranges::all_of(atom.cases, in_case));
}

}  // namespace yolk::ir::text
