// The elements of a variable that a block reads or writes.

#ifndef YOLK_BACKEND_PLAN_FLOW_FOOTPRINT_H_
#define YOLK_BACKEND_PLAN_FLOW_FOOTPRINT_H_

#include <vector>

#include "backend/plan/flow/procedure.h"
#include "ir/control/procedure.h"
#include "ir/type.h"
#include "ir/view.h"

namespace yolk::plan::flow {

// A plan sees it as a buffer that starts at the lowest of those elements.
struct Footprint {
  // `type` is that of the place's variable, and `shape` that of what the block
  // reads or writes there.
  static Footprint Of(const ir::Place& place, const ir::Type& type,
                      const Shape& shape);

  Extent elements() const { return ir::NumElements(view.shape); }
  bool HasSeveral() const { return elements() != 0 && elements() != 1; }
  bool IsDense() const { return !HasSeveral() || view.IsDense(); }
  // Whether the two may share an element.
  bool MayOverlap(const Footprint& other) const;
  // Whether they keep their distance in one variable, whatever the indices are.
  bool MovesWith(const Footprint& other) const;

  Address start;
  ir::View view;  // From `start`.
  std::vector<ir::Shift> shifts;
  bool is_whole;  // Whether it is all of the variable, in order.
};

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_FOOTPRINT_H_
