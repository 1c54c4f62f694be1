"""Finds a view as a slice of its memory, where some of their extents have symbols."""

import math
from itertools import pairwise
from typing import NamedTuple, cast

from yolk import _native
from yolk._call import layout
from yolk._call.extent import Extent, at_most, exact_quotient, is_negative, magnitude, may_be_long
from yolk._call.layout import Dims, Layout


class Box(NamedTuple):
    """A slice that is in range in every call."""

    memory: Dims | None  # The shape in which the memory is sliced, if not that of the array.
    start: Dims
    step: Dims
    shape: Dims
    axes: Dims  # For each axis of the view that moves through memory, the one that it goes along.


def find(base: Layout, view: Layout) -> Box | None:
    """A view of the dense array `base`. None unless it is sure to be a slice."""
    runs = [(n, step) for n, step in zip(*view[:2], strict=True) if may_be_long(n) and step != 0]
    if box := _find_in(base, runs, view.offset):
        return box
    memory = _factors(math.prod(base.shape), [stride for _, stride in runs])
    box = _find_in(layout.dense(memory), runs, view.offset)
    return box and box._replace(memory=memory)


def relocated(base: Layout, strides: Dims, view: Layout) -> Layout | None:
    """As `layout.relocated`."""
    if (box := find(base, view)) is None or box.memory is not None:
        return None
    steps = iter([box.step[axis] * strides[axis] for axis in box.axes])
    moved = [
        next(steps) if may_be_long(n) and s != 0 else 0 for n, s in zip(*view[:2], strict=True)
    ]
    offset = sum([start * stride for start, stride in zip(box.start, strides, strict=True)])
    return Layout(view.shape, tuple(moved), offset)


def _factors(size: Extent, strides: list[Extent]) -> Dims:
    """A shape of `size` elements, with as many of these strides as it can have."""
    chain = [size]
    for stride in sorted(map(abs, strides), key=magnitude, reverse=True):
        if stride not in (1, chain[-1]) and exact_quotient(chain[-1], stride) is not None:
            chain.append(stride)
    return tuple([outer // inner for outer, inner in pairwise([*chain, 1])])


def _find_in(base: Layout, runs: list[tuple[Extent, Extent]], offset: Extent) -> Box | None:
    """Each of the `runs` is a count and a stride."""
    order = [axis for axis in layout.axis_order(*base[:2]) if may_be_long(base.shape[axis])]
    start, step, shape = ([fill] * len(base.shape) for fill in (0, 1, 1))
    axes: list[int] = []
    for count, stride in runs:
        steps = [(axis, exact_quotient(stride, base.strides[axis])) for axis in order]
        axis, by = next((pair for pair in steps if type(pair[1]) is int), (None, 0))
        if axis is None or axis in axes:
            return None
        step[axis], shape[axis] = cast(int, by), count
        axes.append(axis)
    for axis in order:
        start[axis], offset = _native.divide(offset, base.strides[axis])
        if at_most(offset, -1):  # As for the last column, which starts at `n - 1`.
            start[axis], offset = start[axis] - 1, offset + base.strides[axis]
    if offset != 0 or not all(map(_fits, base.shape, start, step, shape)):
        return None
    return Box(None, tuple(start), tuple(step), tuple(shape), tuple(axes))


def _fits(extent: Extent, start: Extent, step: int, count: Extent) -> bool:
    ends = start, start + (count - 1) * step
    low, high = ends[::-1] if is_negative(step) else ends
    return bool(at_most(0, low) and at_most(high, extent - 1))
