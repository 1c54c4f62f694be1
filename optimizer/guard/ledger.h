// Follows the rounding errors of new arithmetic to where the written program's
// own arithmetic, a function or an output takes over, and sets a guard there.
// Internal.

#ifndef YOLK_OPTIMIZER_GUARD_LEDGER_H_
#define YOLK_OPTIMIZER_GUARD_LEDGER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "optimizer/guard/formula.h"
#include "optimizer/guard/gauges.h"
#include "optimizer/guard/guards.h"
#include "optimizer/guard/reference.h"

namespace yolk::guard {

// The digits that a written solve is sure to lose if its matrix is a diagonal
// plus a product of low rank. The regrouped form may lose as many.
struct Excuse {
  Term loss;    // Of a quadratic form, as a multiple of eps.
  Term spread;  // Of the pivots of the small matrix.
  int64_t order;
  int64_t rank;
};

// The error that new arithmetic has left in the worst element of a value,
// beyond rounding that element itself. In units of eps, so that it compares
// with the value's size.
struct Noise {
  // From rounding the terms of sums of products. The written program has the
  // same terms in another order, and as a rule about as much of this.
  Term of_terms = FormulaBuilder::kZero;
  // From additions that cancel, and from underflow. The written program may
  // have none of this.
  Term excess = FormulaBuilder::kZero;
  // Set from the small solve of Woodbury's identity to the next addition.
  std::optional<Excuse> excuse;
  // How many numbers must be small at once for the value to be.
  int64_t freedom = 0;
  bool from_addition = false;  // Whether a new addition is behind it.
  // Whether it has since gone through arithmetic as written, and if so whether
  // it stems from an exact difference: see Reference::OpensExactDifference.
  bool carried = false;
  bool from_exact_difference = false;
};

// Nullopt for a value that is computed as written.
using MaybeNoise = std::optional<Noise>;

// The noise of the values seen so far, and the guards that they have needed.
class Ledger {
 public:
  // The references must outlive this. See Gauges for `whole_elements`.
  Ledger(const ir::Program& program, const Reference& reference,
         int64_t whole_elements)
      : program_(program),
        reference_(reference),
        gauges_(program, whole_elements, formula_) {}

  const ir::Program& program() const { return program_; }
  const ir::ValueIds& Operands(ir::ValueId value) const {
    return program_.nodes[value].operands;
  }
  bool IsNew(ir::ValueId value) const { return reference_.IsNew(value); }
  const Reference& reference() const { return reference_; }
  FormulaBuilder& formula() { return formula_; }
  Gauges& gauges() { return gauges_; }

  // Gives the next value its noise.
  void Record(const MaybeNoise& noise) { noises_.push_back(noise); }
  const MaybeNoise& noise(ir::ValueId value) const { return noises_[value]; }

  // What an operation starts from. If it is new, its result is rounded and may
  // overflow, even though it has no noise yet.
  MaybeNoise Fresh(ir::ValueId value) const;

  // Adds to `result` an operand's noise, with a factor for each kind.
  void Inherit(Noise& result, const Noise& operand, Term for_terms,
               Term for_excess);

  // These two require a value that has noise.
  bool IsFromExactDifference(ir::ValueId value) const;
  // Whether it is so few numbers that ordinary data often makes them all small.
  bool MayBeSmallByChance(ir::ValueId value) const;

  // Sets a guard on `value`, which holds if `loss` is at most one. `demand`, a
  // literal, says so in words.
  void Require(ir::ValueId value, absl::string_view demand, Term loss);

  // Requires `value` to be finite, and not small beside its noise, if it has
  // any.
  void Check(ir::ValueId value);
  void CheckOperands(ir::ValueId value);
  // The same of each element, for a `function` that magnifies the errors of the
  // small ones, such as a root, a logarithm or a division.
  void CheckEachElement(ir::ValueId value, ir::Function function);

  // Nullopt if no guard was set.
  std::optional<Guarded> Finish() &&;

 private:
  double AllowanceForChance(ir::ValueId value) const;
  // Waives each guard where a NaN makes its value NaN however it is computed.
  void WaiveForNans();

  const ir::Program& program_;
  const Reference& reference_;
  FormulaBuilder formula_;
  Gauges gauges_;
  std::vector<MaybeNoise> noises_;
  std::map<std::pair<ir::ValueId, absl::string_view>, Term> losses_;
  bool opens_difference_ = false;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_LEDGER_H_
