"""Functions that find, take and put elements by position."""

import math
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._numpy import promotion
from yolk._numpy.promotion import IS_NUMPY_2
from yolk._numpy.views import as_dims
from yolk._trace.array import Array, as_array, built, coerced, unwrapped
from yolk._trace.extents import as_extent, as_length, conformed, may_agree
from yolk._trace.selection import Selection
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import ARRAYS, KNOWN, current

_ALL = slice(None)


@compiles("nonzero", order=Order.EXACT)
def nonzero(a: Any) -> tuple[Selection, ...]:
    mask = as_array(a, bool).snapshot()
    if mask.level < ARRAYS or not mask.ndim:
        raise Declined
    flat = built("reshape", mask.value, (-1,))
    selections = []
    for axis, extent in enumerate(mask.shape):
        positions = built("arange", 0, extent, 1)[(..., *[None] * (mask.ndim - 1 - axis))]
        selections.append(
            Selection(as_array(np.broadcast_to(positions, mask.shape).flatten()), 0, flat)
        )
        selections[-1].coordinate = mask, axis
    return tuple(selections)


@compiles("flatnonzero")
def flatnonzero(a: Any) -> Selection:
    return nonzero(np.ravel(as_array(a)))[0]


@compiles("argwhere")
def argwhere(a: Any) -> Selection:
    coordinates = nonzero(a)
    full = as_array(np.stack([c.full for c in coordinates], 1))
    return Selection(full, 0, coordinates[0].mask, "F")


@compiles("extract")
def extract(condition: Any, arr: Any) -> Any:
    return as_array(arr).ravel()[as_array(condition, bool).ravel()]


@compiles("compress")
def compress(condition: Any, a: Any, axis: int | None = None) -> Any:
    a, mask = (as_array(a).ravel() if axis is None else as_array(a)), as_array(condition, bool)
    before = [_ALL] * range(a.ndim)[axis or 0]
    chosen = a[(*before, slice(mask.shape[0]))][(*before, mask)]
    if type(chosen) is Selection:
        chosen.order = "C"
    return chosen


@compiles("take")
def take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Any:
    a, indices = as_array(a), as_array(indices)
    if indices.size != 0 and not np.can_cast(indices.dtype, int, "same_kind"):
        raise Declined
    indices, extent = as_array(indices, int), a.size if axis is None else a.shape[axis]
    if mode != "raise":
        indices = as_array(
            {"wrap": np.remainder(indices, extent), "clip": indices.clip(0, extent - 1)}[mode]
        )
    return unwrapped(built("take", a.value, indices.value, axis))


def _along_axis(shape: layout.Dims, indices: Any, axis: int) -> tuple[Any, ...]:
    if np.ndim(indices) != len(shape) or promotion.kind_of(indices).kind not in "iu":
        raise ValueError("`indices` must be integers with as many dimensions as `arr`")
    key = [built("arange", 0, n, 1)[(..., *[None] * i)] for i, n in enumerate(reversed(shape))]
    key.reverse()
    key[axis] = indices
    return tuple(key)


@compiles("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    arr = as_array(arr).ravel() if axis is None else as_array(arr)
    return arr[_along_axis(arr.shape, as_array(indices), axis or 0)]


@compiles("put_along_axis")
def put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    arr[_along_axis(arr.shape, as_array(indices), axis)] = values


@compiles("put")
def put(a: Any, ind: Any, v: Any) -> None:
    places, values = as_array(ind, int).ravel(), coerced(v, a.dtype).ravel()
    if not values.size or not places.size:
        raise Declined
    a.flat[places] = values if values.size == 1 else np.resize(values, places.size)


@compiles("fill_diagonal")
def fill_diagonal(a: Any, val: Any) -> None:
    if type(a) is not Array or a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise Declined
    diagonal = layout.Layout((min(a.shape),), (sum(a.layout.strides),), a.layout.offset)
    a.viewed(diagonal).assign(as_array(val).ravel()[: min(a.shape)])


@compiles("bincount", sizes=True)
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    """With a `minlength`, a call that has a larger value runs plainly."""
    x, length = as_array(x), as_length(minlength)
    if x.ndim != 1 or x.dtype.kind not in "iub" or x.dtype == np.uint64:
        raise Declined
    if weights is not None and not may_agree(as_array(weights).shape, x.shape):
        raise Declined
    x = as_array(x, int)
    if x.level == KNOWN and weights is not None and x.size:
        length = max(length, int(x.real_value().max()) + 1)
    elif length == 0 and x.level >= ARRAYS and x.size != 0:
        length = as_extent(x.max().item() + 1)
    if length == 0:
        raise Declined
    if weights is not None:
        weights = conformed(as_array(weights), x.shape)
    current().call_plainly_if(as_array(np.any(x < 0)).value)
    totals = np.zeros_like(x, int if weights is None else float, shape=length)
    np.add.at(totals, x, 1 if weights is None else as_array(weights, float))
    return totals


@compiles("unique")
def unique(
    ar: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    x, trace = as_array(ar), current()
    if x.level < ARRAYS or x.size == 0 or trace.variables:
        raise Declined
    flat = x.flatten()
    order = np.argsort(flat, kind="stable") if return_index or return_inverse else None
    ranked = np.sort(flat) if order is None else flat[order]
    # All NaNs count as one, and come last.
    is_first = np.append(True, (ranked[1:] != ranked[:-1]) & (ranked[:-1] == ranked[:-1]))
    results: list[Any] = [as_array(ranked[is_first])]
    if return_index:
        results.append(as_array(order[is_first]))  # type: ignore[index]
    if return_inverse:
        inverse = np.zeros_like(order)
        inverse[order] = np.cumsum(is_first) - 1
        results.append(inverse.reshape(x.shape if IS_NUMPY_2 else -1))
    if return_counts:
        results.append(np.diff(np.append(np.flatnonzero(is_first), flat.size)))
    return tuple(results) if results[1:] else results[0]


@compiles("choose")
def choose(a: Any, choices: Any) -> Any:
    a, operands = as_array(a), list(map(promotion.operand, choices))
    if a.dtype.kind not in "iub":
        raise Declined
    current().call_plainly_if(as_array(np.any((a < 0) | (a >= len(operands)))).value)
    dtype = promotion.common_type(*operands)
    result: Any = as_array(operands[0], dtype)
    for i, choice in enumerate(operands):
        result = np.where(a == i, as_array(choice, dtype), result)
    return unwrapped(result)


@compiles("unravel_index")
def unravel_index(indices: Any, shape: Any) -> tuple[Any, ...]:
    flat, grid = as_array(indices), layout.dense(as_dims(shape))
    if flat.dtype.kind != "i" or min(grid.shape, default=0) < 1:
        raise Declined
    flat = as_array(flat, int)
    current().call_plainly_if(as_array(np.any((flat < 0) | (flat >= math.prod(grid.shape)))).value)
    return tuple([flat // stride % n for n, stride in zip(grid.shape, grid.strides, strict=True)])


@compiles("ix_", order=Order.EXACT)
def ix_(*args: Any) -> tuple[Any, ...]:
    vectors = list(map(as_array, args))
    if any(x.ndim != 1 or x.dtype.kind not in "iu" for x in vectors):
        raise Declined
    return tuple(
        [x[(*[None] * i, _ALL, *[None] * (len(args) - 1 - i))] for i, x in enumerate(vectors)]
    )
