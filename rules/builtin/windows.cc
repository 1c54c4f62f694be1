#include "rules/builtin/windows.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using ir::Dims;

// The least and the greatest position along `axis`, which must have one.
std::pair<int64_t, int64_t> Span(const Window& window, size_t axis) {
  const int64_t first = window.start[axis];
  const int64_t last = first + window.step[axis] * (window.shape[axis] - 1);
  return {std::min(first, last), std::max(first, last)};
}

// How many of the positions along `axis` are less than `limit`.
int64_t CountBelow(const Window& window, size_t axis, int64_t limit) {
  const int64_t room = limit - Span(window, axis).first;
  if (room <= 0 || window.shape[axis] == 0) return 0;
  return std::min(window.shape[axis],
                  (room - 1) / std::abs(window.step[axis]) + 1);
}

}  // namespace

Window WholeWindow(const Dims& shape) {
  return {Dims(shape.size(), 0), Dims(shape.size(), 1), shape};
}

Window Band(const Dims& shape, int64_t axis, int64_t start, int64_t count) {
  Window band = WholeWindow(shape);
  band.start[axis] = start;
  band.shape[axis] = count;
  return band.Normalized();
}

Window AxesOf(const Window& window, const Dims& axes) {
  return Window{ir::Gather(window.start, axes), ir::Gather(window.step, axes),
                ir::Gather(window.shape, axes)}
      .Normalized();
}

void CopyAxis(const Window& from, int64_t from_axis, Window& to,
              int64_t to_axis) {
  to.start[to_axis] = from.start[from_axis];
  to.step[to_axis] = from.step[from_axis];
  to.shape[to_axis] = from.shape[from_axis];
}

Window Compose(const Window& inner, const Window& outer) {
  const Window first = inner.Normalized();
  Window both = outer.Normalized();
  for (size_t axis = 0; axis < both.shape.size(); ++axis) {
    both.start[axis] = first.start[axis] + first.step[axis] * both.start[axis];
    both.step[axis] *= first.step[axis];
  }
  return both.Normalized();
}

std::optional<Window> Within(const Window& part, const Window& whole) {
  for (size_t axis = 0; axis < part.shape.size(); ++axis) {
    if (whole.shape[axis] == 0) return std::nullopt;
    const auto [least, most] = Span(part, axis);
    const auto [floor, ceiling] = Span(whole, axis);
    const int64_t step = whole.step[axis];
    if (least < floor || most > ceiling || (least - floor) % step != 0 ||
        (part.shape[axis] > 1 && part.step[axis] % step != 0)) {
      return std::nullopt;
    }
  }
  Window inside = part;
  for (size_t axis = 0; axis < part.shape.size(); ++axis) {
    inside.start[axis] =
        (part.start[axis] - whole.start[axis]) / whole.step[axis];
    inside.step[axis] /= whole.step[axis];
  }
  return inside.Normalized();
}

bool AreDisjoint(const Window& a, const Window& b) {
  for (size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] == 0 || b.shape[axis] == 0) return true;
    const auto [a_least, a_most] = Span(a, axis);
    const auto [b_least, b_most] = Span(b, axis);
    if (a_most < b_least || b_most < a_least ||
        (a_least - b_least) % std::gcd(a.step[axis], b.step[axis]) != 0) {
      return true;
    }
  }
  return false;
}

std::optional<Window> Joined(const Window& a, const Window& b, int64_t axis) {
  const int64_t count = a.shape[axis];
  if (count == 0 || b.shape[axis] == 0) return std::nullopt;
  Window both = a;
  both.shape[axis] += b.shape[axis];
  if (count == 1) both.step[axis] = b.start[axis] - a.start[axis];
  if (both.step[axis] == 0 ||
      Compose(both, Band(both.shape, axis, count, b.shape[axis])) !=
          b.Normalized()) {
    return std::nullopt;
  }
  return both.Normalized();
}

Clipped Clip(const Window& window, const Window& box) {
  Clipped clipped{window};
  for (size_t axis = 0; axis < window.shape.size(); ++axis) {
    int64_t before = CountBelow(window, axis, box.start[axis]);
    int64_t after = window.shape[axis] -
                    CountBelow(window, axis, box.start[axis] + box.shape[axis]);
    if (window.step[axis] < 0) std::swap(before, after);
    clipped.inside.start[axis] += before * window.step[axis] - box.start[axis];
    clipped.inside.shape[axis] -= before + after;
    clipped.before.push_back(before);
    clipped.after.push_back(after);
  }
  clipped.inside = clipped.inside.Normalized();
  return clipped;
}

}  // namespace yolk::rules
