#include "ir/control/atoms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/sizes.h"

namespace yolk::ir::control {
namespace {

// The most polynomials that one question looks at.
constexpr int kSearchBudget = 256;
// Arithmetic on coefficients is exact below this.
constexpr double kMaxWeight = 0x1p61;

}  // namespace

double Weight(Polynomial x) {
  double weight = 0;
  for (const Extent::Term& term : x.terms()) {
    weight += std::abs(static_cast<double>(term.coefficient));
  }
  return weight;
}

Polynomial Atoms::Add(Atom atom) {
  const auto [index, is_new] = indices_.emplace(atom.value, atoms_.size());
  if (is_new) atoms_.push_back(std::move(atom));
  return Polynomial(Symbol{.id = index->second});
}

bool Atoms::IsModerate(Polynomial x) const {
  return std::ranges::all_of(SymbolsOf(x), [&](const Symbol& atom) {
    return IsModerate(Polynomial(atom), &Atom::lower) &&
           IsModerate(Polynomial(atom), &Atom::upper);
  });
}

bool Atoms::IsModerate(Polynomial x, Atom::Bounds Atom::* side) const {
  const std::optional<Symbol> symbol = x.AsSymbol();
  if (!symbol) return IsModerate(x);
  const Atom& atom = (*this)[*symbol];
  // `max(k, 0)` may be huge, even if something has asked for so many elements.
  return (atom.*side).is_moderate || ((atom.*side).list.empty() &&
                                      values_.symbol_of(atom.value) != nullptr);
}

std::optional<int64_t> Atoms::Least(Polynomial x) const {
  int budget = kSearchBudget;
  return Least(x, budget);
}

// Puts its bounds in the place of the latest atom, so that in `i - j` an inner
// counter `j` becomes `i - 1` before anything is forgotten of `i`.
std::optional<int64_t> Atoms::Least(Polynomial x, int& budget) const {
  if (x.is_constant()) return x.constant();
  if (--budget < 0) return std::nullopt;
  const Symbol latest = *SymbolsOf(x).rbegin();
  const Atom& atom = (*this)[latest];
  const Division parts = Divide(x, Polynomial(latest));
  const Polynomial slope = parts.quotient, rest = parts.remainder;
  const bool rises = Least(slope, budget) >= 0;
  if (!rises && Least(-slope, budget) < 0) return std::nullopt;

  const auto at = [&](Polynomial bound) -> std::optional<int64_t> {
    const bool is_exact =
        Weight(slope) * Weight(bound) + Weight(rest) < kMaxWeight;
    return is_exact ? Least(slope * bound + rest, budget) : std::nullopt;
  };
  // Nullopt is less than any number.
  const Atom::Bounds& bounds = rises ? atom.lower : atom.upper;
  std::optional<int64_t> least;
  for (size_t i = 0; i < bounds.list.size(); ++i) {
    const std::optional<int64_t> found = at(bounds.list[i]);
    least = bounds.only_one_holds && i > 0 ? std::min(least, found)
                                           : std::max(least, found);
  }
  const Symbol* size = values_.symbol_of(atom.value);
  return rises && size != nullptr ? std::max(least, at(size->least)) : least;
}

}  // namespace yolk::ir::control
