"""Functions that make an array, copy one or convert one."""

import itertools
import operator
from typing import Any

import numpy as np

from yolk._call import memory
from yolk._call.extent import Size, at_most
from yolk._numpy import promotion
from yolk._numpy.joins import triangle
from yolk._numpy.views import axes_in_order, copy_or_view, is_contiguous
from yolk._trace.array import (
    Array,
    DType,
    Scalar,
    as_array,
    built,
    coerced,
    fitted,
    fresh,
    unwrapped,
)
from yolk._trace.extents import (
    as_extent,
    as_integer,
    as_length,
    as_scalar,
    as_shape,
    require_at_most,
)
from yolk._trace.number import Number, depends_on_arrays, real_number
from yolk._trace.selection import Selection
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import type_name
from yolk._trace.traced import any_traced


def _numeric(dtype: Any) -> DType:
    """Arrays of anything else, such as strings, are NumPy's."""
    result: DType = np.dtype(dtype)
    if result.kind not in "biufc":
        raise Declined
    type_name(result)
    return result


def _filled(shape: Any, fill: Any, dtype: Any, axes: Any = None, is_sure: bool = True) -> Array:
    fill = as_array(fill, None if dtype is None else _numeric(dtype))
    return fresh(fitted(fill, as_shape(shape)), axes, is_sure)


@compiles("full", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Array:
    if not any_traced(fill_value):
        _numeric(np.asarray(fill_value).dtype)
    shape = as_shape(shape)
    axes = {"C": None, "F": tuple(reversed(range(len(shape))))}[order.upper()]
    return _filled(shape, fill_value, dtype, axes)


@compiles("zeros", "empty", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def zeros(shape: Any, dtype: Any = None, order: str = "C") -> Array:
    return full(shape, 0, np.dtype(dtype), order)


@compiles("ndarray", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def ndarray(shape: Any, dtype: Any = None, *, order: str | None = None) -> Array:
    return zeros(shape, dtype, order or "C")


@compiles("ones", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def ones(shape: Any, dtype: Any = None, order: str = "C") -> Array:
    return full(shape, 1, np.dtype(dtype), order)


@compiles("full_like", order=Order.EXACT, maker=True, selections=True, sizes=True)
def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    if type(a) is Selection:
        if shape is not None or np.ndim(fill_value):
            raise Declined
        return a.like(full_like(a.full, fill_value, dtype))
    a = as_array(a)
    shape = a.shape if shape is None else as_shape(shape)
    axes = axes_in_order(a, order) if len(shape) == a.ndim else (None, order in "CK")
    return _filled(shape, fill_value, a.dtype if dtype is None else dtype, *axes)


@compiles("zeros_like", "empty_like", order=Order.EXACT, maker=True, selections=True, sizes=True)
def zeros_like(
    a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Any:
    return full_like(a, 0, dtype, order, subok, shape)


@compiles("ones_like", order=Order.EXACT, maker=True, selections=True, sizes=True)
def ones_like(
    a: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Any:
    return full_like(a, 1, dtype, order, subok, shape)


@compiles("eye", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    rows, columns = as_length(N), as_length(N if M is None else M)
    return built("eye", type_name(_numeric(dtype)), rows, columns, operator.index(k))


@compiles("identity", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def identity(n: int, dtype: Any = None) -> Array:
    return eye(n, dtype=dtype)


@compiles("tri", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    return triangle("tril", ones((N, N if M is None else M), dtype), k)


def _is_int64(x: Any) -> bool:
    if type(x) is Array:
        return not x.ndim and x.dtype == np.int64
    return x.__class__ in (int, np.int64, Size)


@compiles("arange", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def arange(*bounds: Any, dtype: Any = None) -> Array:
    if not 1 <= len(bounds) <= 3 or not all(map(_is_int64, bounds)):
        for bound in itertools.filterfalse(depends_on_arrays, bounds):
            real_number(bound)  # The length depends on it.
        raise Declined
    if dtype is not None and np.dtype(dtype).kind == "b":
        raise Declined
    start, stop, step = map(as_integer, (*bounds, 1)[:3] if bounds[1:] else (0, *bounds, 1))
    if type(step) is int and Scalar not in (type(start), type(stop)):
        steps = range(0, 1, step)  # It refuses a step of zero.
        return as_array(built("arange", start, stop, steps.step), dtype)
    first, last, by = (as_scalar(x).item() for x in (start, stop, step))
    count = as_extent(np.maximum(-((first - last) // by), 0))
    return as_array(built("arange", 0, count, 1) * by + first, dtype)


@compiles("linspace", sizes=True)
def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False
) -> Any:
    ends = [promotion.operand(end) for end in (start, stop)]
    count = as_extent(num)
    intervals = count - bool(endpoint)
    if at_most(intervals, 0) or any(map(np.ndim, ends)):
        raise Declined
    require_at_most(1, intervals)
    dtype = promotion.common_type(*ends, 1.0)
    start, stop = (unwrapped(as_array(end, dtype).copied()) for end in ends)
    step = (stop - start) / intervals
    points = arange(count, dtype=dtype) * step + start
    if endpoint:
        points[-1] = stop
    return (points, step) if retstep else points


@compiles("indices", order=Order.EXACT, maker=True, sizes=True, rehearsed=False)
def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    if dtype is None or not np.iterable(dimensions) or not (shape := as_shape(dimensions)):
        raise Declined
    grid = meshgrid(*[arange(n, dtype=dtype) for n in shape], sparse=sparse, indexing="ij")
    return grid if sparse else np.stack(grid)


@compiles("fromfunction", maker=True, order=Order.EXACT, rehearsed=False)
def fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    return function(*indices(shape, dtype), **kwargs)


@compiles("meshgrid", maker=True)
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    axes = list(range(len(xi)))
    axes[:2] = {"xy": axes[1::-1], "ij": axes[:2]}[indexing]
    grid = [
        as_array(x).reshape([-1 if i == axis else 1 for i in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    ]
    grid = grid if sparse else list(np.broadcast_arrays(*grid))
    return tuple([x.copy() if copy else x for x in grid])


@compiles("array", order=Order.EXACT, maker=True, selections=True, sizes=True)
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
) -> Any:
    ndmin = operator.index(ndmin)
    if type(object) is Selection and not ndmin:
        converted = array(object.full, dtype, copy=copy)
        return object if converted is object.full else object.like(converted)
    if dtype is not None:
        dtype = _numeric(dtype)
    if not any_traced(object):
        raise Declined
    x = as_array(object, dtype)
    order = (order or "K").upper()
    is_as_asked = order in "KA" or is_contiguous(x, order)
    if (copy and x is object) or not is_as_asked:
        copied = x.copied(*axes_in_order(x, order))
        x = copy_or_view(copied, x) if is_as_asked is None and not copy else copied
    if copy is False and x is not object:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    if x.kind is not np.ndarray:
        x = x.viewed(x.layout).of_class(np.ndarray)
    return x[(*[None] * (ndmin - x.ndim), ...)] if ndmin > x.ndim else x


@compiles("asarray", order=Order.EXACT, maker=True, selections=True, sizes=True)
def asarray(
    a: Any, dtype: Any = None, order: str | None = None, *, copy: bool | None = None
) -> Any:
    return array(a, dtype, copy=copy, order=order)


@compiles("asanyarray", order=Order.EXACT, maker=True, selections=True)
def asanyarray(
    a: Any, dtype: Any = None, order: str | None = None, *, copy: bool | None = None
) -> Any:
    if type(a) is Array and a.kind is not np.ndarray:
        raise Declined
    return asarray(a, dtype, order, copy=copy)


@compiles("ascontiguousarray", order=Order.EXACT)
def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@compiles("asfortranarray", order=Order.EXACT)
def asfortranarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@compiles("copy", order=Order.EXACT, selections=True)
def copy(a: Any, order: str = "K") -> Any:
    return array(a, order=order)


@compiles("astype", order=Order.EXACT, selections=True)
def astype(
    x: Any,
    dtype: Any,
    order: str = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    if not np.can_cast(x.dtype, dtype, casting):
        raise TypeError(f"cannot cast {x.dtype} to {np.dtype(dtype)} by the rule {casting!r}")
    result = array(x, np.dtype(dtype), copy=copy or None, order=order)
    return unwrapped(result) if type(x) is Scalar else result


def _define_scalar_type(dtype: DType) -> None:
    @compiles(dtype.name.replace("bool", "bool_"), order=Order.EXACT, selections=True, sizes=True)
    def convert(x: Any) -> Any:
        result = coerced(x, dtype) if type(x) is Number else asarray(x, dtype)
        return result if result.ndim else unwrapped(result.copied())


for _dtype in memory.TYPE_NAMES:
    _define_scalar_type(_dtype)
