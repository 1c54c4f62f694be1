"""The real and imaginary parts of a complex array, which are views of it."""

from typing import Any

import numpy as np

from yolk._call.layout import Layout
from yolk._trace.array import Array, Scalar, as_array, fresh, unwrapped
from yolk._trace.cell import Cell, DerivedCell, Shifts, Touched
from yolk._trace.graph import parts_of
from yolk._trace.selection import Selection

PART_NAMES = ("real", "imag")


class PartCell(DerivedCell):
    """One part of each element of another cell. Views are given as in that one."""

    def __init__(self, source: Cell, index: int) -> None:
        super().__init__(None, np.finfo(source.dtype).dtype, source.base, source.is_order_sure)
        self.source, self.index = source, index
        self.real_strides = tuple([2 * x for x in source.real_strides or source.base.strides])

    @property
    def value(self) -> int:
        return self.read(self.base)

    def read(self, view: Layout, shifts: Shifts = ()) -> int:
        return parts_of(self.source.read(view, shifts))[self.index]

    def write(self, view: Layout, value: int, touched: Touched = None, shifts: Shifts = ()) -> None:
        parts = list(parts_of(self.source.read(view, shifts)))
        parts[self.index] = value
        self.source.write(view, self.trace.graph.complex(*parts), touched, shifts)


def part(z: Any, index: int) -> Any:
    """Of a complex array or scalar."""
    if type(z) is Selection:
        return z.viewed_by(lambda array: part(array, index), z.axis)
    if type(z) is Scalar:
        return unwrapped(fresh(parts_of(z.value)[index]))
    z = as_array(z)
    return Array(PartCell(z.cell, index), z.layout, z.is_writeable)
