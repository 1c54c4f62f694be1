"""Reads and writes at indices that only the call knows."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from yolk._call import layout
from yolk._call.extent import typical
from yolk._call.layout import Dims, Layout
from yolk._trace.array import Array, fresh
from yolk._trace.cell import Cell, DerivedCell, Shifts, Touched
from yolk._trace.table import Declined
from yolk._trace.trace import current

Subscripts = tuple[Any, ...]

# Compiled code writes at such indices by making the whole array anew. So where a real array has
# this many more elements than are written, NumPy does the write, which takes about as long.
_LEAST_UNTOUCHED = 1 << 14
# After so many of those in one trace, it is a loop, whose writes share one new array.
_MAX_DIRECT_WRITES = 16


def scatter(x: Array, subscripts: Subscripts, new: int, touched: Touched = None) -> None:
    """Store `new`, which is all of `x` after a write to those of `x[subscripts]` in `touched`."""
    trace = current()
    may_stop = not (trace.variables or trace.changes.is_watching)
    if x.cell.buffer and may_stop and trace.direct_writes < _MAX_DIRECT_WRITES:
        shape, _ = trace.graph.type(trace.add("index", x.value, subscripts))
        if typical(x.size) > 4 * typical(math.prod(shape)) + _LEAST_UNTOUCHED:
            trace.direct_writes += 1
            raise Declined

    def marks() -> int:
        nowhere = Cell.of_booleans(False, layout.dense(x.shape)).value
        where = touched() if touched else Cell.of_booleans(True, layout.dense(())).value
        return trace.add("assign", nowhere, subscripts, where)

    x.store(new, marks)


class RowCell(Cell):
    """`x[i]` or `x[i : i + n]`, where only the call knows `i`. It is a view all the same.

    It is a lookup, which rules and derivatives know. Compiled loops have `ShiftedCell` instead.
    """

    def __init__(
        self, parent: Array, key: Subscripts, shape: Dims, subscripts: Callable[[], Subscripts]
    ) -> None:
        """`key` is as NumPy takes it. `subscripts` gives it as the graph does."""
        super().__init__(None, parent.dtype, layout.dense(shape), is_order_sure=False)
        self.parent, self.key, self._subscripts = parent, key, subscripts

    @property
    def root(self) -> Cell:
        return self.parent.cell.root

    @property
    def value(self) -> int:
        return self.trace.add("index", self.parent.value, self._subscripts())

    @property
    def version(self) -> int:
        return self.parent.cell.version

    @property
    def is_known(self) -> bool:
        return False

    def write(self, view: Layout, value: int, touched: Touched = None, shifts: Shifts = ()) -> None:
        if 0 not in view.shape:
            row = self._with(view, value, shifts)
            new = self.trace.add("assign", self.parent.value, self._subscripts(), row)
            scatter(
                self.parent, self._subscripts(), new, partial(self._marks, view, touched, shifts)
            )

    def _marks(self, view: Layout, touched: Touched, shifts: Shifts) -> int:
        marks = Cell.of_booleans(False, self.base)
        marks.set_true(view, touched, shifts)
        return marks.value


class ShiftedCell(DerivedCell):
    """Another cell, seen from a place that only the call knows. Views are given as in that one."""

    def __init__(self, source: Cell, shifts: Shifts) -> None:
        super().__init__(None, source.dtype, source.base, source.is_order_sure)
        self.source = source.source if isinstance(source, ShiftedCell) else source
        shifts = (*source.shifts, *shifts) if isinstance(source, ShiftedCell) else shifts
        # As any other array, an index outlives its segment.
        self._shifts = [(fresh(shift.index), shift) for shift in shifts]
        self.real_strides = self.source.real_strides

    @property
    def shifts(self) -> Shifts:
        return tuple([shift._replace(index=index.value) for index, shift in self._shifts])

    def read(self, view: Layout, shifts: Shifts = ()) -> int:
        return self.source.read(view, self.shifts + shifts)

    def write(self, view: Layout, value: int, touched: Touched = None, shifts: Shifts = ()) -> None:
        self.source.write(view, value, touched, self.shifts + shifts)

    def unshifted(self, view: Layout) -> Layout:
        """The view at every place that it may have, with an axis in front for each shift."""
        extents, strides = zip(*[(x.extent, x.stride) for x in self.shifts], strict=True)
        return Layout((*extents, *view.shape), (*strides, *view.strides), view.offset)
