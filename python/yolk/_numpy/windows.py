"""Views such as `x[i]` and `x[i : i + 3]`, whose shape is fixed, but whose place is not."""

from typing import Any

import numpy as np

from yolk._call.extent import Extent, Size
from yolk._call.layout import Layout
from yolk._trace import integers
from yolk._trace.array import Array, Scalar, as_array, certain, unwrapped
from yolk._trace.cell import Shift
from yolk._trace.number import depends_on_arrays
from yolk._trace.rows import RowCell, ShiftedCell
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


def length_of(part: slice, extent: Extent) -> int | None:
    """How far a slice reaches, if it is a window that is expected to lie inside its axis."""
    if not (depends_on_arrays(part.start) and depends_on_arrays(part.stop)):
        return None
    ends = [as_array(certain(bound)) for bound in (part.start, part.stop)]
    if any(end.ndim or end.dtype.kind != "i" for end in ends):
        return None
    start, stop = (_linear(end.value) for end in ends)
    is_forward = part.step is None or (type(part.step) is int and part.step > 0)
    length = stop.offset - start.offset
    if not is_forward or start[:2] != stop[:2] or length < 1:
        return None
    # Of an array of any length, the last batch is often short.
    longest = 1 if type(extent) is Size or current().clamps_windows else extent
    return length if length <= longest else None


def view(x: Array, axis: int, part: slice, length: int) -> Array:
    """A call in which the window is not wholly inside the array runs plainly."""
    trace = current()
    start, stop = (as_array(certain(bound), int) for bound in (part.start, part.stop))
    if _is_on_path():
        return _sliding(x, axis, start.value, length, part.step or 1)
    is_outside = (start < 0) | (stop > x.shape[axis]) | (stop - start != length)
    trace.call_plainly_if(is_outside.value)
    places: Any = start + np.arange(0, length, part.step)
    before = [slice(None)] * axis
    shape = (*x.shape[:axis], places.size, *x.shape[axis + 1 :])
    key = (*before, slice(unwrapped(start.copied()), unwrapped(stop.copied()), part.step))
    cell = RowCell(x, key, shape, lambda: (*before, (places.value,)))
    return Array(cell, cell.base, x.is_writeable)


def _is_on_path() -> bool:
    return current().changes.is_watching


def _sliding(x: Array, axis: int, start: int, length: int, step: int) -> Array:
    shape, strides = list(x.shape), list(x.layout.strides)
    shift = Shift(start, strides[axis], shape[axis] - length + 1, wraps=False)
    base, scale, offset = _linear(start)
    if base is not None and scale > 0 and type(shift.extent) is int:
        current().tally.limit(base, (shift.extent - 1 - offset) // scale)
    shape[axis], strides[axis] = len(range(0, length, step)), strides[axis] * step
    return _moved(x, Layout(tuple(shape), tuple(strides), x.layout.offset), [shift])


def shifted(x: Array, parts: list[Any]) -> tuple[Array, list[Any]]:
    """In a compiled loop or branch, turn integers that only the call knows into a view's place.

    Return an array and subscripts that mean the same as those given.
    """
    if not _is_on_path() or Scalar not in map(type, parts):
        return x, parts
    if not all(type(part) in (Scalar, int, slice) or part is None or part is ... for part in parts):
        return x, parts
    taking = [part for part in parts if part is not None]
    if len([part for part in taking if part is not ...]) > x.ndim:
        raise IndexError("too many indices for array")
    shape, shifts = list(x.shape), []
    for i, part in enumerate(taking):
        if type(part) is Scalar:
            axis = i - len(taking) if any(before is ... for before in taking[:i]) else i
            if shape[axis] == 0:
                raise IndexError("an empty axis has no index")
            index = as_array(part.item() if part.dtype == np.uint64 else part, int).value
            wraps = integers.bounds_of(index)[0] < 0
            shifts.append(Shift(index, x.layout.strides[axis], shape[axis], wraps))
            shape[axis] = 1
    moved = _moved(x, x.layout._replace(shape=tuple(shape)), shifts)
    return moved, [0 if type(part) is Scalar else part for part in parts]


def _moved(x: Array, view: Layout, shifts: list[Shift]) -> Array:
    # Any other is checked as it is read or written.
    for shift in shifts if 0 in view.shape else ():
        extent = int(shift.extent)
        integers.require_between(shift.index, -extent * shift.wraps, extent - 1)
    return Array(ShiftedCell(x.cell, tuple(shifts)), view, x.is_writeable).of_class(x.kind)
