// Random programs that a pattern matches. Internal.

#ifndef YOLK_RULES_CHECK_INSTANCE_H_
#define YOLK_RULES_CHECK_INSTANCE_H_

#include <optional>
#include <random>

#include "ir/program.h"
#include "rules/language/pattern.h"

namespace yolk::rules {

// A small program whose outputs have the forms of `left`, or nullopt if this
// draw failed. The shapes are those that expose mistakes: equal extents, unit
// and empty axes, backward steps, and permutations that are not their own
// inverse. Elements are of any type that the pattern allows. A tensor variable
// is mostly an input, and sometimes a constant or a broadcast. With symbols,
// most extents have some, and a slice need not be in range in every call.
std::optional<ir::Program> RandomInstance(const LeftSide& left,
                                          bool with_symbols,
                                          std::mt19937_64& random);

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_INSTANCE_H_
