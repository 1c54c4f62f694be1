// Polynomials in integers that have bounds, and the bounds that follow for the
// polynomials. Internal.

#ifndef YOLK_IR_CONTROL_ATOMS_H_
#define YOLK_IR_CONTROL_ATOMS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/values.h"
#include "ir/extent.h"

namespace yolk::ir::control {

// Its symbols stand for atoms, which may be negative. So it has the arithmetic
// of an Extent, but only Atoms can say what is sure of it.
using Polynomial = Extent;

// An i64 scalar that is no sum or product: a counter, a parameter, a maximum.
struct Atom {
  // What keeps it from being lower, or from being higher.
  struct Bounds {
    std::vector<Polynomial> list;  // In earlier atoms.
    bool only_one_holds = false;   // If not, each does.
    // Whether it stays of the order of a size on this side.
    bool is_moderate = false;
  };

  ValueId value;
  Bounds lower, upper;
};

class Atoms {
 public:
  // An atom that defines a symbol of `values` is a size, whenever that is made.
  explicit Atoms(const Values& values) : values_(values) {}

  // If its value is an atom already, that one stays.
  Polynomial Add(Atom atom);
  const Atom& operator[](const Symbol& symbol) const {
    return atoms_[symbol.id];
  }

  // A constant that `x` is never below, if one can be found.
  std::optional<int64_t> Least(Polynomial x) const;
  bool AtMost(Polynomial a, Polynomial b) const { return Least(b - a) >= 0; }

  // Whether a few sums and products of it cannot overflow, and whether it
  // cannot be far out on one side.
  bool IsModerate(Polynomial x) const;
  bool IsModerate(Polynomial x, Atom::Bounds Atom::* side) const;

 private:
  std::optional<int64_t> Least(Polynomial x, int& budget) const;

  const Values& values_;
  std::vector<Atom> atoms_;
  absl::flat_hash_map<ValueId, int32_t> indices_;
};

// The sum of the absolute values of its coefficients.
double Weight(Polynomial x);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_ATOMS_H_
