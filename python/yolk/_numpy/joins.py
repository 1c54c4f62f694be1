"""Functions that put arrays together, or repeat, shift and cut up their elements."""

import itertools
import math
import operator
from typing import Any

import numpy as np

from yolk._call.extent import Extent, Size, at_most, has_symbols
from yolk._numpy import promotion
from yolk._numpy.views import as_dims, diagonal
from yolk._trace.array import Array, as_array, built, cast, coerced
from yolk._trace.extents import (
    as_extent,
    as_integer,
    as_length,
    as_shape,
    conformed,
    is_late,
    require_at_most,
)
from yolk._trace.number import Number, depends_on_arrays, real_number
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import KNOWN, current
from yolk._trace.traced import Traced, is_real, leaves, map_leaves

# Past this, one lookup is quicker than a join of slices.
_MAX_RUNS = 4
_MOST_REPEATS = 2**24  # So that no total wraps around. A call with more runs plainly.


def _has_unknown_rows(arrays: Any) -> bool:
    """Whether the arrays to join are the rows of one, of which only the call knows the number."""
    return type(arrays) is Array and has_symbols(arrays.shape[:1])


def _joined_rows(operation: str, rows: Array, axis: int) -> Array:
    require_at_most(1, rows.shape[0])
    if operation == "stack":
        return as_array(np.moveaxis(rows, 0, range(rows.ndim)[axis])).copied()
    axis = range(rows.ndim - 1)[axis]
    count, *shape = rows.shape
    shape[axis] *= count
    return built("reshape", as_array(np.moveaxis(rows, 0, axis)).value, shape)


def _joined(operation: str, arrays: Any, axis: int, dtype: Any) -> Array:
    if _has_unknown_rows(arrays) and dtype is None:
        return _joined_rows(operation, arrays, axis)
    parts = list(map(as_array, arrays))
    common = np.result_type(*{part.dtype for part in parts})
    if dtype is not None and not np.can_cast(common, dtype, "same_kind"):
        raise Declined
    wanted = common if dtype is None else np.dtype(dtype)
    return built(operation, [cast(part, wanted) for part in parts], axis)


@compiles("concatenate", "concat")
def concatenate(arrays: Any, /, axis: int | None = 0, *, dtype: Any = None) -> Array:
    if axis is None:
        weak = list(map(promotion.operand, arrays))
        arrays = [as_array(x, promotion.common_type(*weak)).flatten() for x in weak]
    return _joined("concatenate", arrays, axis or 0, dtype)


@compiles("stack")
def stack(arrays: Any, axis: int = 0, *, dtype: Any = None) -> Array:
    return _joined("stack", arrays, axis, dtype)


@compiles("hstack")
def hstack(tup: Any, *, dtype: Any = None) -> Array:
    if _has_unknown_rows(tup):
        return concatenate(tup if tup.ndim > 1 else tup[:, None], int(tup.ndim > 2), dtype=dtype)
    parts = [np.atleast_1d(as_array(x)) for x in tup]
    return concatenate(parts, int(parts[0].ndim > 1), dtype=dtype)


@compiles("vstack")
def vstack(tup: Any, *, dtype: Any = None) -> Array:
    if _has_unknown_rows(tup):
        return concatenate(tup[(slice(None), *[None] * (3 - tup.ndim))], dtype=dtype)
    return concatenate([np.atleast_2d(as_array(x)) for x in tup], dtype=dtype)


@compiles("dstack")
def dstack(tup: Any) -> Array:
    return concatenate([np.atleast_3d(as_array(x)) for x in tup], 2)


@compiles("column_stack")
def column_stack(tup: Any) -> Array:
    return concatenate([x.reshape(-1, 1) if x.ndim < 2 else x for x in map(as_array, tup)], 1)


@compiles("append")
def append(arr: Any, values: Any, axis: int | None = None) -> Array:
    return concatenate([as_array(arr), as_array(values)], axis)


@compiles("block")
def block(arrays: Any) -> Any:
    def depth(node: Any) -> int:
        if type(node) is tuple or (type(node) is Array and is_late(*node.shape[:1])):
            raise Declined
        (inner,) = {depth(part) + 1 for part in node} if type(node) is list else {0}
        return inner

    def rank(node: Any) -> int:
        return max(map(rank, node)) if type(node) is list else int(np.ndim(node))

    def join(node: Any, levels: int) -> Any:
        if levels:
            return concatenate([join(part, levels - 1) for part in node], -levels)
        return as_array(node)[(*[None] * (ndim - np.ndim(node)), ...)].copy()

    ndim = max(depth(arrays), rank(arrays))
    return join(arrays, depth(arrays))


def along(x: Any, axis: int, part: slice) -> Any:
    """`x`, sliced on one axis."""
    return x[(*[slice(None)] * range(x.ndim)[axis], part)]


def _rearranged(function: Any, x: Any, axis: int, *args: Any) -> Any:
    """`x` along an axis, at the positions that `function` makes of `args`."""
    if any(map(depends_on_arrays, leaves(args))):
        raise Declined
    places = function(*map_leaves(real_number, args))
    runs = np.split(places, np.flatnonzero(np.diff(places) != 1) + 1)
    if not places.size or len(runs) > _MAX_RUNS:
        return np.take(x, places, axis)
    return concatenate([along(x, axis, slice(run[0], run[-1] + 1)) for run in runs], axis)


@compiles("scipy.linalg.block_diag")
def block_diag(*arrs: Any) -> Any:
    blocks = [np.atleast_2d(as_array(x)) for x in arrs]
    if any(x.ndim > 2 or not x.size for x in blocks):
        raise Declined
    ends = list(itertools.accumulate([x.shape[1] for x in blocks]))
    return concatenate(
        [
            pad(x, ((0, 0), (end - x.shape[1], ends[-1] - end)))
            for x, end in zip(blocks, ends, strict=True)
        ]
    )


@compiles("delete")
def delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    x = as_array(arr).flatten() if axis is None else as_array(arr)
    axis, extent = axis or 0, x.shape[axis or 0]
    if type(extent) is not Size and not any(map(depends_on_arrays, leaves(obj))):
        return _rearranged(np.delete, x, axis, np.arange(extent), obj)
    places, positions = as_array(obj), built("arange", 0, extent, 1)
    if places.dtype == bool and places.ndim == 1:
        return np.compress(~conformed(places, (extent,)), x, axis)
    if places.dtype.kind != "i":
        raise Declined
    if places.ndim:
        is_kept = np.ones_like(positions, bool)
        is_kept[places] = False
        return np.compress(is_kept, x, axis)
    kept = built("arange", 0, extent - 1, 1)
    return np.take(x, kept + (kept >= positions[places]), axis)


@compiles("insert")
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    x = as_array(arr).flatten() if axis is None else as_array(arr)
    axis, values = range(x.ndim)[axis or 0], coerced(values, x.dtype)
    if type(obj) is not int or values.ndim > max(x.ndim - 1, 1) or abs(obj) > x.shape[axis]:
        raise Declined
    values = np.moveaxis(values[(*[None] * (x.ndim - values.ndim), ...)], 0, axis)
    values = np.broadcast_to(values, (*x.shape[:axis], values.shape[axis], *x.shape[axis + 1 :]))
    return concatenate([along(x, axis, slice(obj)), values, along(x, axis, slice(obj, None))], axis)


@compiles("resize")
def resize(a: Any, new_shape: Any) -> Any:
    flat, shape = as_array(a).flatten(), as_dims(new_shape)
    if not flat.size or min(shape, default=1) < 1:
        raise Declined
    size = math.prod(shape)
    return built("reshape", tile(flat, -(-size // int(flat.size)))[:size].value, shape)


@compiles("roll", sizes=True)
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if axis is None:
        return built("reshape", roll(a.flatten(), shift, 0).value, a.shape)
    if type(shift) is Number or any(map(depends_on_arrays, leaves(shift))):
        if np.ndim(shift) or np.ndim(axis) or a.size == 0 or as_array(shift).dtype.kind != "i":
            raise Declined
        return _rolled_by_lookup(a, shift, operator.index(axis))
    result = a.copied()
    for by, each in np.broadcast(as_dims(shift), as_dims(axis)):
        result = _rolled(result, int(by), each)
    return result


def _rolled(x: Array, shift: int, axis: int) -> Array:
    extent = x.shape[axis]
    if type(extent) is Size and not at_most(abs(shift), extent):
        return _rolled_by_lookup(x, shift, axis)
    if not (cut := -shift if type(extent) is Size else -shift % max(extent, 1)):
        return x
    return concatenate([along(x, axis, part) for part in (slice(cut, None), slice(cut))], axis)


def _rolled_by_lookup(x: Array, shift: Any, axis: int) -> Array:
    extent = x.shape[axis]
    places = built("arange", 0, extent, 1) - as_array(shift, int) % extent
    return as_array(np.take(x, places % extent, axis))


@compiles("tile", sizes=True)
def tile(A: Any, reps: Any) -> Array:
    a, counts = as_array(A), as_shape(reps)
    rank = max(a.ndim, len(counts))
    shape, counts = ((1,) * (rank - len(dims)) + dims for dims in (a.shape, counts))
    spread = a.reshape(shape)[(*(None, slice(None)) * rank, ...)]
    spread = np.broadcast_to(spread, [n for pair in zip(counts, shape, strict=True) for n in pair])
    return built("reshape", as_array(spread).value, tuple(map(operator.mul, counts, shape)))


@compiles("repeat", sizes=True)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    a = as_array(a).flatten() if axis is None else as_array(a)
    axis = range(a.ndim)[0 if axis is None else axis]
    if type(repeats) is Array and repeats.level != KNOWN and repeats.size != 1:
        return np.take(a, _owners(conformed(repeats, (a.shape[axis],))), axis)
    if len(counts := as_shape(repeats)) != 1:
        return np.take(a, np.repeat(np.arange(int(a.shape[axis])), as_dims(counts)), axis)
    before, after = a.shape[:axis], a.shape[axis + 1 :]
    spread = np.broadcast_to(np.expand_dims(a, axis + 1), (*before, a.shape[axis], *counts, *after))
    return built("reshape", as_array(spread).value, (*before, a.shape[axis] * counts[0], *after))


def _owners(counts: Array) -> Any:
    """Each position of `counts`, as often as it says."""
    if counts.dtype.kind not in "ib":
        raise Declined
    current().call_plainly_if(as_array(np.any((counts < 0) | (counts > _MOST_REPEATS))).value)
    ends = np.cumsum(counts, dtype=int)
    total = as_extent(np.sum(counts, dtype=int))
    steps = np.zeros_like(ends, shape=total + 1)
    np.add.at(steps, ends, 1)
    return np.cumsum(steps[:total])


def _pad_widths(pad_width: Any, ndim: int) -> list[list[Extent]]:
    """A pair for each axis."""
    if type(pad_width) is Array or not any(is_real(x, (Traced, Size)) for x in leaves(pad_width)):
        widths = np.broadcast_to(np.asarray(pad_width), (ndim, 2))
        if widths.dtype.kind != "i" or (widths < 0).any():
            raise Declined
        return widths.tolist()  # type: ignore[no-any-return]
    given, numbers = list(map(as_length, leaves(pad_width))), itertools.count()
    places = np.broadcast_to(map_leaves(lambda _: next(numbers), pad_width), (ndim, 2))
    return [[given[i] for i in pair] for pair in places]


@compiles("pad", sizes=True)
def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if not (x := as_array(array)).ndim:
        raise Declined
    widths = _pad_widths(pad_width, x.ndim)
    if mode == "constant" and np.size(constant_values) == 1:
        fill = coerced(constant_values, x.dtype).reshape(())
        return built("pad", x.value, *zip(*widths, strict=True), fill.value)
    for axis, (before, after) in enumerate(widths):
        x = concatenate(
            [_border(x, axis, before, mode, 0), x, _border(x, axis, after, mode, 1)], axis
        )
    return x


def _border(x: Array, axis: int, width: Extent, mode: str, side: int) -> Any:
    """What `pad` puts before an axis, or after it if `side` is 1."""
    backwards = slice(None, None, -1)
    if side:
        return along(_border(along(x, axis, backwards), axis, width, mode, 0), axis, backwards)
    extent = x.shape[axis]
    if mode == "edge":
        require_at_most(1, extent)
        shape = (*x.shape[:axis], width, *x.shape[axis + 1 :])
        return np.broadcast_to(x[(*[slice(None)] * axis, 0, None)], shape)
    start = {"wrap": extent - width, "symmetric": 0, "reflect": 1}.get(mode, -1)
    if not 0 <= start <= extent - width:
        raise Declined
    border = along(x, axis, slice(start, start + width))
    return border if mode == "wrap" else along(border, axis, backwards)


@compiles("diag", order=Order.EXACT, maker=True)
def diag(v: Any, k: int = 0) -> Any:
    v = as_array(v)
    return diagonal(v, k) if v.ndim == 2 else built("diag", v.value, k)


@compiles("diagflat")
def diagflat(v: Any, k: int = 0) -> Any:
    return diag(as_array(v).flatten(), k)


def triangle(name: str, m: Array, k: Any) -> Array:
    """`np.tril` or `np.triu`."""
    if type(k := as_integer(k)) is int:
        return built(name, m.value, k)
    rows, columns = (built("arange", 0, n, 1) for n in m.shape[-2:])
    is_kept = (np.less_equal if name == "tril" else np.greater_equal)(columns - rows[:, None], k)
    return as_array(np.where(is_kept, m, m.dtype.type(0))).copied()


def _define_triangle(name: str) -> None:
    @compiles(name, sizes=True)
    def model(m: Any, k: int = 0) -> Array:
        m = as_array(m)
        return triangle(name, as_array(np.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m), k)


_define_triangle("tril")
_define_triangle("triu")


@compiles("apply_along_axis", order=Order.EXACT)
def apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    arr = as_array(arr)
    axis, rows = range(arr.ndim)[axis], np.moveaxis(arr, axis, -1)
    results = [
        as_array(func1d(rows[at], *args, **kwargs)).copied() for at in np.ndindex(rows.shape[:-1])
    ]
    if not results:
        raise Declined
    first = results[0]
    stacked = built("stack", [cast(x, first.dtype) for x in results], 0)
    whole = built("reshape", stacked.value, rows.shape[:-1] + first.shape)
    return np.moveaxis(whole, range(arr.ndim - 1, whole.ndim), range(axis, axis + first.ndim))
