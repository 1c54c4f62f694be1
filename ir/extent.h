// Integers that may depend on sizes which only a call knows.

#ifndef YOLK_IR_EXTENT_H_
#define YOLK_IR_EXTENT_H_

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace yolk::ir {

// A size that is known only at run time. See Compute::sizes for how it gets its
// value.
struct Symbol {
  auto operator<=>(const Symbol&) const = default;

  int32_t id = 0;       // No two in a procedure have the same one.
  int64_t least = 0;    // No value is smaller. It is not negative.
  int64_t typical = 2;  // What forms and schedules are chosen for.
  std::string name;     // For messages.
};

// A value for each of some symbols.
using Sizes = std::map<Symbol, int64_t>;

// A constant, or a polynomial in symbols. It serves for extents, strides and
// offsets, and is as cheap to copy and to compare as a number.
//
// Two are equal if they agree for all values of the symbols. Unequal ones may
// still agree in some call: `n != 0` is true, and yet `n` may be zero. There is
// no `<`. Ask what is sure, or compare typical values where only speed depends
// on the answer.
class Extent {
 public:
  struct Term {
    auto operator<=>(const Term&) const = default;

    std::vector<Symbol> factors;  // Ascending. A symbol may repeat.
    int64_t coefficient;
  };

  constexpr Extent() = default;
  // A number below -2^62 becomes that.
  template <std::integral T>
  constexpr Extent(T constant)  // NOLINT(google-explicit-constructor)
      : bits_(std::max(static_cast<int64_t>(constant), kLeastConstant)) {}
  explicit Extent(const Symbol& symbol);
  static Extent Sum(std::vector<Term> terms);

  bool is_constant() const { return bits_ >= kLeastConstant; }
  // Requires is_constant().
  int64_t constant() const { return is_constant() ? bits_ : NotConstant(); }
  // With each symbol at its typical value.
  int64_t typical() const { return is_constant() ? bits_ : TypicalOfSum(); }

  // In an order that is the same on every run. None has a coefficient of zero.
  std::vector<Term> terms() const;
  // The symbol, if it is nothing else.
  std::optional<Symbol> AsSymbol() const;
  // Symbols that `sizes` lacks stay. Coefficients stop at 2^62.
  Extent With(const Sizes& sizes) const;

  friend Extent operator+(Extent a, Extent b) {
    return AreConstant(a, b) ? Extent(a.bits_ + b.bits_) : Add(a, b, 1);
  }
  friend Extent operator-(Extent a, Extent b) {
    return AreConstant(a, b) ? Extent(a.bits_ - b.bits_) : Add(a, b, -1);
  }
  friend Extent operator*(Extent a, Extent b) {
    return AreConstant(a, b) ? Extent(a.bits_ * b.bits_) : Multiply(a, b);
  }
  Extent operator-() const { return 0 - *this; }
  Extent& operator+=(Extent other) { return *this = *this + other; }
  Extent& operator-=(Extent other) { return *this = *this - other; }
  Extent& operator*=(Extent other) { return *this = *this * other; }

  friend bool operator==(Extent a, Extent b) { return a.bits_ == b.bits_; }
  template <typename H>
  friend H AbslHashValue(H h, Extent extent) {
    return H::combine(std::move(h), extent.bits_);
  }

  // Whether the relation can be shown to hold for all values of the symbols.
  // False does not mean that the opposite holds.
  friend bool SurelyAtMost(Extent a, Extent b) {
    return AreConstant(a, b) ? a.bits_ <= b.bits_ : IsNeverNegative(b - a);
  }
  friend bool SurelyLess(Extent a, Extent b) {
    return AreConstant(a, b) ? a.bits_ < b.bits_ : IsNeverNegative(b - a - 1);
  }

 private:
  struct Polynomial;

  // Below this, the bits hold the address of a Polynomial. There is one for
  // each value, and it lasts as long as the process.
  static constexpr int64_t kLeastConstant = -(int64_t{1} << 62);

  static bool AreConstant(Extent a, Extent b) {
    return a.is_constant() && b.is_constant();
  }
  static Extent Add(Extent a, Extent b, int64_t factor_of_b);
  static Extent Multiply(Extent a, Extent b);
  static bool IsNeverNegative(Extent x);
  [[noreturn]] static int64_t NotConstant();
  const Polynomial& polynomial() const;
  int64_t TypicalOfSum() const;

  int64_t bits_ = 0;
};

bool SurelyAtMost(Extent a, Extent b);
bool SurelyLess(Extent a, Extent b);

inline bool SurelyDiffer(Extent a, Extent b) {
  return SurelyLess(a, b) || SurelyLess(b, a);
}

// An order for sorting, which is the same on every run.
bool Precedes(Extent a, Extent b);

// The dividend is `quotient * divisor + remainder`.
struct Division {
  Extent quotient;
  Extent remainder;
};

// Of constants, it rounds down. With symbols it is the long division of
// polynomials, by a divisor that is not the constant zero. Nothing is then
// promised of the remainder's size, so ask what is sure of it.
Division Divide(Extent dividend, Extent divisor);

// Nullopt if there is a remainder, or the divisor is the constant zero.
std::optional<Extent> ExactQuotient(Extent dividend, Extent divisor);

// As source text: "12", "n", "2 * n + 1".
std::string ToString(Extent extent);

}  // namespace yolk::ir

#endif  // YOLK_IR_EXTENT_H_
