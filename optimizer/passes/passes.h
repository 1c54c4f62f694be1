// Whole-program passes that run around the search. All are exact and linear.

#ifndef YOLK_OPTIMIZER_PASSES_PASSES_H_
#define YOLK_OPTIMIZER_PASSES_PASSES_H_

#include "ir/program.h"

namespace yolk::optimizer {

// Evaluates, as written, what depends on no input or has no elements. Never
// expands a large broadcast, and leaves to run time what would take long or
// depends on a symbol.
ir::Program FoldConstants(const ir::Program& program);

// Does to slices and writes what is always a gain, so that the search need not:
// composes slices, computes only the window of a value that is read, and drops
// writes that change nothing or whose array is never needed whole.
ir::Program NarrowToWindows(const ir::Program& program);

// Takes unit axes off every value, parameters and outputs too, so that rules
// meet each computation in one shape and not in many.
ir::Program DropUnitAxes(const ir::Program& program);

// Gives `program` the parameters and output types of `like`, which differ from
// its own in unit axes alone.
ir::Program RestoreUnitAxes(const ir::Program& program,
                            const ir::Program& like);

// Wraps in `keep` what regrouping must not take apart: differences that meet in
// a product, and the shared operand of a `max` or `min`. A guard on a rule
// could not do it, since other rules first turn (d'd)v into d'(dv).
ir::Program ProtectCancellation(const ir::Program& program);

// Wraps in `keep` each value that is divided by its own sum, norm or maximum.
// Computed once, its errors cancel in the quotient.
ir::Program ProtectNormalized(const ir::Program& program);

// Wraps in `keep` each sum of exact addends, such as `X - mu`, that regrouping
// might multiply out.
ir::Program ProtectExactSums(const ir::Program& program);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_PASSES_PASSES_H_
