"""Views of arrays whose layouts have symbols, of which NumPy cannot work out the strides."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import Size, may_be_long
from yolk._call.layout import Dims, Layout
from yolk._numpy import slices
from yolk._trace import extents
from yolk._trace.array import Array
from yolk._trace.table import Declined
from yolk._trace.traced import map_leaves

# The strides of a proxy are its powers, so that each is one digit of a sum of them.
_RADIX = 4
_MAX_RANK = 16


def through_proxy(function: Callable[[Any], Any], x: Array) -> Any:
    """What `function` makes of `x`, if it only reorders, reverses, adds and drops whole axes."""
    if x.ndim > _MAX_RANK:
        raise Declined
    first = max([1, *[n for n in x.shape if type(n) is int]]) + 1
    sizes = dict(enumerate(dict.fromkeys([n for n in x.shape if type(n) is Size]), first))
    numbers = {size: number for number, size in sizes.items()}
    shape = tuple([numbers.get(n, n) for n in x.shape])
    proxy = layout.ghost(Layout(shape, tuple([_RADIX**i for i in range(x.ndim)]), 0))

    def real(view: Any) -> Array:
        if view is proxy:
            return x
        shape, strides, offset = [sizes.get(n, n) for n in view.shape], [], x.layout.offset
        for n, code in zip(shape, view.strides, strict=True):
            axes = [i for i in range(x.ndim) if abs(code) // _RADIX**i % _RADIX and may_be_long(n)]
            stride = sum([x.layout.strides[i] for i in axes])
            strides.append(-stride if code < 0 else stride)
            offset += (n - 1) * stride if code < 0 else 0
        return x.viewed(Layout(tuple(shape), tuple(strides), offset), view.flags.writeable)

    return map_leaves(real, function(proxy))


def squeeze(x: Array, axis: Any = None) -> Any:
    for n in x.shape if axis is None else ():
        if type(n) is Size:
            extents.require_at_most(2, n)
    return through_proxy(lambda proxy: np.squeeze(proxy, axis), x)


def broadcast_to(x: Array, shape: Dims) -> Array:
    """An extent of `x` that is not 1 must be that of the result."""
    new = len(shape) - x.ndim
    strides = [0 if n == 1 else stride for n, stride in zip(*x.layout[:2], strict=True)]
    return x.viewed(Layout(shape, (*[0] * new, *strides), x.layout.offset), is_writeable=False)


def diagonal(x: Array, shape: Dims, offset: int, axes: tuple[int, int]) -> Array:
    """`shape` is the result's."""
    strides, (rows, columns) = x.layout.strides, [range(x.ndim)[axis] for axis in axes]
    kept = [stride for axis, stride in enumerate(strides) if axis not in (rows, columns)]
    start = x.layout.offset + abs(offset) * strides[columns if offset > 0 else rows]
    view = Layout(shape, (*kept, strides[rows] + strides[columns]), start)
    return x.viewed(view, is_writeable=False)


def sliding_window_view(x: Array, window_shape: Any, axis: Any = None) -> Array:
    widths = list(map(operator.index, np.atleast_1d(window_shape)))
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis)
    shape, strides = list(x.shape), list(x.layout.strides)
    for each, width in zip([range(x.ndim)[i] for i in axes], widths, strict=True):
        if not 1 <= width <= shape[each]:
            raise Declined
        shape[each] -= width - 1
        shape.append(width)
        strides.append(strides[each])
    return x.viewed(Layout(tuple(shape), tuple(strides), x.layout.offset), is_writeable=False)


def array_split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    axis = range(x.ndim)[axis]
    if np.iterable(indices_or_sections):
        cuts = list(indices_or_sections)
    else:
        pieces = np.array_split(
            layout.ghost(layout.dense((int(x.shape[axis]),))), indices_or_sections
        )
        cuts = np.cumsum(list(map(len, pieces[:-1])), dtype=int).tolist()
    ends = zip([None, *cuts], [*cuts, None], strict=True)
    return [slices.view(x, axis, slices.with_integers(slice(*pair))) for pair in ends]


def split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    if not np.iterable(indices_or_sections) and x.shape[axis] % indices_or_sections != 0:
        raise ValueError("array split does not result in an equal division")
    return array_split(x, indices_or_sections, axis)


def _split_along(axis: int, least_rank: int) -> Callable[..., list[Array]]:
    def along(x: Array, indices_or_sections: Any) -> list[Array]:
        if x.ndim < least_rank:
            raise Declined
        return split(x, indices_or_sections, min(axis, x.ndim - 1))

    return along


# Those for which `through_proxy` will not do.
BY_NAME: dict[str, Callable[..., Any]] = {
    "squeeze": squeeze,
    "split": split,
    "array_split": array_split,
    "hsplit": _split_along(1, least_rank=1),
    "vsplit": _split_along(0, least_rank=2),
    "dsplit": _split_along(2, least_rank=3),
    "lib.stride_tricks.sliding_window_view": sliding_window_view,
}
