"""The arrays that a call is given: how they are read, how they overlap, and what is written."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from yolk._call import memory, steps
from yolk._call.steps import Input, Step
from yolk._trace import layout
from yolk._trace.array import Array, check_plain
from yolk._trace.cell import Cell, RefusedCell
from yolk._trace.layout import Layout
from yolk._trace.trace import ARRAYS, Trace, give_up, type_name

Box = tuple[range, ...]

# Past this, one copy of all that lies around the written parts is quicker than one of each.
_MAX_COPIES = 64


class Region(NamedTuple):
    """Memory that several arrays share, and that the function writes to. It is one cell."""

    low: int
    high: int
    base: Layout
    dtype: memory.DType


@dataclass
class Buffer:
    cell: Cell
    parameter: int
    step: Step  # Yields an array, which is all of the cell unless that is a region.
    array: memory.Array
    extent: tuple[int, int]  # In bytes, from the array's first element.
    is_region: bool

    @property
    def order(self) -> layout.Dims:
        return layout.axis_order(*self.cell.base[:2])

    def is_all(self, box: tuple[slice, ...]) -> bool:
        """Whether the box is the whole array, which has no gaps."""
        is_dense = not self.is_region and self.cell.real_strides is None
        return is_dense and box == tuple([slice(0, n, 1) for n in self.cell.base.shape])

    def view(self, view: Layout, is_writeable: bool) -> Step:
        """Yield that view of the real memory."""
        cell, size = self.cell, self.cell.dtype.itemsize
        if not cell.real_strides or 0 in view.shape:
            return view_step(self.step, view, size, is_writeable, self.extent[0])
        if (real := layout.relocated(cell.base, cell.real_strides, view)) is None:
            give_up("returns a view whose strides yolk does not know")
        return view_step(self.step, real, size, is_writeable)

    def writes(self) -> Iterator[tuple[Step, tuple[slice, ...], int]]:
        """Each real array, box of it and value that together are what was written."""
        cell, add = self.cell, self.cell.trace.add
        views = list(cell.written or ())
        boxes = [box for view in views if (box := _box_of(cell.base, view)) is not None]
        is_plain = not cell.real_strides and not cell.trace.is_for_reading
        if self.is_region or (is_plain and len(boxes) < len(views) <= _MAX_COPIES):
            for view in views:
                yield self.view(view, True), (), cell.read(view)
            return
        if len(boxes) < len(views):
            boxes = [tuple(map(range, cell.base.shape))]
        for box in _merged(boxes):
            key = tuple([slice(part.start, part.stop, part.step) for part in box])
            yield self.step, key, add("index", cell.value, key)


def view_step(array: Step, view: Layout, size: int, is_writeable: bool, origin: int = 0) -> Step:
    """`view` counts elements of `size` bytes, from `origin` bytes past the array's first."""
    strides, offset = tuple([stride * size for stride in view.strides]), origin + view.offset * size
    return steps.call(partial(memory.view_of, view.shape, strides, offset, is_writeable), array)


def _box_of(base: Layout, view: Layout) -> Box | None:
    """The positions along each axis of `base` that the view covers, ascending."""
    access = layout.locate(base, view)
    if access is None or access.memory is not None:
        return None
    parts = [
        range(n)[part] if isinstance(part, slice) else range(part, part + 1)
        for n, part in zip(base.shape, access.box, strict=True)
    ]
    ascending = [part if part.step > 0 else part[::-1] for part in parts]
    return tuple([range(part[0], part[-1] + 1, part.step) for part in ascending])


def _merged(boxes: list[Box]) -> list[Box]:
    boxes = list(dict.fromkeys(boxes))
    if len(boxes) < 2:
        return boxes
    around = tuple(
        range(min([part.start for part in parts]), max([part.stop for part in parts]))
        for parts in zip(*boxes, strict=True)
    )
    sizes = [math.prod(map(len, box)) for box in (around, *boxes)]
    return [around] if len(boxes) > _MAX_COPIES or sizes[0] <= 2 * sum(sizes[1:]) else boxes


class Buffers:
    """Arrays are taken to be apart, but for those in the `regions` that an earlier trace found."""

    def __init__(self, trace: Trace, regions: list[Region]) -> None:
        self._trace = trace
        self._regions = regions
        self._of_region: dict[Region, Buffer] = {}
        self.by_cell: dict[Cell, Buffer] = {}

    def read(self, array: memory.Array, step: Step) -> Array:
        script = self._trace.script
        script.require_like(step, array)
        if not memory.is_addressable(array):
            cell: Cell = RefusedCell(array, partial(_stop_at, array))
            return Array(cell, cell.base)
        address, view = memory.address_of(array), memory.layout_of(array)
        region = next((r for r in self._regions if array.size and r.low <= address < r.high), None)
        if region is None:
            cell = self._add(array, step, view, memory.extent_of(array), False).cell
            self._trace.whole_arrays[cell.value] = step
            return Array(cell, cell.base, array.flags.writeable)
        if region.dtype != array.dtype:
            give_up("writes to memory that it also sees as another type")
        if (buffer := self._of_region.get(region)) is None:
            extent = region.low - address, region.high - address
            buffer = self._of_region[region] = self._add(array, step, region.base, extent, True)
        distance = address - memory.address_of(buffer.array)
        script.require_of("distance", (buffer.step, step), distance)
        offset = (address - region.low) // array.itemsize
        return Array(buffer.cell, view._replace(offset=offset), array.flags.writeable)

    def _add(
        self,
        array: memory.Array,
        step: Step,
        view: Layout,
        extent: tuple[int, int],
        is_region: bool,
    ) -> Buffer:
        trace, order = self._trace, layout.axis_order(*view[:2])
        parameter, value = trace.add_input(str(step), array.dtype, view, ARRAYS)
        trace.inputs[parameter] = Input(step, extent[0])
        cell = Cell(value, array.dtype, layout.dense(view.shape, order))
        cell.written = {}
        if not layout.is_dense(view.shape, view.strides, order):
            cell.real_strides = view.strides
        self.by_cell[cell] = Buffer(cell, parameter, step, array, extent, is_region)
        return self.by_cell[cell]

    def shared_regions(self) -> list[Region] | None:
        """The regions to trace again with, if something that was written overlaps after all."""
        spans = []
        for buffer in self.by_cell.values():
            low, high = [memory.address_of(buffer.array) + end for end in buffer.extent]
            spans += [(low, high, buffer)] * (low < high)
        groups: list[tuple[int, int, list[Buffer]]] = []
        for low, high, buffer in sorted(spans, key=operator.itemgetter(0, 1)):
            if groups and low < groups[-1][1]:
                first, last, members = groups.pop()
                groups.append((first, max(last, high), [*members, buffer]))
            else:
                groups.append((low, high, [buffer]))
        regions = [
            _region(low, high, members)
            for low, high, members in groups
            if any(member.cell.written or member.is_region for member in members)
            and (len(members) > 1 or members[0].is_region or _repeats(members[0]))
        ]
        return regions if any(region not in self._regions for region in regions) else None

    def require_apart(self) -> None:
        buffers = self.by_cell.values()
        if len(buffers) > 1 and any(buffer.cell.written for buffer in buffers):
            extents = [(*buffer.extent, bool(buffer.cell.written)) for buffer in buffers]
            self._trace.script.require_of("apart", [b.step for b in buffers], extents, True)


def _repeats(buffer: Buffer) -> bool:
    return memory.layout_of(buffer.array).may_repeat()


def _region(low: int, high: int, members: list[Buffer]) -> Region:
    dtype = members[0].cell.dtype
    size = (high - low) // dtype.itemsize
    cells = [member.cell for member in members if member.cell.real_strides is None]
    bases = [cell.base for cell in cells if math.prod(cell.base.shape) == size]
    return Region(low, high, bases[0] if bases else layout.dense((size,)), dtype)


def _stop_at(array: memory.Array) -> None:
    check_plain(array)
    type_name(array.dtype)
    give_up("has a misaligned array")
