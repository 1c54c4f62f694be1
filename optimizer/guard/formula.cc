#include "optimizer/guard/formula.h"

#include <algorithm>
#include <bit>

namespace yolk::guard {
namespace {

bool IsRead(const YolkTerm& term) {
  return term.kind == kYolkReadF32 || term.kind == kYolkReadF64;
}

// A term of one operand has it as both.
bool HasOperands(const YolkTerm& term) {
  return term.kind != kYolkNumber && !IsRead(term);
}

}  // namespace

bool Formula::IsValid() const {
  const auto below = [](int32_t index, int64_t limit) {
    return index >= 0 && index < limit;
  };
  for (Quantity i = 0; i < std::ssize(terms); ++i) {
    const YolkTerm& term = terms[i];
    if (term.kind < 0 || term.kind > kYolkUnlessNan ||
        (IsRead(term) && !below(term.a, num_readings)) ||
        (HasOperands(term) && !(below(term.a, i) && below(term.b, i)))) {
      return false;
    }
  }
  return num_readings >= 0 && num_readings <= std::ssize(terms);
}

bool Formula::Holds(absl::Span<const YolkReading> readings) const {
  return YolkHolds(terms.data(), std::ssize(terms), readings.data()) != 0;
}

Quantity FormulaBuilder::Constant(double value) {
  return Add({.kind = kYolkNumber, .constant = value});
}

Quantity FormulaBuilder::Read(int32_t reading, ir::DType dtype) {
  return Add({dtype == ir::DType::kF32 ? kYolkReadF32 : kYolkReadF64, reading});
}

Quantity FormulaBuilder::Root(Quantity a) {
  return a == kZero || IsOne(a) ? a : Add({kYolkRoot, a, a});
}

Quantity FormulaBuilder::Product(Quantity a, Quantity b) {
  if (a == kZero || b == kZero) return kZero;
  if (IsOne(a) || IsOne(b)) return IsOne(a) ? b : a;
  return Add({kYolkProduct, std::min(a, b), std::max(a, b)});
}

Quantity FormulaBuilder::Ratio(Quantity a, Quantity b) {
  return a == kZero || IsOne(b) ? a : Add({kYolkRatio, a, b});
}

Quantity FormulaBuilder::Larger(Quantity a, Quantity b) {
  if (a == b || a == kZero || b == kZero) return std::max(a, b);
  return Add({kYolkLarger, std::min(a, b), std::max(a, b)});
}

Quantity FormulaBuilder::Smaller(Quantity a, Quantity b) {
  if (a == b || a == kZero || b == kZero) return std::min(a, b);
  return Add({kYolkSmaller, std::min(a, b), std::max(a, b)});
}

Quantity FormulaBuilder::UnlessNan(Quantity a, Quantity b) {
  return a == kZero || b == kZero ? a : Add({kYolkUnlessNan, a, b});
}

std::vector<bool> FormulaBuilder::Needed(
    absl::Span<const Quantity> results) const {
  std::vector<bool> needed(terms_.size());
  for (const Quantity result : results) needed[result] = true;
  for (Quantity i = std::ssize(terms_) - 1; i >= 0; --i) {
    if (needed[i] && HasOperands(terms_[i])) {
      needed[terms_[i].a] = needed[terms_[i].b] = true;
    }
  }
  return needed;
}

std::vector<int32_t> FormulaBuilder::Readings(
    absl::Span<const Quantity> results) const {
  const std::vector<bool> needed = Needed(results);
  std::vector<int32_t> readings;
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (needed[i] && IsRead(terms_[i])) readings.push_back(terms_[i].a);
  }
  return readings;
}

Formula FormulaBuilder::Finish(Quantity result,
                               std::vector<int32_t>& readings) const {
  readings = Readings({result});
  const std::vector<bool> needed = Needed({result});
  std::vector<Quantity> renumbered(terms_.size());
  Formula formula;
  for (Quantity i = 0; i <= result; ++i) {
    if (!needed[i]) continue;
    YolkTerm term = terms_[i];
    if (IsRead(term)) {
      term.a = formula.num_readings++;
    } else if (HasOperands(term)) {
      term.a = renumbered[term.a];
      term.b = renumbered[term.b];
    }
    renumbered[i] = formula.terms.size();
    formula.terms.push_back(term);
  }
  return formula;
}

Quantity FormulaBuilder::Add(YolkTerm term) {
  const auto& [kind, a, b, constant] = term;
  const auto [known, is_new] = known_.try_emplace(
      std::tuple(kind, a, b, std::bit_cast<uint64_t>(constant)), terms_.size());
  if (is_new) terms_.push_back(term);
  return known->second;
}

}  // namespace yolk::guard
