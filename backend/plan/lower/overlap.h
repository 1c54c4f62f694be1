// What a write to a part of a buffer touches, and what it leaves.

#ifndef YOLK_BACKEND_PLAN_LOWER_OVERLAP_H_
#define YOLK_BACKEND_PLAN_LOWER_OVERLAP_H_

#include <optional>
#include <vector>

#include "backend/plan/kernel.h"
#include "ir/view.h"

namespace yolk::plan {

// Whether two views of one buffer certainly share no element.
bool AreDisjoint(const ir::View& a, const ir::View& b);

// Whether `kernel`, one of those that write `window`, may load an element of it
// that has been written already.
bool MayReadOverwritten(const Kernel& kernel, const ir::View& window);

// Boxes that make up all of a row-major array of `shape` but `window`. Nullopt
// unless the window is sure to be a box too, with steps of one.
std::optional<std::vector<ir::View>> MarginsAround(const ir::View& window,
                                                   const Shape& shape);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_OVERLAP_H_
