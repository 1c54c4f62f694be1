// Internal. Follows the clamps that define a size, to tell that in `A[i, :m]`
// with `m = min(k, 30)` the slice stays within a row of 30.

#ifndef YOLK_IR_CONTROL_TEXT_BOUNDS_H_
#define YOLK_IR_CONTROL_TEXT_BOUNDS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/control/procedure.h"
#include "ir/extent.h"
#include "ir/program.h"
#include "ir/type.h"

namespace yolk::ir::text {

// `x` with `value` of each symbol in its place.
Extent Substituted(Extent x, absl::FunctionRef<Extent(const Symbol&)> value);

class Bounds {
 public:
  Bounds() = default;
  // By variable: whether it has one assignment, which comes before all its
  // uses.
  explicit Bounds(std::vector<bool> is_settled);

  // Each assignment, in the order of the text.
  void Learn(const Compute& compute);
  void Learn(const Range& range);

  // Whether `a <= b` wherever an array of `shape` has elements. The id of each
  // symbol is the variable that holds it, or is negative if there is none.
  bool AtMost(Extent a, Extent b, const Shape& shape) const;

 private:
  // Integers are polynomials in atoms. A symbol's id is an index of `atoms_`,
  // and an atom is described only by earlier ones.
  struct Atom {
    Shape cases;  // It equals one of these.
    Shape lower, upper;
    int64_t scale = 1;  // The bounds are those of this multiple of it.
  };

  Extent Add(Atom atom);
  Extent ValueOf(VariableId variable);
  Extent ValueOf(const Node& node, const Shape& values);
  bool IsNeverNegative(Extent x, const Shape& positives, int& budget) const;

  std::vector<bool> is_settled_;
  Shape values_;  // By variable.
  std::vector<Atom> atoms_;
};

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_BOUNDS_H_
