#include "optimizer/loops/boxes.h"

#include "ir/view.h"

namespace yolk::loops {
namespace {

// So many places along an axis.
struct Move {
  int axis;
  Extent places;
};

// Along the outermost axis that `stride` is a multiple of.
std::optional<Move> MoveOf(Extent stride, const ir::View& whole) {
  for (int axis = 0; axis < std::ssize(whole.shape); ++axis) {
    if (whole.shape[axis] == 1) continue;
    if (const auto places = ir::ExactQuotient(stride, whole.strides[axis])) {
      return Move{axis, *places};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Box> BoxOf(const Window& window, const Shape& shape,
                         Indices& indices) {
  if (ir::IsEmpty(shape)) return std::nullopt;
  const ir::View whole = ir::View::Dense(shape);
  Box box(shape.size());
  Shape reach(shape.size(), 0);  // Of the shifts.
  Extent offset = window.view.offset;
  for (size_t i = 0; i < window.view.shape.size(); ++i) {
    Extent stride = window.view.strides[i];
    const Extent steps = window.view.shape[i] - 1;
    if (stride == 0 || steps == 0) continue;
    if (SurelyAtMost(stride, 0)) {
      offset += stride * steps;
      stride = -stride;
    }
    const std::optional<Move> move = MoveOf(stride, whole);
    if (!move || !SurelyAtMost(0, move->places)) return std::nullopt;
    box[move->axis].length += move->places * steps;
  }
  for (const ir::Shift& shift : window.shifts) {
    if (shift.stride == 0 || shift.extent == 1) continue;
    const std::optional<Affine> index = indices.FromFront(shift);
    const std::optional<Move> move = MoveOf(shift.stride, whole);
    if (!index || !move || !SurelyAtMost(0, move->places)) return std::nullopt;
    box[move->axis].start = box[move->axis].start + *index * move->places;
    reach[move->axis] += move->places * (shift.extent - 1);
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [start, rest] = ir::Divide(offset, whole.strides[axis]);
    offset = rest;
    box[axis].start.constant += start;
    const bool fits =
        SurelyAtMost(0, start) &&
        SurelyAtMost(start + box[axis].length + reach[axis], shape[axis]);
    if (axis > 0 && !fits) return std::nullopt;
  }
  return box;
}

bool AreApartInOneTurn(const Box& a, const Box& b, const Indices& indices) {
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (indices.IsSurelyAtMost(a[axis].end(), b[axis].start) ||
        indices.IsSurelyAtMost(b[axis].end(), a[axis].start)) {
      return true;
    }
  }
  return false;
}

bool AreApartInOtherTurns(const Box& a, const Box& b, ValueId counter,
                          int64_t step, const Indices& indices) {
  const auto always_precedes = [&](const Side& x, const Side& y) {
    const std::optional<Affine> end = indices.Highest(x.end(), counter);
    const std::optional<Affine> start = indices.Lowest(y.start, counter);
    return end && start && indices.IsSurelyAtMost(*end, *start);
  };
  for (size_t axis = 0; axis < a.size(); ++axis) {
    const Side &x = a[axis], &y = b[axis];
    if (always_precedes(x, y) || always_precedes(y, x)) return true;
    // Or both fit into the room that they move on by.
    const Extent pace = x.start.coefficient(counter);
    if (pace == 0 || pace != y.start.coefficient(counter)) continue;
    const Affine room = {pace * step * (SurelyAtMost(0, pace * step) ? 1 : -1)};
    if (SurelyAtMost(0, room.constant) &&
        indices.IsSurelyAtMost(x.end(), y.start + room) &&
        indices.IsSurelyAtMost(y.end(), x.start + room)) {
      return true;
    }
  }
  return false;
}

}  // namespace yolk::loops
