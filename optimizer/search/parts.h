// Cutting a large program into parts that are small enough to search. Internal.

#ifndef YOLK_OPTIMIZER_SEARCH_PARTS_H_
#define YOLK_OPTIMIZER_SEARCH_PARTS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/program.h"

namespace yolk::optimizer {

// The operations that count towards a part's size. Inputs, constants and short
// chains of layouts, slices and diagonals do not: each part that uses one gets
// a copy.
int CountOperations(const ir::Program& program);

enum class OperandOrder : uint8_t { kDeepFirst, kShallowFirst };

// The same program with each value just before its first user, as far as can
// be, so that a run of operations is a neighbourhood. `order` says which of two
// operands is computed first, and so lies the further from their user.
ir::Program Reorder(const ir::Program& program, OperandOrder order);

// Replaces each run of up to `max_operations` with what `optimize` makes of it.
// Runs end where few values are live, and preferably after a function that no
// algebra crosses. Linear in the size of the program.
absl::StatusOr<ir::Program> MapParts(
    const ir::Program& program, int max_operations,
    absl::FunctionRef<absl::StatusOr<ir::Program>(const ir::Program&)>
        optimize);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_PARTS_H_
