"""Sorts, and the statistics that pick from them. Only the part that is used gets sorted."""

import math
from typing import Any

import numpy as np

from yolk import _native
from yolk._call import boxes, layout
from yolk._call.extent import Extent, Size, typical
from yolk._call.layout import Layout
from yolk._numpy import promotion
from yolk._numpy.ufuncs import axes_of
from yolk._trace import foreign, pure_calls
from yolk._trace.array import Array, as_array, built, order_like
from yolk._trace.cell import Cell, Shifts
from yolk._trace.extents import require_at_most
from yolk._trace.number import number_of
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import KNOWN, current, type_name

_CYCLES_PER_SORTED, _CYCLES_PER_SELECTED = 20, 3
# After selecting so many parts of one array, a sort of it all is cheaper than more.
_MOST_SELECTIONS = 3
_LARGEST_SHARE = 1 / 4


def _part_of_sorted(
    rows: Array, start: Any, count: Extent, gives_places: bool, is_stable: bool
) -> Any:
    """`count` elements of each sorted row from `start` on, which must be in range."""
    if pure_calls.varies(rows) and not gives_places:
        return np.take_along_axis(rows, _part_of_sorted(rows, start, count, True, True), -1)
    *batch, length = rows.shape
    name = type_name(rows.dtype)
    routine = _native.register_sort(f"sort {name}", rows.dtype, name)
    result = foreign.Result((*batch, count), np.dtype(int) if gives_places else rows.dtype)
    plan = math.prod(batch), length, start, count, gives_places, is_stable
    work = rows.size * (_CYCLES_PER_SORTED if count == length else _CYCLES_PER_SELECTED)
    return foreign.call(routine, plan, [rows], result, work)


class _SortedCell(Cell):
    """It sorts when it is first read, and then only the part that the view covers."""

    def __init__(self, x: Array, axis: int, gives_places: bool, is_stable: bool) -> None:
        order, is_sure = (None, True) if gives_places else order_like(x)
        dtype = np.dtype(int) if gives_places else x.dtype
        super().__init__(None, dtype, layout.dense(x.shape, order), is_sure)
        self._rows = current().add("transpose", x.value, _to_end(axis, x.ndim))
        self._axis, self._options = axis, (gives_places, is_stable)
        self._parts: dict[tuple[Extent, int], int] = {}

    @property
    def value(self) -> int:
        if self._value is None:
            self._value = self._sorted(0, self.base.shape[self._axis])
        return self._value

    @property
    def is_known(self) -> bool:
        return False

    def read(self, view: Layout, shifts: Shifts = ()) -> int:
        part = None if self._value is not None or shifts else self._covered_by(view)
        if part is None or (part not in self._parts and len(self._parts) == _MOST_SELECTIONS):
            return super().read(view, shifts)
        if part not in self._parts:
            widths = [
                (part[0], n - sum(part)) if i == self._axis else (0, 0)
                for i, n in enumerate(self.base.shape)
            ]
            zero = self.trace.constant(np.zeros((), self.dtype))
            self._parts[part] = self.trace.add(
                "pad", self._sorted(*part), *zip(*widths, strict=True), zero
            )
        return Cell(self._parts[part], self.dtype, self.base).read(view)

    def _covered_by(self, view: Layout) -> tuple[Extent, int] | None:
        """The start and the length of a small part of the sorted axis, if the view lies in one."""
        box = None if 0 in view.shape or self.is_ragged(view) else boxes.find(self.base, view)
        if box is None or box.memory is not None or type(count := box.shape[self._axis]) is Size:
            return None
        reach = (count - 1) * box.step[self._axis]
        is_small = abs(reach) < _LARGEST_SHARE * typical(self.base.shape[self._axis])
        return (box.start[self._axis] + min(reach, 0), abs(reach) + 1) if is_small else None

    def _sorted(self, start: Extent, count: Extent) -> int:
        rows = built("reshape", self._rows, self.trace.graph.type(self._rows)[0])
        part = _part_of_sorted(rows, start, count, *self._options)
        return self.trace.add(
            "transpose", part.value, layout.inverse(_to_end(self._axis, part.ndim))
        )


def _to_end(axis: int, ndim: int) -> tuple[int, ...]:
    return *[i for i in range(ndim) if i != axis], axis


def _sortable(a: Any) -> Array:
    if not (x := as_array(a)).ndim or x.size == 0 or x.level == KNOWN or current().is_portable:
        raise Declined
    return x


def _define_sort(name: str, gives_places: bool) -> None:
    @compiles(name, order=Order.EXACT)
    def model(
        a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> Array:
        x = _sortable(np.ravel(a) if axis is None else a)
        if kind not in (None, "quicksort", "stable", "mergesort"):
            raise Declined
        is_stable = bool(stable) or kind in ("stable", "mergesort")
        cell = _SortedCell(x, range(x.ndim)[axis or 0], gives_places, is_stable)
        return Array(cell, cell.base)


_define_sort("sort", gives_places=False)
_define_sort("argsort", gives_places=True)


def _rows_along(x: Array, axes: tuple[int, ...]) -> Array:
    """With those axes as one, the last."""
    kept = [i for i in range(x.ndim) if i not in axes]
    length = math.prod(layout.permute(x.shape, axes))
    require_at_most(2, length)
    return built(
        "reshape", x.transpose(*kept, *axes).value, (*layout.permute(x.shape, kept), length)
    )


def _finished(result: Any, rows: Array, axes: tuple[int, ...], keepdims: bool) -> Any:
    """A row with a NaN gives NaN. The kept axes are the last ones of `result`."""
    if rows.dtype.kind == "f":
        result = np.where(np.any(rows != rows, -1), math.nan, result)
    front = result.ndim - (rows.ndim - 1)
    return np.expand_dims(result, [front + i for i in axes]) if keepdims else result[()]


@compiles("median")
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    x = _sortable(a)
    rows = _rows_along(x, axes := axes_of(axis, x.ndim))
    length = as_array(number_of(rows.shape[-1]), int)
    pair = _part_of_sorted(rows, length // 2 - 1, 2, False, False).astype(
        promotion.float_type(x.dtype)
    )
    middle = np.where(length % 2 == 1, pair[..., 1], (pair[..., 0] + pair[..., 1]) / 2)
    return _finished(middle, rows, axes, keepdims)


@compiles("quantile")
def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """By linear interpolation, from whichever neighbour is nearer, as NumPy rounds it."""
    x, shares = _sortable(a), as_array(q, float)
    # NumPy's versions differ in the types that they work in for any other.
    if x.dtype not in (np.float64, np.int64) or shares.ndim > 1 or type(shares.size) is Size:
        raise Declined
    rows = _rows_along(x, axes := axes_of(axis, x.ndim))
    current().call_plainly_if(as_array(~np.all((shares >= 0) & (shares <= 1))).value)
    last = rows.shape[-1] - 1
    places = shares * last
    starts = np.clip(as_array(places, int), 0, last - 1)
    if 0 < shares.size <= _MOST_SELECTIONS:
        pairs = np.stack(
            [_part_of_sorted(rows, start, 2, False, False) for start in starts.ravel()]
        )
    else:
        ranked = _part_of_sorted(rows, 0, last + 1, False, False)
        pairs = np.moveaxis(np.take(ranked, starts[:, None] + np.arange(2), -1), -2, 0)
    pairs = pairs.reshape(*shares.shape, *pairs.shape[1:])
    weights, is_top = (
        (y[(..., *[None] * (rows.ndim - 1))])
        for y in map(as_array, (places - starts, places >= last))
    )
    low, high = np.where(is_top, pairs[..., 1], pairs[..., 0]), pairs[..., 1]
    gap = high - low
    result = np.where(weights < 0.5, low + gap * weights, high - gap * (1 - weights))
    return _finished(result, rows, axes, keepdims)


@compiles("percentile")
def percentile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return quantile(a, as_array(q, float) / 100, axis, keepdims=keepdims)
