#include "ir/extent.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <memory>
#include <tuple>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/check.h"

namespace yolk::ir {
namespace {

using Term = Extent::Term;

// Nothing this large passes a check of shapes, so stopping only avoids
// overflow.
int64_t Saturated(__int128 number) {
  constexpr __int128 kLimit = __int128{1} << 62;
  return static_cast<int64_t>(std::clamp(number, -kLimit, kLimit));
}
int64_t Plus(int64_t a, int64_t b) { return Saturated(__int128{a} + b); }
int64_t Times(int64_t a, int64_t b) { return Saturated(__int128{a} * b); }

// By falling degree. A product of terms keeps this order, as division needs.
bool Leads(const Term& a, const Term& b) {
  return a.factors.size() != b.factors.size()
             ? a.factors.size() > b.factors.size()
             : a.factors < b.factors;
}

// Orders the terms, and adds up those with the same factors.
std::vector<Term> Collected(std::vector<Term> terms) {
  for (Term& term : terms) {
    std::ranges::sort(term.factors);
    term.coefficient = Saturated(term.coefficient);
  }
  std::ranges::sort(terms, Leads);
  std::vector<Term> sum;
  for (Term& term : terms) {
    if (sum.empty() || sum.back().factors != term.factors) {
      sum.push_back(std::move(term));
    } else {
      sum.back().coefficient = Plus(sum.back().coefficient, term.coefficient);
    }
  }
  std::erase_if(sum, [](const Term& term) { return term.coefficient == 0; });
  return sum;
}

std::vector<Term> Product(const std::vector<Term>& a,
                          const std::vector<Term>& b) {
  std::vector<Term> product;
  for (const Term& left : a) {
    for (const Term& right : b) {
      Term& term = product.emplace_back(left);
      term.factors.insert(term.factors.end(), right.factors.begin(),
                          right.factors.end());
      term.coefficient = Times(left.coefficient, right.coefficient);
    }
  }
  return Collected(std::move(product));
}

// With `replace(symbol)`, a list of terms, in the place of each symbol.
std::vector<Term> Substituted(const std::vector<Term>& terms,
                              const auto& replace) {
  std::vector<Term> sum;
  for (const auto& [factors, coefficient] : terms) {
    std::vector<Term> product = {{{}, coefficient}};
    for (const Symbol& symbol : factors)
      product = Product(product, replace(symbol));
    sum.insert(sum.end(), product.begin(), product.end());
  }
  return Collected(std::move(sum));
}

// Each symbol is its least value plus something that is not negative. It is
// enough that, written so, no term is negative.
bool HasNoNegativePart(const std::vector<Term>& terms) {
  // Written so, a term of degree d becomes up to 2^d terms.
  constexpr size_t kMaxDegree = 8;
  const auto is_positive = [](const Term& term) {
    return term.coefficient > 0;
  };
  if (std::ranges::all_of(terms, is_positive)) return true;
  if (!is_positive(terms[0]) || terms[0].factors.size() > kMaxDegree)
    return false;
  const auto from_least = [](const Symbol& symbol) {
    return std::vector<Term>{{{symbol}, 1}, {{}, symbol.least}};
  };
  return std::ranges::all_of(Substituted(terms, from_least), is_positive);
}

int64_t TypicalValue(const std::vector<Term>& terms) {
  int64_t sum = 0;
  for (const auto& [factors, coefficient] : terms) {
    int64_t product = coefficient;
    for (const Symbol& symbol : factors)
      product = Times(product, symbol.typical);
    sum = Plus(sum, product);
  }
  return sum;
}

size_t HashOf(const std::vector<Term>& terms) {
  size_t hash = 0;
  for (const auto& [factors, coefficient] : terms) {
    hash = absl::HashOf(hash, coefficient);
    for (const Symbol& symbol : factors)
      hash = absl::HashOf(hash, symbol.id, symbol.least, symbol.typical);
  }
  return hash;
}

int64_t FloorDivide(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

}  // namespace

struct Extent::Polynomial {
  // The table only grows, and takes no lock, so a fork cannot leave it stuck.
  static const Polynomial* Intern(const std::vector<Term>& terms) {
    static constinit std::array<std::atomic<const Polynomial*>, 1 << 14> lists;
    auto& list = lists[HashOf(terms) % lists.size()];
    const Polynomial* head = list.load();
    while (true) {
      for (const Polynomial* known = head; known; known = known->next) {
        if (known->terms == terms) return known;
      }
      auto added = std::make_unique<Polynomial>(terms, TypicalValue(terms),
                                                HasNoNegativePart(terms), head);
      if (list.compare_exchange_strong(head, added.get()))
        return added.release();
    }
  }

  std::vector<Term> terms;
  int64_t typical;
  bool is_never_negative;
  const Polynomial* next;
};

Extent::Extent(const Symbol& symbol) : Extent(Sum({{{symbol}, 1}})) {}

Extent Extent::Sum(std::vector<Term> terms) {
  terms = Collected(std::move(terms));
  if (terms.empty()) return 0;
  if (terms[0].factors.empty()) return terms[0].coefficient;
  Extent sum;
  sum.bits_ = std::numeric_limits<int64_t>::min() +
              reinterpret_cast<intptr_t>(Polynomial::Intern(terms));
  return sum;
}

const Extent::Polynomial& Extent::polynomial() const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer before.
  return *reinterpret_cast<const Polynomial*>(
      bits_ - std::numeric_limits<int64_t>::min());
}

int64_t Extent::NotConstant() { YOLK_UNREACHABLE(); }

int64_t Extent::TypicalOfSum() const { return polynomial().typical; }

bool Extent::IsNeverNegative(Extent x) {
  return x.is_constant() ? x.bits_ >= 0 : x.polynomial().is_never_negative;
}

std::vector<Term> Extent::terms() const {
  if (!is_constant()) return polynomial().terms;
  if (bits_ == 0) return {};
  return {{{}, bits_}};
}

std::optional<Symbol> Extent::AsSymbol() const {
  if (is_constant()) return std::nullopt;
  const Symbol& first = polynomial().terms[0].factors[0];
  return *this == Extent(first) ? std::optional(first) : std::nullopt;
}

Extent Extent::With(const Sizes& sizes) const {
  if (is_constant()) return *this;
  return Sum(Substituted(polynomial().terms, [&](const Symbol& symbol) {
    const auto size = sizes.find(symbol);
    return std::vector{size == sizes.end() ? Term{{symbol}, 1}
                                           : Term{{}, size->second}};
  }));
}

Extent Extent::Add(Extent a, Extent b, int64_t factor_of_b) {
  if (b == 0) return a;
  if (factor_of_b == 1 && a == 0) return b;
  if (factor_of_b == -1 && a == b) return 0;
  std::vector<Term> sum = a.terms();
  for (Term& term : b.terms()) {
    term.coefficient = Times(term.coefficient, factor_of_b);
    sum.push_back(std::move(term));
  }
  return Sum(std::move(sum));
}

Extent Extent::Multiply(Extent a, Extent b) {
  if (a == 0 || b == 1) return a;
  if (b == 0 || a == 1) return b;
  return Sum(Product(a.terms(), b.terms()));
}

bool Precedes(Extent a, Extent b) {
  if (a.typical() != b.typical()) return a.typical() < b.typical();
  return a != b && a.terms() < b.terms();
}

Division Divide(Extent dividend, Extent divisor) {
  if (dividend.is_constant() && divisor.is_constant()) {
    const int64_t quotient =
        FloorDivide(dividend.constant(), divisor.constant());
    return {quotient, dividend - quotient * divisor};
  }
  if (dividend == divisor) return {1, 0};
  const Term lead = divisor.terms().front();
  Division result;
  // Each step moves the leading term of what is left to the result.
  for (Extent rest = dividend; rest != 0;) {
    const Term first = rest.terms().front();
    if (std::ranges::includes(first.factors, lead.factors)) {
      Term ratio = {{}, FloorDivide(first.coefficient, lead.coefficient)};
      std::ranges::set_difference(first.factors, lead.factors,
                                  std::back_inserter(ratio.factors));
      const Extent step = Extent::Sum({std::move(ratio)});
      result.quotient += step;
      rest -= step * divisor;
    }
    if (rest == 0 || rest.terms().front().factors != first.factors) continue;
    const Extent left = Extent::Sum({rest.terms().front()});
    result.remainder += left;
    rest -= left;
  }
  return result;
}

std::optional<Extent> ExactQuotient(Extent dividend, Extent divisor) {
  if (divisor == 0) return std::nullopt;
  const auto [quotient, remainder] = Divide(dividend, divisor);
  return remainder == 0 ? std::optional(quotient) : std::nullopt;
}

std::string ToString(Extent extent) {
  if (extent.is_constant()) return absl::StrCat(extent.constant());
  std::string text;
  for (const auto& [factors, coefficient] : extent.terms()) {
    std::vector<std::string> parts;
    if (std::abs(coefficient) != 1 || factors.empty())
      parts.push_back(absl::StrCat(std::abs(coefficient)));
    for (const Symbol& symbol : factors) {
      parts.push_back(symbol.name.empty() ? absl::StrCat("n", symbol.id)
                                          : symbol.name);
    }
    const char* sign = coefficient < 0 ? (text.empty() ? "-" : " - ")
                                       : (text.empty() ? "" : " + ");
    absl::StrAppend(&text, sign, absl::StrJoin(parts, " * "));
  }
  return text;
}

}  // namespace yolk::ir
