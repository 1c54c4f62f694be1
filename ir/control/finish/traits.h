// What each value costs, and which arrays it reads and replaces. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_TRAITS_H_
#define YOLK_IR_CONTROL_FINISH_TRAITS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/control/finish/ssa.h"

namespace yolk::ir::control {

struct Traits {
  enum Cost : uint8_t {
    kGiven,    // It is in a variable, and nothing computes it.
    kScalar,   // Work on single elements, which LLVM moves as it likes.
    kArray,    // Any other work.
    kView,     // Elements of its operand, which cost nothing where they lie.
    kPattern,  // A constant, or structure such as `eye` or an outer product.
  };

  // Whether each program that uses it should have it, and not its elements.
  bool is_repeated() const { return cost == kView || cost == kPattern; }

  Cost cost = kGiven;
  // Whether it picks fewer elements than its operand has, so that copying them
  // out is better than copying all.
  bool narrows = false;
  // Whether it is computed from far more elements than it has, so that keeping
  // it is better than keeping those.
  bool condenses = false;
  // Whether it is its first operand, but for some elements or with some more.
  bool edits = false;
  // The array whose variable its users read: for a view the one behind it, and
  // otherwise itself.
  ValueId storage = kNone;
  // The array whose variable it should take over, if any.
  ValueId replaces = kNone;
};

// By value, for those that are `live`, each of which follows its operands.
std::vector<Traits> FindTraits(const Ssa& ssa, absl::Span<const ValueId> live);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_TRAITS_H_
