"""Reads and writes at indices that only the call knows."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from yolk._call import layout
from yolk._call.layout import Dims, Layout
from yolk._trace.array import Array
from yolk._trace.cell import Cell, Touched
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
    if x.cell.buffer and not trace.variables and trace.direct_writes < _MAX_DIRECT_WRITES:
        shape, _ = trace.graph.type(trace.add("index", x.value, subscripts))
        if x.size > 4 * math.prod(shape) + _LEAST_UNTOUCHED:
            trace.direct_writes += 1
            raise Declined

    def marks() -> int:
        nowhere = Cell.of_booleans(False, layout.dense(x.shape)).value
        where = touched() if touched else Cell.of_booleans(True, layout.dense(())).value
        return trace.add("assign", nowhere, subscripts, where)

    x.store(new, marks)


class RowCell(Cell):
    """`x[i]` or `x[i : i + n]`, where only the call knows `i`. It is a view all the same."""

    def __init__(
        self, parent: Array, key: Subscripts, shape: Dims, subscripts: Callable[[], Subscripts]
    ) -> None:
        """`key` is as NumPy takes it. `subscripts` gives it as the graph does."""
        super().__init__(None, parent.dtype, layout.dense(shape), is_order_sure=False)
        self.parent, self.key, self._subscripts = parent, key, subscripts

    @property
    def value(self) -> int:
        return self.trace.add("index", self.parent.value, self._subscripts())

    @property
    def version(self) -> int:
        return self.parent.cell.version

    @property
    def is_known(self) -> bool:
        return False

    def write(self, view: Layout, value: int, touched: Touched = None) -> None:
        if 0 not in view.shape:
            row = value if view == self.base else self._updated(view, value)
            new = self.trace.add("assign", self.parent.value, self._subscripts(), row)
            scatter(self.parent, self._subscripts(), new, partial(self._marks, view, touched))

    def _marks(self, view: Layout, touched: Touched) -> int:
        marks = Cell.of_booleans(False, self.base)
        marks.set_true(view, touched)
        return marks.value
