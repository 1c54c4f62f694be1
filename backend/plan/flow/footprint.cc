#include "backend/plan/flow/footprint.h"

#include <algorithm>
#include <tuple>

#include "backend/plan/lower/overlap.h"

namespace yolk::plan::flow {
namespace {

// A view of the variable, with the indices at zero or, with `anywhere`, with an
// axis for each.
ir::View InVariable(const Footprint& footprint, bool anywhere) {
  ir::View view = footprint.view;
  view.offset += footprint.start.offset;
  if (!anywhere) return view;
  for (const ir::Shift& shift : footprint.shifts) {
    view.shape.push_back(SurelyLess(shift.extent, 1) ? 1 : shift.extent);
    view.strides.push_back(shift.stride);
  }
  return view;
}

}  // namespace

Footprint Footprint::Of(const ir::Place& place, const ir::Type& type,
                        const Shape& shape) {
  if (!place.window)
    return {{place.variable}, ir::View::Dense(shape), {}, true};
  Footprint result = {
      {place.variable}, place.window->view, place.window->shifts};
  result.start.offset = result.elements() != 0 ? result.view.Lowest() : 0;
  result.view.offset -= result.start.offset;
  result.is_whole = result.shifts.empty() && result.IsDense() &&
                    !IsFlexible(type) && result.elements() == type.elements();
  return result;
}

bool Footprint::MayOverlap(const Footprint& other) const {
  if (start.variable != other.start.variable || elements() == 0 ||
      other.elements() == 0) {
    return false;
  }
  const bool anywhere = !MovesWith(other);
  return !AreDisjoint(InVariable(*this, anywhere), InVariable(other, anywhere));
}

bool Footprint::MovesWith(const Footprint& other) const {
  const auto distance = [](const ir::Shift& shift) {
    return std::tuple(shift.index, shift.stride, shift.extent, shift.wraps);
  };
  return start.variable == other.start.variable &&
         std::ranges::equal(shifts, other.shifts, {}, distance, distance);
}

}  // namespace yolk::plan::flow
