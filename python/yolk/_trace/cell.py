"""The storage of a traced array, which its views share."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from yolk import _native
from yolk._call import boxes, layout, memory
from yolk._call.extent import Extent, may_be_long, symbols_of
from yolk._call.layout import Access, Dims, Layout
from yolk._call.steps import Step
from yolk._trace.changes import Held
from yolk._trace.trace import KNOWN, Trace, active, current, refuse, type_name

# A known array of up to so many elements is worked out while tracing. A larger one may be a
# structure, such as zeros with a border, that is worth keeping.
SMALL = 4096
# Unless this many of its elements in a row are set one by one.
_MAX_SINGLE_WRITES = 16
VIEW_ADVICE = "copy what `reshape` or `ravel` gives"

# Gives a boolean value that says which elements of a view a write touches. None stands for all.
Touched = Callable[[], int] | None
# More than a trace has arrays.
_IDENTITIES_PER_TURN = 1 << 20


class Shift(NamedTuple):
    """Moves a view by `stride` elements for each unit of an index that only the call knows."""

    index: int  # type: ignore[assignment]
    stride: Extent
    extent: Extent  # A call fails unless the index is below it.
    wraps: bool  # Whether a negative index counts from there.


Shifts = tuple[Shift, ...]


@dataclass
class Buffer:
    """The real array behind a cell, and what the segment has written to it."""

    step: Step
    array: memory.Description
    parameter: int = -1
    # The views that were written whole, in order, and the value that each was given.
    written: dict[Layout, int] = field(default_factory=dict)
    marked: dict[Layout, None] = field(default_factory=dict)  # Those that were written in part.
    marks: "Cell | None" = None  # True at those parts.
    # The views that were written whole on some paths alone, and whether the call took one of those.
    flagged: "dict[Layout, Cell]" = field(default_factory=dict)
    is_shared: bool = False  # Whether a write may have changed another cell's array too.

    @property
    def is_written(self) -> bool:
        return bool(self.written or self.marked or self.flagged)


def overlaps(trace: Trace, buffer: Buffer, cells: list["Cell"]) -> bool:
    """Whether its memory and that of one of these cells' buffers may have a byte in common."""

    def question() -> bool:
        arrays = [trace.segment.samples.get(cell.buffer.step) for cell in cells if cell.buffer]
        mine = trace.segment.samples.get(buffer.step)
        return mine is not None and any(np.may_share_memory(mine, array) for array in arrays)

    return bool(cells) and trace.journal.ask(question)


class Cell:
    """A dense array. A write gives it a new value, which every view then sees."""

    # The strides that the real array has, if they leave gaps or go backwards.
    real_strides: Dims | None = None
    # Cells with which NumPy may share this one's memory. No write can be traced while one lives.
    twins: "WeakSet[Cell] | None" = None
    buffer: Buffer | None = None
    # Whether it is a copy of a view, in the calls in which one of its aliases is the same array.
    is_partial = False
    starts: Mapping[Any, int] = MappingProxyType({})  # If so, where such views start. See `Copy`.
    is_merged = False  # Whether paths have brought it, or it stands for whichever one they have.
    is_listed = False  # Whether a list that grows in compiled code has a copy of it.
    writes = 0
    _identity: int | None = None
    _elements: memory.Array | None = None  # In memory order, if they have been worked out.
    _last_write: tuple[Layout, int] | None = None
    _single_writes = 0

    def __init__(
        self, value: int | None, dtype: np.dtype[Any], base: Layout, is_order_sure: bool = True
    ) -> None:
        self.trace = current()
        self.trace.check_size()
        self.trace.journal.track(self)
        self.birth, self._turn = self.trace.changes.now(), self.trace.turns.value
        self._value = value
        self.dtype = dtype
        self.base = base
        self.is_order_sure = is_order_sure  # That NumPy would lay out the axes as `base` does.

    @staticmethod
    def holding(array: memory.Array) -> "Cell":
        """A cell with a copy of known elements."""
        type_name(array.dtype)
        base = layout.dense(array.shape, layout.axis_order(array.shape, array.strides))
        cell = Cell(None, array.dtype, base)
        cell._elements = np.empty(array.size, array.dtype)
        cell.elements(base)[...] = array
        return cell

    @staticmethod
    def of_booleans(truth: bool, base: Layout) -> "Cell":
        trace = current()
        value = trace.add("broadcast_to", trace.constant(np.asarray(truth)), base.shape)
        return Cell(value, np.dtype(bool), base)

    @staticmethod
    def unmarked(base: Layout) -> "Cell":
        """All false, as it has been since the call began."""
        cell = Cell.of_booleans(False, base)
        cell.birth = 0
        return cell

    @property
    def root(self) -> "Cell":
        """The cell that has its elements."""
        return self

    @property
    def identity(self) -> int:
        """An integer value that is equal for two cells in the calls in which they are one."""
        trace = self.trace
        if self._identity is None:
            trace.num_identities += 1
            self._identity = trace.integer(trace.num_identities)
            if self._turn is not None and self.birth:
                turn = trace.add("map", "*", (self._turn, trace.integer(_IDENTITIES_PER_TURN)))
                self._identity = trace.add("map", "+", (turn, self._identity))
        return self._identity

    def identify(self, identity: int | None) -> None:
        """With None it is an array like no other."""
        self._identity, self._turn = identity, None

    def replace(self, other: "Cell") -> None:
        """Count as made when `other` was."""
        self.birth, self._turn = other.birth, other._turn

    def is_same_as(self, other: "Cell") -> int:
        return self.trace.add("map", "equal", (self.identity, other.identity))

    def can_stand_for(self, other: "Cell") -> bool:
        """Whether, where they are one array, a view of one is the same view of the other."""
        is_alike = self.base == other.base and self.dtype == other.dtype
        return is_alike and not (self.is_partial or other.is_partial)

    def save(self) -> Held:
        return Held(self.value, layout.axis_order(*self.base[:2]))

    def restore(self, content: Held) -> None:
        if content.value != self._value:
            self.reset(content.value)

    @property
    def value(self) -> int:
        if self._value is None:
            self._value = self.trace.constant(self.elements(self.base))
        return self._value

    @property
    def version(self) -> int:
        """Changes whenever the value does."""
        return self.writes

    @property
    def is_known(self) -> bool:
        return self._value is None or self.trace.graph.level(self.value) == KNOWN

    @property
    def is_at_hand(self) -> bool:
        """Whether `elements` takes little work."""
        return self._elements is not None or (
            self.is_known and (math.prod(self.base.shape) <= SMALL or self.dtype.kind != "f")
        )

    def is_ragged(self, view: Layout) -> bool:
        """Whether the view has a slice's length or start that only compiled code knows."""
        if not view.has_symbols:
            return False
        own = symbols_of(self.base.shape)
        return not self.trace.given.has(*[x for x in symbols_of(view.extents) if x not in own])

    def elements(self, view: Layout) -> memory.Array:
        """Requires a known cell. The result shares its memory."""
        if 0 in view.shape:
            return np.empty(view.shape, self.dtype)
        if self._elements is None:
            order = layout.axis_order(*self.base[:2])
            self._elements = self.trace.evaluate(self.value).transpose(order).flatten()
        size = self.dtype.itemsize
        strides = [stride * size for stride in view.strides]
        return np.ndarray(view.shape, self.dtype, self._elements.data, view.offset * size, strides)

    def read(self, view: Layout, shifts: Shifts = ()) -> int:
        self.check_trace()
        add = self.trace.add
        if shifts and 0 not in view.shape:
            self.trace.graph.require(
                x := self.trace.graph.read(self._to_shift(view), (*view, shifts))
            )
            return x
        if view == self.base:
            return self.value
        if self._last_write and self._last_write[0] == view:
            return self._last_write[1]
        if view.has_symbols or self.base.has_symbols:
            return self._read_with_symbols(view)
        if 0 in view.shape or (self._value is None and self.is_known and 0 not in view.strides):
            return self.trace.constant(self.elements(view))
        access = layout.locate(self.base, view)
        if access is None:
            return add("restride", self._in_memory_order(), *view)
        value = add("index", self._arranged(access), access.box)
        if len(access.extents) > 1:
            value = add("transpose", value, access.gather)
            value = add("transpose", add("reshape", value, access.extents), access.spread)
        return value if len(access.extents) == len(view.shape) else self._spread(value, view)

    def _read_with_symbols(self, view: Layout) -> int:
        trace, add = self.trace, self.trace.add
        if 0 in view.shape:
            return add("broadcast_to", trace.constant(np.zeros((), self.dtype)), view.shape)
        is_ragged = self.is_ragged(view)
        if is_ragged and not trace.varies(self.value):
            return trace.graph.read(self._to_shift(view), (*view, ()))
        if (box := boxes.find(self.base, view)) is None:
            return add("restride", self._in_memory_order(), *view)
        value = add("slice", self._arranged(box), box.start, box.step, box.shape)
        value = add("reshape", value, layout.permute(box.shape, sorted(box.axes)))
        value = add("transpose", value, tuple(map(sorted(box.axes).index, box.axes)))
        return self._spread(value, view)

    def _spread(self, value: int, view: Layout) -> int:
        """With the view's axes that have one element, or repeat one."""
        distinct = tuple([1 if stride == 0 else n for n, stride in zip(*view[:2], strict=True)])
        return self.trace.add(
            "broadcast_to", self.trace.add("reshape", value, distinct), view.shape
        )

    def write(self, view: Layout, value: int, touched: Touched = None, shifts: Shifts = ()) -> None:
        """`value` has the view's shape and the cell's element type."""
        self.check_trace()
        if 0 in view.shape:
            return
        self._write_own(view, value, touched, shifts)
        for other in self.trace.aliases.get(self, ()):
            other._write_if_same(self, view, value, touched, shifts)

    def _write_own(self, view: Layout, value: int, touched: Touched, shifts: Shifts) -> None:
        whole = self._with(view, value, shifts)
        self._before_write()
        if self.buffer is not None:
            self._note_write(self.buffer, view, value, touched, shifts)
        self.reset(whole)
        self._last_write = None if shifts or view.may_repeat() else (view, value)

    def _write_if_same(
        self, other: "Cell", view: Layout, value: int, touched: Touched, shifts: Shifts
    ) -> None:
        """Repeat a write to `other`, in the calls in which that is this very array."""
        trace, is_same = self.trace, self.is_same_as(other)
        is_read_only = self.buffer is not None and not self.buffer.array.is_writeable
        if is_read_only or not self.can_stand_for(other):
            return trace.call_plainly_if(is_same)

        trace.tally.has_algebra |= self.buffer is not None  # Unrolled, it is known which it is.

        def touched_if_same() -> int:
            everywhere = trace.add("broadcast_to", is_same, view.shape)
            return (
                trace.add("map", "bitwise_and", (everywhere, touched())) if touched else everywhere
            )

        before = self._in_memory_order()
        self._write_own(view, value, touched_if_same, shifts)
        self.reset(self._from_memory_order(trace.choose(is_same, self._in_memory_order(), before)))

    def reset(self, value: int) -> None:
        """Give it another value, with no write to a real array."""
        self._value, self._elements, self._last_write = value, None, None
        self.writes += 1

    def mark(self, view: Layout, touched: Touched, shifts: Shifts = ()) -> None:
        """Have these elements of the real array stored under a mask."""
        assert self.buffer is not None
        self.buffer.marked[self.base if shifts or self.is_ragged(view) else view] = None
        self.buffer.marks = self.buffer.marks or Cell.unmarked(self.base)
        self.buffer.marks.set_true(view, touched, shifts)

    def set_true(self, view: Layout, where: Touched, shifts: Shifts = ()) -> None:
        """Of a cell that started as all false."""
        new = where() if where else Cell.of_booleans(True, layout.dense(view.shape)).value
        if where and self.writes:
            new = self.trace.add("map", "bitwise_or", (self.read(view, shifts), new))
        self.write(view, new, None, shifts)

    def try_write_known(self, view: Layout, values: memory.Array) -> bool:
        """Write while tracing, if the cell is known and better kept as plain elements."""
        if not self.is_known or self.buffer is not None or self in self.trace.aliases:
            return False
        self._single_writes = self._single_writes + 1 if math.prod(view.shape) == 1 else 0
        if not self.is_at_hand and self._single_writes <= _MAX_SINGLE_WRITES:
            return False
        self.check_trace()
        if 0 not in view.shape:
            self._before_write()
            self.elements(view)[...] = values
            self._value = self._last_write = None
            self.writes += 1
        return True

    def real_strides_of(self, view: Layout) -> Dims | None:
        """The strides that NumPy would give the view, if that is sure."""
        if not self.is_order_sure:
            return None
        if self.real_strides is None or 0 in view.shape:
            return view.strides
        if view == self.base:
            return self.real_strides
        if self.is_ragged(view):
            return layout.strides_along_axes(self.base, self.real_strides, view)
        relocated = (boxes if view.has_symbols or self.base.has_symbols else layout).relocated
        real = relocated(self.base, self.real_strides, view)
        return None if real is None else real.strides

    def may_share_with(self, other: "Cell") -> None:
        twins = WeakSet([self, other, *(self.twins or ()), *(other.twins or ())])
        for cell in twins:
            cell.twins = twins

    @property
    def has_twin(self) -> bool:
        twins = self.twins
        return twins is not None and self.trace.journal.ask(lambda: len(twins) > 1)

    def check_trace(self) -> None:
        if self.trace is not active():
            raise _native.Error("a traced array was used outside the call that made it")

    def _before_write(self) -> None:
        if self.has_twin:
            refuse("it writes to an array that may or may not be a view of another", VIEW_ADVICE)
        if self.is_listed:
            refuse("it writes to an array that a loop has appended to a list", "append a copy")
        self.trace.changes.note(self)
        self.trace.writes += 1

    def _note_write(
        self, buffer: Buffer, view: Layout, value: int, touched: Touched, shifts: Shifts
    ) -> None:
        if not buffer.is_written:
            segment = self.trace.segment
            others = [cell for cell in segment.buffers if cell is not self]
            buffer.is_shared = overlaps(self.trace, buffer, others)
            segment.must_end |= buffer.is_shared or buffer.array.layout.may_repeat()
        if touched or shifts or self.is_ragged(view):
            self.mark(view, touched, shifts)
        elif not self.trace.changes.is_watching:
            buffer.written.pop(view, None)
            buffer.written[view] = value
        elif view not in buffer.written:
            scalar = layout.dense(())
            buffer.flagged.setdefault(view, Cell.unmarked(scalar)).set_true(scalar, None)

    def _with(self, view: Layout, value: int, shifts: Shifts) -> int:
        """Its value after a write."""
        if not shifts and view == self.base:
            return value
        if not (shifts or view.has_symbols or self.base.has_symbols):
            return self._updated(view, value)
        if not (shifts or self.is_ragged(view)) and (box := boxes.find(self.base, view)):
            return self._updated_in(box, view, value)
        memory = self.trace.graph.write(self._to_shift(view), (*view, shifts), value)
        self.trace.graph.require(memory)
        return self._from_memory_order(memory)

    def _to_shift(self, view: Layout) -> int:
        """The value in which the graph finds a moving window."""
        self.trace.tally.is_ragged |= self.is_ragged(view)
        self.trace.note_position()
        self.trace.tally.count_window(math.prod(view.shape))
        return self._in_memory_order()

    def _in_memory_order(self) -> int:
        return self.trace.add("transpose", self.value, layout.axis_order(*self.base[:2]))

    def _from_memory_order(self, value: int) -> int:
        order = layout.axis_order(*self.base[:2])
        value = self.trace.add("reshape", value, layout.permute(self.base.shape, order))
        return self.trace.add("transpose", value, layout.inverse(order))

    def _arranged(self, access: Access | boxes.Box) -> int:
        if access.memory is None:
            return self.value
        return self.trace.add("reshape", self._in_memory_order(), access.memory)

    def _updated_in(self, box: boxes.Box, view: Layout, value: int) -> int:
        add = self.trace.add
        value = add("reshape", value, tuple(filter(may_be_long, view.shape)))
        value = add("reshape", add("transpose", value, layout.inverse(box.axes)), box.shape)
        whole = add("update", self._arranged(box), box.start, box.step, value)
        return whole if box.memory is None else self._from_memory_order(whole)

    def _updated(self, view: Layout, value: int) -> int:
        add = self.trace.add
        access = None if view.may_repeat() else layout.locate(self.base, view)
        if access is None:
            grid = np.indices(view.shape, sparse=True)
            places = sum(map(np.multiply, grid, view.strides), np.asarray(view.offset))
            flat = add("reshape", self._in_memory_order(), (-1,))
            subscript = (self.trace.constant(np.asarray(places)),)
            return self._from_memory_order(add("assign", flat, (subscript,), value))
        if len(access.extents) < len(view.shape):
            value = add("reshape", value, tuple([n for n in view.shape if n > 1]))
        if len(access.extents) > 1:
            value = add("transpose", value, layout.inverse(access.spread))
            value = add("reshape", value, access.runs)
            value = add("transpose", value, layout.inverse(access.gather))
        whole = add("assign", self._arranged(access), access.box, value)
        return whole if access.memory is None else self._from_memory_order(whole)


class DerivedCell(Cell):
    """It has no storage of its own, and reads and writes that of `source`."""

    source: Cell

    @property
    def root(self) -> Cell:
        return self.source.root

    @property
    def version(self) -> int:
        return self.source.version

    @property
    def is_known(self) -> bool:
        return False

    def may_share_with(self, other: Cell) -> None:
        self.source.may_share_with(other)
