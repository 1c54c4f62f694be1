"""Which elements of a real array a segment stores. Others may belong to another thread."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from yolk._call import boxes, layout
from yolk._call.extent import has_symbols
from yolk._call.layout import Layout
from yolk._call.steps import Source, Step
from yolk._trace import buffers
from yolk._trace.cell import Cell

Box = tuple[range, ...]
Key = tuple[slice, ...]

# Past this, one copy under a mask is quicker to compile and to run than a copy of each part.
_MAX_COPIES = 64
# All of an axis whose extent has symbols.
_WHOLE = range(1 << 62)


class Store(NamedTuple):
    """`target[key] = value`, at the places where `mask` is true if there is one."""

    target: Step
    key: Key
    value: int
    mask: int | None = None


def stores(cell: Cell, source: Source) -> Iterator[Store]:
    """Together, and in this order, they bring the real array up to date."""
    assert cell.buffer is not None
    buffer, add = cell.buffer, cell.trace.add
    found = {view: _box_of(cell.base, view) for view in buffer.written}
    parts = _merged([box for box in found.values() if box is not None])
    skewed = [view for view, box in found.items() if box is None]
    whole = tuple([range(n) if type(n) is int else _WHOLE for n in cell.base.shape])
    if whole in parts:
        yield Store(buffer.step, _key(whole), cell.value)
        return
    has_views = not cell.trace.is_for_reading and all(buffers.real_layout(cell, x) for x in skewed)
    for view, flag in buffer.flagged.items():
        cell.mark(view, functools.partial(add, "broadcast_to", flag.value, view.shape))
    is_all_masked = cell.base in buffer.marked
    if is_all_masked or len(parts) + len(skewed) > _MAX_COPIES or (skewed and not has_views):
        for view in buffer.written:
            cell.mark(view, None)
        parts, skewed = [], []
    for view in skewed:  # Each gets what was written to it, which a later store may replace.
        real = buffers.real_layout(cell, view)
        target = buffers.view_step(buffer.step, real, cell.dtype.itemsize, True, source)
        yield Store(target, (), buffer.written[view])
    for key in map(_key, parts):
        yield Store(buffer.step, key, cell.read(view_at(cell, key)))
    if buffer.marks is not None:
        key = _key(_around([_box_of(cell.base, view) or whole for view in buffer.marked]))
        value, mask = (add("index", x.value, key) for x in (cell, buffer.marks))
        yield Store(buffer.step, key, value, mask)


def view_at(cell: Cell, key: Key) -> Layout:
    shape, strides, offset = list(cell.base.shape), list(cell.base.strides), 0
    for axis, part in enumerate(key):
        if part.stop is not None:
            offset += part.start * strides[axis]
            shape[axis] = len(range(part.start, part.stop, part.step))
            strides[axis] *= part.step
    return Layout(tuple(shape), tuple(strides), offset)


def _key(box: Box) -> Key:
    return tuple([slice(None) if x == _WHOLE else slice(x.start, x.stop, x.step) for x in box])


def _box_of(base: Layout, view: Layout) -> Box | None:
    """The positions along each axis of `base` that the view covers, ascending."""
    parts = (_ranges_with_symbols if base.has_symbols or view.has_symbols else _ranges)(base, view)
    if parts is None:
        return None
    ascending = [part if part.step > 0 else part[::-1] for part in parts]
    return tuple([range(part[0], part[-1] + 1, part.step) for part in ascending])


def _ranges_with_symbols(base: Layout, view: Layout) -> list[range] | None:
    """None too if the positions along some axis are neither all, nor the same in every call."""
    if (box := boxes.find(base, view)) is None or box.memory is not None:
        return None
    parts = []
    for n, start, step, count in zip(base.shape, box.start, box.step, box.shape, strict=True):
        if not has_symbols((start, count)):
            parts.append(range(start, start + count * step, step))
        elif count == n:
            parts.append(_WHOLE)
        else:
            return None
    return parts


def _ranges(base: Layout, view: Layout) -> list[range] | None:
    access = layout.locate(base, view)
    if access is None or access.memory is not None:
        return None
    return [
        range(n)[part] if isinstance(part, slice) else range(part, part + 1)
        for n, part in zip(base.shape, access.box, strict=True)
    ]


def _around(boxes: list[Box]) -> Box:
    return tuple(
        range(min([part.start for part in parts]), max([part.stop for part in parts]))
        for parts in zip(*boxes, strict=True)
    )


def _merged(boxes: list[Box]) -> list[Box]:
    """Fewer boxes that cover exactly the same elements."""
    for axis in reversed(range(len(boxes[0]))) if len(boxes) > 1 else ():
        lines = defaultdict(list)
        for box in boxes:
            lines[box[:axis], box[axis + 1 :]].append(box[axis])
        boxes = [
            (*before, part, *after)
            for (before, after), parts in lines.items()
            for part in _united(parts)
        ]
    if len(boxes) > _MAX_COPIES:
        return boxes
    return [box for box in boxes if not any(_is_inside(box, other) for other in boxes)]


def _united(parts: list[range]) -> list[range]:
    """Join the ranges that touch, and then single positions that are evenly spaced."""
    runs: list[range] = []
    for part in sorted([x for x in parts if len(x) == 1 or x.step == 1], key=lambda x: x.start):
        if runs and part.start <= runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(runs[-1].stop, part[-1] + 1))
        else:
            runs.append(range(part.start, part[-1] + 1))
    gaps = {b.start - a.start for a, b in itertools.pairwise(runs)}
    if len(gaps) == 1 and all(len(run) == 1 for run in runs):
        runs = [range(runs[0].start, runs[-1].stop, gaps.pop())]
    return runs + list(dict.fromkeys([x for x in parts if len(x) > 1 and x.step > 1]))


def _is_inside(box: Box, other: Box) -> bool:
    return box != other and all(
        a[0] in b and a[-1] in b and (len(a) == 1 or a.step % b.step == 0)
        for a, b in zip(box, other, strict=True)
    )
