"""Functions that give a view of their operand, or may."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import has_symbols, typical
from yolk._call.layout import Layout
from yolk._numpy import strided
from yolk._trace import extents, parts, table
from yolk._trace.array import Array, Scalar, as_array, built, order_like, unwrapped
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import KNOWN, current, refuse
from yolk._trace.traced import Traced, is_real, leaves, map_leaves

# These look at no element, so NumPy itself works out their strides.
_STRIDES_ONLY = (
    *("transpose", "permute_dims", "matrix_transpose", "linalg.matrix_transpose", "swapaxes"),
    *("moveaxis", "rollaxis", "squeeze", "expand_dims", "flip", "fliplr", "flipud", "rot90"),
    *("split", "array_split", "hsplit", "vsplit", "dsplit"),
    "lib.stride_tricks.sliding_window_view",
)
_MOST_UNSTACKED = 1000  # Each part takes a step of its own in every call.
# What several arrays are returned in: a list under NumPy 1.
_SEQUENCE: Any = type(np.atleast_1d(0, 0))
_OPERAND_NAMES = ("a", "m", "x", "ary", "array")


def through_ghost(function: Callable[..., Any], source: Any, *args: Any, **kwargs: Any) -> Any:
    """The views that `function` makes of `source`."""
    array = as_array(source)

    def real(argument: Any) -> Any:
        if not is_real(argument, Traced):
            return argument
        return (
            list(map(operator.index, argument)) if np.ndim(argument) else operator.index(argument)
        )

    def traced(view: Any) -> Any:
        if view is ghost:
            return array
        if type(view) is not np.ndarray:
            return array[()]
        return array.viewed(layout.of_ghost(view, array.layout), view.flags.writeable)

    args, kwargs = map_leaves(real, (args, kwargs))
    if array.layout.has_symbols and array.ndim:
        return strided.through_proxy(lambda proxy: function(proxy, *args, **kwargs), array)
    ghost = layout.ghost(array.layout)
    return map_leaves(traced, function(ghost, *args, **kwargs))


def _define(name: str) -> None:
    is_split = name.endswith("split")

    @compiles(name, order=Order.EXACT, sizes=is_split, rehearsed=False)
    def view(*given: Any, **kwargs: Any) -> Any:
        source, *args = given or [kwargs.pop(next(x for x in kwargs if x in _OPERAND_NAMES))]
        has_moving_cuts = is_split and any(map(_is_moving, leaves((args, kwargs))))
        if name in strided.BY_NAME and (has_moving_cuts or as_array(source).layout.has_symbols):
            return strided.BY_NAME[name](as_array(source), *args, **kwargs)
        result = through_ghost(table.find(name), source, *args, **kwargs)
        keeps_scalar = name in ("transpose", "permute_dims", "squeeze") and type(source) is Scalar
        return source if keeps_scalar else result


def _is_moving(x: Any) -> bool:
    return is_real(x, Traced) and x.level != KNOWN


def _define_at_least(name: str) -> None:
    @compiles(name, order=Order.EXACT, rehearsed=False)
    def at_least(*arrays: Any) -> Any:
        views = [through_ghost(table.find(name), array) for array in arrays]
        return views[0] if len(views) == 1 else _SEQUENCE(views)


for _name in _STRIDES_ONLY:
    _define(_name)
for _name in "atleast_1d", "atleast_2d", "atleast_3d":
    _define_at_least(_name)


@compiles("unstack", order=Order.EXACT, rehearsed=False)
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Any, ...]:
    if type(x) is not Array:
        raise Declined
    if typical(x.shape[axis]) > _MOST_UNSTACKED:
        refuse("it unstacks an array into very many parts", "loop over the array instead")
    return tuple(np.moveaxis(x, axis, 0))


@compiles("broadcast_to", order=Order.EXACT, sizes=True, rehearsed=False)
def broadcast_to(array: Any, shape: Any, subok: bool = False) -> Any:
    x, shape = as_array(array), extents.as_shape(shape)
    if not (x.layout.has_symbols or has_symbols(shape)):
        return through_ghost(np.broadcast_to, x, shape, subok)
    if len(shape) < x.ndim or any(type(n) is int and n < 0 for n in shape):
        raise Declined
    pairs = zip(x.shape, shape[len(shape) - x.ndim :], strict=True)
    fitting = extents.conformed(x, tuple([1 if n == 1 else wanted for n, wanted in pairs]))
    return strided.broadcast_to(x if fitting is x else copy_or_view(fitting, x), shape)


@compiles("broadcast_arrays", order=Order.EXACT, rehearsed=False)
def broadcast_arrays(*args: Any, subok: bool = False) -> Any:
    arrays = list(map(as_array, args))
    if any(has_symbols(x.shape) for x in arrays):
        shape = functools.reduce(np.logical_or, arrays).shape
    else:
        shape = np.broadcast_shapes(*[x.shape for x in arrays])
    return _SEQUENCE([x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays])


@compiles("diagonal", order=Order.EXACT, rehearsed=False)
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    a = as_array(a)

    def read() -> int:
        return current().add("diagonal", a.value, offset, axis1, axis2)

    if a.layout.has_symbols:
        view = strided.diagonal(a, current().graph.type(read())[0], offset, (axis1, axis2))
    else:
        view = through_ghost(np.diagonal, a, offset, axis1, axis2)
    view.__dict__["reader"] = read
    return view


@compiles("linalg.diagonal", order=Order.EXACT, rehearsed=False)
def last_diagonal(x: Any, /, *, offset: int = 0) -> Any:
    return diagonal(x, offset, -2, -1)


@compiles("lib.stride_tricks.as_strided", order=Order.EXACT, rehearsed=False)
def as_strided(x: Any, shape: Any = None, strides: Any = None, *, writeable: bool = True) -> Any:
    if (x := as_array(x)).layout.has_symbols:
        refuse("it makes a strided view of an array whose shape only the call knows")
    shape = x.shape if shape is None else as_dims(shape)
    strides = x.strides if strides is None else as_dims(strides)
    view = Layout(shape, tuple([s // x.dtype.itemsize for s in strides]), x.layout.offset)
    (low, high), size = view.bounds(), x.cell.base.bounds()[1]
    is_whole = not any(stride % x.dtype.itemsize for stride in strides)
    is_whole &= x.cell is x.cell.root
    if x.cell.real_strides or not (x.cell.is_order_sure and is_whole and 0 <= low <= high <= size):
        refuse("it makes a strided view of memory that yolk does not see")
    return x.viewed(view, writeable)


@compiles("real", order=Order.EXACT, selections=True, rehearsed=False)
def real(val: Any) -> Any:
    val = val if is_real(val, Traced) else as_array(val)
    if type(val) is Number:
        return val.real
    return parts.part(val, 0) if val.dtype.kind == "c" else val


@compiles("imag", order=Order.EXACT, selections=True, rehearsed=False)
def imag(val: Any) -> Any:
    val = val if is_real(val, Traced) else as_array(val)
    if type(val) is Number:
        return val.imag
    if val.dtype.kind == "c":
        return parts.part(val, 1)
    zeros = as_array(np.zeros_like(as_array(val), order="A"))
    return zeros[()] if type(val) is Scalar else zeros.viewed(zeros.layout, is_writeable=False)


def as_dims(shape: Any) -> layout.Dims:
    return tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))


def is_contiguous(x: Array, order: str) -> bool | None:
    """None unless that is sure."""
    if (strides := x.real_strides()) is None:
        return True if x.size in (0, 1) else None
    axes = tuple(range(x.ndim))[:: 1 if order == "C" else -1]
    if layout.is_dense(x.shape, strides, axes):
        return True
    in_order = layout.permute(x.shape, axes), layout.permute(strides, axes)
    return None if layout.may_merge_by_chance(*in_order) else False


def axes_in_order(x: Array, order: str | None) -> tuple[layout.Dims | None, bool]:
    """The axes, outermost first, that one of NumPy's letters stands for; and if that is sure."""
    order = (order or "K").upper()
    if order == "K":
        return order_like(x)
    is_sure = order != "A" or x.real_strides() is not None
    if order == "A":
        order = "F" if is_contiguous(x, "F") and not is_contiguous(x, "C") else "C"
    return {"C": None, "F": tuple(reversed(range(x.ndim)))}[order], is_sure


def copy_or_view(copy: Array, source: Array) -> Array:
    """`copy`, where NumPy may have given a view of `source`."""
    source.cell.may_share_with(copy.cell)
    copy.cell.is_order_sure = copy.ndim < 2 and source.cell.real_strides is None
    return copy


@compiles("reshape", order=Order.EXACT, selections=True, sizes=True, rehearsed=False)
def reshape(a: Any, /, shape: Any = None, order: str | None = "C", *, newshape: Any = None) -> Any:
    shape, order = newshape if shape is None else shape, (order or "C").upper()
    shape = extents.as_shape(shape)
    if type(a) is Selection and a.ndim == 1 and shape in ((-1,), (-1, 1), (1, -1)):
        return a[tuple([slice(None) if n == -1 else None for n in shape])]
    x = as_array(a)
    if order != "C":
        return _reshape_in_order(x, shape, order)
    copy = built("reshape", x.value, shape)
    if type(a) is Scalar:
        return unwrapped(copy)
    if copy.size != x.size:  # They are only equal in the calls that come here.
        flat = layout.reshaped(x.layout, (x.size,))
        if flat is None or extents.is_late(x.size, copy.size) or x.real_strides() is None:
            return copy_or_view(copy, x)
        x = x.viewed(flat._replace(shape=(copy.size,)))
    view, strides = layout.reshaped(x.layout, copy.shape), x.real_strides()
    if view and layout.only_splits(x.shape, copy.shape):
        return x.viewed(view)
    if strides is not None and not layout.reshaped(Layout(x.shape, strides, 0), copy.shape):
        return copy_or_view(copy, x) if layout.may_merge_by_chance(x.shape, strides) else copy
    return x.viewed(view) if view and strides is not None else copy_or_view(copy, x)


def _reshape_in_order(x: Array, shape: layout.Dims, order: str) -> Any:
    axes, is_sure = axes_in_order(x, order)
    if not is_sure or order == "K":
        refuse(f"it reshapes in the order {order!r}")
    return reshape(x.T, shape[::-1]).T if axes else reshape(x, shape)


@compiles("ravel", order=Order.EXACT, selections=True, rehearsed=False)
def ravel(a: Any, order: str | None = "C") -> Any:
    if type(a) is Selection and a.ndim == 1:
        return a
    x = as_array(a)
    axes, is_sure = axes_in_order(x, order or "C")
    if not is_sure:
        refuse(f"it flattens in the order {order!r}")
    x = x.transpose(axes) if axes else x
    copy, is_view = built("reshape", x.value, (-1,)), is_contiguous(x, "C")
    if is_view is None:
        return copy_or_view(copy, x)
    return reshape(x, -1) if is_view else copy
