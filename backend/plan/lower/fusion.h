// Decides which values are written to memory. The others are computed inside
// the kernels that use them.

#ifndef YOLK_BACKEND_PLAN_LOWER_FUSION_H_
#define YOLK_BACKEND_PLAN_LOWER_FUSION_H_

#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "backend/plan/target.h"
#include "ir/program.h"

namespace yolk::plan {

struct Placement {
  bool stored = false;
  // These two imply `stored`.
  bool for_library = false;  // Its operands are in memory, as the library asks.
  bool symmetric = false;    // A product of a matrix and its own transpose.
};

// The value under any reshapes and keeps, which has the same bytes.
ir::ValueId SkipReshapes(const ir::Program& program, ir::ValueId value);

// Whether the form is a write to its first operand.
inline bool IsWrite(const ir::Form& form) {
  return std::holds_alternative<ir::form::Overwrite>(form) ||
         std::holds_alternative<ir::form::IndexedWrite>(form);
}

// One placement per node, given the form of each. SkipReshapes of each output
// is stored. No kernel is left with two reductions, or with one whose results
// it needs more than once.
std::vector<Placement> PlaceValues(const ir::Program& program,
                                   absl::Span<const ir::Form> forms,
                                   const Target& target);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_FUSION_H_
