"""Slices such as `x[i : i + 3]`, whose place only the call knows, but whose length is fixed."""

from typing import Any

import numpy as np

from yolk._trace.array import Array, as_array, unwrapped
from yolk._trace.number import depends_on_arrays
from yolk._trace.rows import RowCell
from yolk._trace.trace import KNOWN, Linear, current

LINEAR_UFUNCS = (np.add, np.subtract, np.multiply)


def _linear(value: int) -> Linear:
    trace = current()
    if trace.graph.level(value) == KNOWN:
        return Linear(None, 0, int(trace.evaluate(value)))
    return trace.linear_forms.get(value, Linear(value, 1, 0))


def note_arithmetic(ufunc: np.ufunc, left: int, right: int, result: int) -> None:
    """Remember how an integer scalar follows from another, if it does so linearly."""
    trace = current()
    if (trace.graph.level(left) == KNOWN) == (trace.graph.level(right) == KNOWN):
        return
    a, b = _linear(left), _linear(right)
    if ufunc is np.multiply:
        scale, offset = a.scale * b.offset + b.scale * a.offset, a.offset * b.offset
    else:
        sign = 1 if ufunc is np.add else -1
        scale, offset = a.scale + sign * b.scale, a.offset + sign * b.offset
    if result not in (left, right):
        trace.linear_forms[result] = Linear(b.base if a.base is None else a.base, scale, offset)


def length_of(part: Any) -> int | None:
    """How far a slice reaches, if it is a window."""
    if type(part) is not slice or not (
        depends_on_arrays(part.start) and depends_on_arrays(part.stop)
    ):
        return None
    ends = [as_array(bound) for bound in (part.start, part.stop)]
    if any(end.ndim or end.dtype.kind != "i" for end in ends):
        return None
    start, stop = (_linear(end.value) for end in ends)
    is_forward = part.step is None or (type(part.step) is int and part.step > 0)
    is_fixed = start[:2] == stop[:2] and start.offset < stop.offset
    return stop.offset - start.offset if is_forward and is_fixed else None


def view(x: Array, axis: int, part: slice, length: int) -> Array:
    """A call in which the window is not wholly inside the array runs plainly."""
    trace, start, stop = current(), as_array(part.start, int), as_array(part.stop, int)
    is_outside = (start < 0) | (stop > x.shape[axis]) | (stop - start != length)
    trace.call_plainly_if(is_outside.value)
    places: Any = start + np.arange(0, length, part.step)
    before = [slice(None)] * axis
    shape = (*x.shape[:axis], places.size, *x.shape[axis + 1 :])
    key = (*before, slice(unwrapped(start.copied()), unwrapped(stop.copied()), part.step))
    cell = RowCell(x, key, shape, lambda: (*before, (places.value,)))
    return Array(cell, cell.base, x.is_writeable)
