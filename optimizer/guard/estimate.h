// What guards would cost, guessed quickly enough for the search. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_ESTIMATE_H_
#define YOLK_OPTIMIZER_GUARD_ESTIMATE_H_

#include "absl/types/span.h"
#include "ir/program.h"
#include "optimizer/guard/fingerprint.h"

namespace yolk::guard {

// The time that they would add to the `seconds` that `program` takes. Zero if
// it does no arithmetic but the `written`.
double EstimateSeconds(const ir::Program& program,
                       absl::Span<const Fingerprint> prints,
                       const Roundings& written, double seconds);

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_ESTIMATE_H_
