// Decides which values are written to memory. The others are computed inside
// the kernels that use them.

#ifndef YOLK_BACKEND_PLAN_LOWER_FUSION_H_
#define YOLK_BACKEND_PLAN_LOWER_FUSION_H_

#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "backend/plan/lower/output_binding.h"
#include "backend/plan/target.h"
#include "ir/program.h"

namespace yolk::plan {

// Whether a value with several uses may be computed again for each, from values
// that are stored in any case. From inputs alone it always may.
enum class Recompute : bool { kNo, kWhereLight };

struct Placement {
  bool stored = false;
  // These two imply `stored`.
  bool for_library = false;  // Its operands are in memory, as the library asks.
  bool symmetric = false;    // A product of a matrix and its own transpose.
  // Whether it is large, and would be stored under Recompute::kNo.
  bool recomputed = false;
};

// The value under any movements that keep the same bytes, such as reshapes.
ir::ValueId SkipReshapes(const ir::Program& program,
                         absl::Span<const ir::Form> forms, ir::ValueId value);

// Whether the form is a write to its first operand.
inline bool IsWrite(const ir::Form& form) {
  return std::holds_alternative<ir::form::Overwrite>(form) ||
         std::holds_alternative<ir::form::IndexedWrite>(form);
}

// One placement per node, given the form of each. SkipReshapes of each output
// that has no window is stored. No kernel is left with two reductions, or with
// one whose results it needs more than once.
std::vector<Placement> PlaceValues(const ir::Program& program,
                                   absl::Span<const ir::Form> forms,
                                   OutputBindings bindings,
                                   const Target& target, Recompute recompute);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_FUSION_H_
