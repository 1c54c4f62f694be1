"""Functions that put arrays together, or repeat, shift and cut up their elements."""

import math
import operator
from typing import Any

import numpy as np

from yolk._numpy import promotion
from yolk._numpy.views import as_dims, diagonal
from yolk._trace.array import Array, as_array, built, cast, coerced
from yolk._trace.number import depends_on_arrays, real_number
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.traced import leaves, map_leaves

# Past this, one lookup is quicker than a join of slices.
_MAX_RUNS = 4


def _joined(operation: str, arrays: Any, axis: int, dtype: Any) -> Array:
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
    parts = [np.atleast_1d(as_array(x)) for x in tup]
    return concatenate(parts, int(parts[0].ndim > 1), dtype=dtype)


@compiles("vstack")
def vstack(tup: Any, *, dtype: Any = None) -> Array:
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
        if type(node) is tuple:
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
    ends = np.cumsum([x.shape[1] for x in blocks]).tolist()
    return concatenate(
        [
            pad(x, ((0, 0), (end - x.shape[1], ends[-1] - end)))
            for x, end in zip(blocks, ends, strict=True)
        ]
    )


@compiles("delete")
def delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    x = as_array(arr).flatten() if axis is None else as_array(arr)
    return _rearranged(np.delete, x, axis or 0, np.arange(x.shape[axis or 0]), obj)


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
    return built("reshape", tile(flat, -(-size // flat.size))[:size].value, shape)


@compiles("roll")
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    a = as_array(a)
    if axis is None:
        return built("reshape", roll(a.flatten(), shift, 0).value, a.shape)
    if any(map(depends_on_arrays, leaves(shift))):
        if (
            np.ndim(shift)
            or type(axis) is not int
            or not a.size
            or as_array(shift).dtype.kind != "i"
        ):
            raise Declined
        extent = a.shape[axis]
        return np.take(a, (np.arange(extent) - as_array(shift, int) % extent) % extent, axis)
    result = a.copied()
    for by, each in np.broadcast(as_dims(shift), as_dims(axis)):
        if cut := -int(by) % max(a.shape[each], 1):
            parts = [along(result, each, part) for part in (slice(cut, None), slice(cut))]
            result = concatenate(parts, each)
    return result


@compiles("tile")
def tile(A: Any, reps: Any) -> Array:
    a, counts = as_array(A), as_dims(reps)
    rank = max(a.ndim, len(counts))
    shape, counts = ((1,) * (rank - len(dims)) + dims for dims in (a.shape, counts))
    spread = a.reshape(shape)[(*(None, slice(None)) * rank, ...)]
    spread = np.broadcast_to(spread, [n for pair in zip(counts, shape, strict=True) for n in pair])
    return built("reshape", as_array(spread).value, tuple(map(operator.mul, counts, shape)))


@compiles("repeat")
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    a = as_array(a).flatten() if axis is None else as_array(a)
    axis, counts = range(a.ndim)[axis or 0], as_dims(repeats)
    if len(counts) != 1:
        return np.take(a, np.repeat(np.arange(a.shape[axis]), counts), axis)
    before, after = a.shape[:axis], a.shape[axis + 1 :]
    spread = np.broadcast_to(np.expand_dims(a, axis + 1), (*before, a.shape[axis], *counts, *after))
    return built("reshape", as_array(spread).value, (*before, a.shape[axis] * counts[0], *after))


@compiles("pad")
def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    x = as_array(array)
    if depends_on_arrays(pad_width):
        operator.index(pad_width)
    widths = np.broadcast_to(np.asarray(map_leaves(real_number, pad_width)), (x.ndim, 2))
    if widths.dtype.kind != "i" or (widths < 0).any() or not x.ndim:
        raise Declined
    if mode == "constant" and np.size(constant_values) == 1:
        fill = coerced(constant_values, x.dtype).reshape(())
        return built("pad", x.value, widths[:, 0].tolist(), widths[:, 1].tolist(), fill.value)
    for axis, (before, after) in enumerate(widths.tolist()):
        x = concatenate(
            [_border(x, axis, before, mode, 0), x, _border(x, axis, after, mode, 1)], axis
        )
    return x


def _border(x: Array, axis: int, width: int, mode: str, side: int) -> Any:
    """What `pad` puts before an axis, or after it if `side` is 1."""
    backwards = slice(None, None, -1)
    if side:
        return along(_border(along(x, axis, backwards), axis, width, mode, 0), axis, backwards)
    extent = x.shape[axis]
    if mode == "edge":
        shape = (*x.shape[:axis], width, *x.shape[axis + 1 :])
        return np.broadcast_to(along(x, axis, slice(1)), shape)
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


def _define_triangle(name: str) -> None:
    @compiles(name)
    def triangle(m: Any, k: int = 0) -> Array:
        m = as_array(m)
        return built(name, as_array(np.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m).value, k)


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
