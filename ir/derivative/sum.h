// Internal. Adding up the terms of a cotangent.

#ifndef YOLK_IR_DERIVATIVE_SUM_H_
#define YOLK_IR_DERIVATIVE_SUM_H_

#include "absl/types/span.h"
#include "ir/derivative/monomial.h"
#include "ir/derivative/value.h"

namespace yolk::ir::derivative {

// Adds `other` to `term` if the two have one pattern, and if that expands no
// factor to the size of the batch. Returns whether it did.
bool TryAdd(Monomial& term, const Monomial& other);

// The sum of one or more terms, as an array.
Value Total(absl::Span<const Monomial> terms);

// The same as one term, which still knows where all their conditions fail.
Monomial Flatten(absl::Span<const Monomial> terms);

// All the elements of `x`.
Monomial MonomialOf(Value x, int batch_rank);

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_SUM_H_
