// The noise of a value, for each form of operation, given that of its operands.
// Each function also sets the guards that the operands need. `value` is a float
// that has elements. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_FORMS_H_
#define YOLK_OPTIMIZER_GUARD_FORMS_H_

#include <concepts>

#include "ir/form.h"
#include "optimizer/guard/ledger.h"

namespace yolk::guard {

// For an operation that OnlyPicks, whatever its form.
MaybeNoise NoiseOfPicked(ir::ValueId value, Ledger& ledger);

MaybeNoise NoiseOf(const ir::form::Map& map, ir::ValueId value, Ledger& ledger);
MaybeNoise NoiseOf(const ir::form::Fold& fold, ir::ValueId value,
                   Ledger& ledger);
MaybeNoise NoiseOf(const ir::form::Scan& scan, ir::ValueId value,
                   Ledger& ledger);
MaybeNoise NoiseOf(const ir::form::IndexedWrite& write, ir::ValueId value,
                   Ledger& ledger);

template <typename Form, typename... Listed>
concept OneOf = (std::same_as<Form, Listed> || ...);

// An operation of these forms gets operands that have passed a guard, and if it
// is new its result must be finite. matrices.h has the routines.
template <OneOf<ir::form::Source, ir::form::Movement, ir::form::Pieces,
                ir::form::Overwrite, ir::form::IndexedRead, ir::form::Composite>
              Form>
MaybeNoise NoiseOf(const Form& /*form*/, ir::ValueId value, Ledger& ledger) {
  ledger.CheckOperands(value);
  return ledger.Fresh(value);
}

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_FORMS_H_
