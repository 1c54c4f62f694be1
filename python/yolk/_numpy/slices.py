"""Basic indexing, where an extent or a slice's bounds have symbols."""

from typing import Any

import numpy as np

from yolk._call.extent import Extent, Size, at_most
from yolk._call.layout import Layout
from yolk._trace import extents, integers
from yolk._trace.array import Array, Scalar
from yolk._trace.table import Declined
from yolk._trace.trace import current

_ALL = slice(None)
# Its products with strides fit in 64 bits. A call with a longer step runs plainly.
_LONGEST_STEP = 2**30


def is_constant(part: slice) -> bool:
    return all(x is None or type(x) is int for x in (part.start, part.stop, part.step))


def with_integers(part: slice) -> slice:
    """Each of its bounds as `extents.as_integer` gives it."""
    bounds = part.start, part.stop, part.step
    return slice(*[x if x is None or type(x) is int else extents.as_integer(x) for x in bounds])


def view(x: Array, axis: int, part: slice) -> Array:
    """`x`, sliced on one axis. Requires `with_integers`."""
    if x.is_writeable and x.layout.may_repeat():
        raise Declined
    return x.viewed(_narrowed(x.layout, axis, part))


def position(index: Extent, extent: Extent) -> Extent | None:
    """An index, counted from the front. None if only compiled code can tell that it is in range."""
    if (is_from_end := at_most(index, -1)) is None:
        return None
    index = index + extent if is_from_end else index
    is_inside = at_most(0, index) if is_from_end else at_most(index, extent - 1)
    if is_inside is False:
        raise IndexError("index out of bounds")
    return index if is_inside else None


def indexed(source: Layout, parts: list[Any]) -> Layout:
    """`parts` are basic, with one for each axis. Each integer must have a `position`."""
    shape, strides, axis = [], [], 0
    for part in parts:
        if part is None:
            shape.append(1)
            strides.append(0)
            continue
        if type(part) is slice:
            source = _narrowed(source, axis, part)
            shape.append(source.shape[axis])
            strides.append(source.strides[axis])
        else:
            moved = position(part, source.shape[axis]) * source.strides[axis]
            source = source._replace(offset=source.offset + moved)
        axis += 1
    return Layout(tuple(shape), tuple(strides), source.offset)


def _narrowed(source: Layout, axis: int, part: slice) -> Layout:
    if is_constant(part) and part == _ALL:
        return source
    start, step, length = _resolved(part, source.shape[axis])
    shape, strides = list(source.shape), list(source.strides)
    shape[axis], strides[axis] = length, step * strides[axis]
    moved = 0 if length == 0 else start * source.strides[axis]
    return Layout(tuple(shape), tuple(strides), source.offset + moved)


def _resolved(part: slice, extent: Extent) -> tuple[Extent, Extent, Extent]:
    """Where it starts, its step and its length. They are in range in every call."""
    trace, step = current(), 1 if part.step is None else part.step
    if type(step) is Size and not extents.is_late(step):
        step = int(step)
    bounds: Any = [(x.value,) if type(x) is Scalar else x for x in (part.start, part.stop)]
    if type(step) is int:
        resolved: Any = trace.add("resolve", extent, slice(bounds[0], bounds[1], step))
        return resolved[0], step, resolved[1]
    start, _, span = _resolved(slice(part.start, part.stop), extent)
    given = _late_step(step)
    return start, given, trace.add("quotient", span + given - 1, given)


def _late_step(step: Any) -> Extent:
    """Of a step that only compiled code knows. A call in which it goes backwards runs plainly."""
    step = extents.as_scalar(step)
    integers.require_between(step.value, 1, _LONGEST_STEP)
    return current().graph.symbol(np.clip(step, 1, _LONGEST_STEP).value, 2, 1, "")
