// The error of a value, for each form of operation, given that of its operands.
// Each function also sets the guards that the operands need. `value` is a float
// that has elements. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_PROPAGATION_H_
#define YOLK_OPTIMIZER_GUARD_PROPAGATION_H_

#include <concepts>

#include "ir/form.h"
#include "optimizer/guard/error_analysis.h"

namespace yolk::guard {

// For an operation that OnlyPicks, whatever its form.
MaybeError ErrorOfPicked(ir::ValueId value, ErrorAnalysis& analysis);

MaybeError ErrorOf(const ir::form::Map& map, ir::ValueId value,
                   ErrorAnalysis& analysis);
MaybeError ErrorOf(const ir::form::Fold& fold, ir::ValueId value,
                   ErrorAnalysis& analysis);
MaybeError ErrorOf(const ir::form::Scan& scan, ir::ValueId value,
                   ErrorAnalysis& analysis);
MaybeError ErrorOf(const ir::form::IndexedWrite& write, ir::ValueId value,
                   ErrorAnalysis& analysis);

template <typename Form, typename... Listed>
concept OneOf = (std::same_as<Form, Listed> || ...);

// An operation of these forms gets operands that have passed a guard, and if it
// is new its result must be finite. matrices.h has the other forms.
template <OneOf<ir::form::Source, ir::form::Movement, ir::form::Pieces,
                ir::form::Overwrite, ir::form::IndexedRead>
              Form>
MaybeError ErrorOf(const Form& /*form*/, ir::ValueId value,
                   ErrorAnalysis& analysis) {
  analysis.CheckOperands(value);
  return analysis.Fresh(value);
}

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_PROPAGATION_H_
