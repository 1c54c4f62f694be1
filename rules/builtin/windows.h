// The arithmetic of windows: the boxes, with steps, that a slice reads and an
// update writes. Every window that is returned is normalized. With symbols,
// each answer holds in all calls, even those in which a window is empty.
// Internal.

#ifndef YOLK_RULES_BUILTIN_WINDOWS_H_
#define YOLK_RULES_BUILTIN_WINDOWS_H_

#include <cstdint>
#include <optional>

#include "ir/op.h"
#include "ir/type.h"

namespace yolk::rules {

using Window = ir::Slice;

// All of a tensor of that shape, in order.
Window WholeWindow(const ir::Shape& shape);

// The same, but for `count` elements from `start` on along `axis`.
Window Band(const ir::Shape& shape, int64_t axis, ir::Extent start,
            ir::Extent count);

// What `window` has along those of its axes.
Window AxesOf(const Window& window, const ir::Dims& axes);

// Gives `to` along one axis what `from` has along another.
void CopyAxis(const Window& from, int64_t from_axis, Window& to,
              int64_t to_axis);

// The window into x that x[inner][outer] is.
Window Compose(const Window& inner, const Window& outer);

// The window into x[whole] that x[part] is, if it is sure to lie there.
std::optional<Window> Within(const Window& part, const Window& whole);

// True only if they share no element.
bool AreDisjoint(const Window& a, const Window& b);

// The window that is `a` and then `b` along `axis`, if there is one.
std::optional<Window> Joined(const Window& a, const Window& b, int64_t axis);

// The part of a window that falls in a box.
struct Clipped {
  Window inside;  // Into the box.
  // How many of the window's elements come before that part, and after it.
  ir::Shape before;
  ir::Shape after;
};

// Requires a box whose steps are 1. Nullopt if it depends on the call where the
// window enters or leaves it.
std::optional<Clipped> Clip(const Window& window, const Window& box);

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_WINDOWS_H_
