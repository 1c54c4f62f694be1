// Follows the rounding errors of new arithmetic to where the written program's
// own arithmetic, a function or an output takes over, and sets a guard there.
// Internal.

#ifndef YOLK_OPTIMIZER_GUARD_ERROR_ANALYSIS_H_
#define YOLK_OPTIMIZER_GUARD_ERROR_ANALYSIS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "optimizer/guard/baseline.h"
#include "optimizer/guard/formula.h"
#include "optimizer/guard/guards.h"
#include "optimizer/guard/norms.h"

namespace yolk::guard {

// What is known of a written solve with a diagonal plus a product of low rank,
// in whose place the regrouped program solves with a small matrix.
struct LowRankSolve {
  // What the written solve is sure to lose in a quadratic form, as a multiple
  // of eps. The regrouped form may lose as much.
  Quantity loss;
  Quantity spread;     // Of the pivots of the small matrix.
  Quantity condition;  // An estimate of its condition number.
  // At most one if subtracting the low-rank correction leaves each diagonal
  // element of the inverse its digits.
  Quantity leverage;
  ir::Extent order;
  ir::Extent rank;
};

// The error that new arithmetic has left in the worst element of a value,
// beyond rounding that element itself. In units of eps, so that it compares
// with the value's size.
struct ErrorEstimate {
  // Puts it among `additions`.
  void Note(ir::ValueId addition);

  // From rounding the terms of sums of products. The written program has the
  // same terms in another order, and as a rule about as much of this.
  Quantity summation = FormulaBuilder::kZero;
  // From additions that cancel, and from underflow. The written program may
  // have neither.
  Quantity cancellation = FormulaBuilder::kZero;
  Quantity underflow = FormulaBuilder::kZero;
  // Set from the small solve of Woodbury's identity to the next addition.
  std::optional<LowRankSolve> low_rank_solve;
  // How many numbers must be small at once for the value to be.
  int64_t degrees_of_freedom = 0;
  // The last few new additions behind it that may cancel, latest first.
  std::vector<ir::ValueId> additions;
  // Whether it has since gone through arithmetic as written, and if so whether
  // it stems from an exact difference: see Baseline::OpensExactDifference.
  bool carried = false;
  bool from_exact_difference = false;
};

// The degrees of freedom of so many independent numbers. With symbols they are
// taken to be many, which allows the least for chance.
inline int64_t DegreesOfFreedom(const ir::Type& type) {
  return type.shape.is_constant() ? type.elements() : ir::kMaxElements;
}

// Nullopt for a value that is computed as written.
using MaybeError = std::optional<ErrorEstimate>;

// A forward error analysis: the errors of the values seen so far, and the
// guards that they have needed.
class ErrorAnalysis {
 public:
  // The references must outlive this. See Norms for `whole_elements`.
  ErrorAnalysis(const ir::Program& program, const Baseline& baseline,
                int64_t whole_elements)
      : program_(program),
        baseline_(baseline),
        norms_(program, whole_elements, formula_) {}

  const ir::Program& program() const { return program_; }
  const ir::ValueIds& Operands(ir::ValueId value) const {
    return program_.nodes[value].operands;
  }
  bool IsNew(ir::ValueId value) const { return baseline_.IsNew(value); }
  const Baseline& baseline() const { return baseline_; }
  FormulaBuilder& formula() { return formula_; }
  Norms& norms() { return norms_; }

  // Gives the next value its error.
  void Record(const MaybeError& error) { errors_.push_back(error); }
  const MaybeError& error(ir::ValueId value) const { return errors_[value]; }

  // What an operation starts from. If it is new, its result is rounded and may
  // overflow, even though it has no error yet.
  MaybeError Fresh(ir::ValueId value) const;

  // Adds to `result` an operand's error, with a factor for each kind.
  void Inherit(ErrorEstimate& result, const ErrorEstimate& operand,
               Quantity for_sums, Quantity for_others);

  // These two require a value that has error.
  bool IsFromExactDifference(ir::ValueId value) const;
  // Whether it is so few numbers that ordinary data often makes them all small.
  bool MayBeSmallByChance(ir::ValueId value) const;

  // Sets a guard on `value`, which holds if `loss` is at most one. `demand`, a
  // literal, says so in words.
  void Require(ir::ValueId value, absl::string_view demand, Quantity loss);

  // If `value` has an error, requires it to be finite and to have its digits.
  void Check(ir::ValueId value);
  void CheckOperands(ir::ValueId value);
  // The same, before a `function` that magnifies the errors of small elements,
  // such as a root, a logarithm or a division.
  void CheckSmallest(ir::ValueId value, ir::Function function);

  // Notes that `addition` is the last step of Woodbury's identity.
  void NoteLowRankCorrection(ir::ValueId addition) {
    low_rank_corrections_.insert(addition);
  }
  bool IsLowRankCorrection(ir::ValueId value) const {
    return low_rank_corrections_.contains(value);
  }
  // Whether this is the first solve with `factors` from that side.
  bool IsFirstSolve(ir::ValueId factors, bool transposed) {
    return solved_.emplace(factors, transposed).second;
  }

  // Nullopt if no guard was set.
  std::optional<Guarded> Finish() &&;

 private:
  double AllowanceForChance(ir::ValueId value) const;
  void CheckNorm(ir::ValueId value, const ErrorEstimate& error);
  void CheckRows(ir::ValueId value, const ErrorEstimate& error);
  void CheckUnderflow(ir::ValueId value, const ErrorEstimate& error);
  void CheckWholeNumbers(ir::ValueId value, const ErrorEstimate& error);
  void CheckAdditions(ir::ValueId value, const ErrorEstimate& error);
  // Waives each guard where a NaN makes its value NaN however it is computed.
  void WaiveForNans();
  // A measurement of no elements shows nothing, and a factor that has left an
  // empty sum may make NaN of its zero. So such a call falls back.
  void RequireElements();
  // The loss of each guard, in order.
  std::vector<Quantity> Losses() const;

  const ir::Program& program_;
  const Baseline& baseline_;
  FormulaBuilder formula_;
  Norms norms_;
  std::vector<MaybeError> errors_;
  std::map<std::pair<ir::ValueId, absl::string_view>, Quantity> losses_;
  absl::flat_hash_set<ir::ValueId> low_rank_corrections_;
  absl::flat_hash_set<std::pair<ir::ValueId, bool>> solved_;
  bool opens_difference_ = false;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_ERROR_ANALYSIS_H_
