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
using ir::Extent;
using ir::Shape;

// The least and the greatest position along `axis`, if it has one.
std::pair<Extent, Extent> Span(const Window& window, size_t axis) {
  const Extent first = window.start[axis];
  const Extent last = first + window.step[axis] * (window.shape[axis] - 1);
  const bool ascends = (window.step[axis] > 0) == (window.shape[axis] != 0);
  return ascends ? std::pair(first, last) : std::pair(last, first);
}

// How many of the positions along `axis` are less than `limit`.
std::optional<Extent> CountBelow(const Window& window, size_t axis,
                                 Extent limit) {
  const Extent all = window.shape[axis];
  const auto [least, most] = Span(window, axis);
  if (SurelyAtMost(limit, least) || all == 0) return 0;
  if (SurelyLess(most, limit)) return all;
  const auto [steps, rest] =
      Divide(limit - least - 1, std::abs(window.step[axis]));
  const Extent count = steps + 1;
  if (rest.is_constant() && SurelyAtMost(0, count) && SurelyAtMost(count, all))
    return count;
  return std::nullopt;
}

}  // namespace

Window WholeWindow(const Shape& shape) {
  return {Shape(shape.size(), 0), Dims(shape.size(), 1), shape};
}

Window Band(const Shape& shape, int64_t axis, Extent start, Extent count) {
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
    const bool takes_steps = part.shape[axis] != 0 && part.shape[axis] != 1;
    if (!SurelyAtMost(floor, least) || !SurelyAtMost(most, ceiling) ||
        !ExactQuotient(least - floor, step) ||
        (takes_steps && part.step[axis] % step != 0)) {
      return std::nullopt;
    }
  }
  Window inside = part;
  for (size_t axis = 0; axis < part.shape.size(); ++axis) {
    inside.start[axis] =
        Divide(part.start[axis] - whole.start[axis], whole.step[axis]).quotient;
    inside.step[axis] /= whole.step[axis];
  }
  return inside.Normalized();
}

bool AreDisjoint(const Window& a, const Window& b) {
  for (size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] == 0 || b.shape[axis] == 0) return true;
    const auto [a_least, a_most] = Span(a, axis);
    const auto [b_least, b_most] = Span(b, axis);
    const Extent phase =
        Divide(a_least - b_least, std::gcd(a.step[axis], b.step[axis]))
            .remainder;
    if (SurelyLess(a_most, b_least) || SurelyLess(b_most, a_least) ||
        (phase.is_constant() && phase != 0)) {
      return true;
    }
  }
  return false;
}

std::optional<Window> Joined(const Window& a, const Window& b, int64_t axis) {
  const Extent count = a.shape[axis];
  if (count == 0 || b.shape[axis] == 0) return std::nullopt;
  Window both = a;
  both.shape[axis] += b.shape[axis];
  if (count == 1) {
    const Extent step = b.start[axis] - a.start[axis];
    if (!step.is_constant()) return std::nullopt;
    both.step[axis] = step.constant();
  }
  if (both.step[axis] == 0 ||
      Compose(both, Band(both.shape, axis, count, b.shape[axis])) !=
          b.Normalized()) {
    return std::nullopt;
  }
  return both.Normalized();
}

std::optional<Clipped> Clip(const Window& window, const Window& box) {
  Clipped clipped{window};
  for (size_t axis = 0; axis < window.shape.size(); ++axis) {
    const auto below_start = CountBelow(window, axis, box.start[axis]);
    const auto below_end =
        CountBelow(window, axis, box.start[axis] + box.shape[axis]);
    if (!below_start || !below_end) return std::nullopt;
    Extent before = *below_start;
    Extent after = window.shape[axis] - *below_end;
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
