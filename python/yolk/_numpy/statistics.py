"""Reductions, and what is built on them."""

import math
from typing import Any

import numpy as np

from yolk._call.extent import Size, at_most
from yolk._numpy import folds, promotion
from yolk._numpy.elementwise import scalar_if_0d
from yolk._numpy.ufuncs import accumulate, axes_of, reduce
from yolk._trace.array import as_array, built, unwrapped
from yolk._trace.extents import conformed, is_late, may_agree, require_at_most
from yolk._trace.number import real_number
from yolk._trace.selection import Selection, as_operand
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import current


def _define_total(name: str, ufunc: np.ufunc) -> None:
    @compiles(name, order=Order.EXACT, selections=True)
    def total(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        *,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return reduce(ufunc, a, axis, dtype, keepdims=keepdims, initial=initial, where=where)

    @compiles(f"nan{name}", selections=True)
    def without_nan(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        a = as_operand(a)
        return reduce(
            ufunc, np.where(a == a, a, a.dtype.type(ufunc.identity)), axis, dtype, keepdims=keepdims
        )

    @compiles(f"cum{name}")
    def running(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
        return accumulate(ufunc, as_array(a).ravel() if axis is None else a, axis or 0, dtype)

    @compiles(f"nancum{name}")
    def running_without_nan(a: Any, axis: int | None = None, dtype: Any = None) -> Any:
        a = as_array(a)
        return running(np.where(a == a, a, a.dtype.type(ufunc.identity)), axis, dtype)


def _define_fold(ufunc: np.ufunc, *names: str) -> None:
    @compiles(*names, order=Order.EXACT, selections=True)
    def fold(
        a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Any:
        return reduce(ufunc, a, axis, keepdims=keepdims, initial=initial, where=where)


def _define_extreme(name: str, ufunc: np.ufunc, worst: float) -> None:
    _define_fold(ufunc, name, f"a{name}")

    @compiles(f"arg{name}")
    def position(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
        a = as_array(a)
        terms = a.astype("u1") if a.dtype == bool else a
        return unwrapped(built("arg_reduce", ufunc.__name__, terms.value, axis, bool(keepdims)))

    @compiles(f"nan{name}", selections=True)
    def without_nan(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if (a := as_operand(a)).dtype.kind != "f":
            return reduce(ufunc, a, axis, keepdims=keepdims)
        return scalar_if_0d(folds.extreme_of_numbers(ufunc, worst, a, axis, keepdims))


_define_total("sum", np.add)
_define_total("prod", np.multiply)
_define_extreme("max", np.maximum, -math.inf)
_define_extreme("min", np.minimum, math.inf)
_define_fold(np.logical_or, "any")
_define_fold(np.logical_and, "all")


@compiles("ptp", selections=True)
def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@compiles("count_nonzero", selections=True)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return reduce(np.add, as_operand(a).astype(bool), axis, keepdims=keepdims)


def _count(a: Any, axis: Any, keepdims: bool, where: Any, dtype: Any) -> Any:
    """How many elements a reduction takes in, to divide a total of that type by."""
    axes = axes_of(axis, a.ndim)
    if where is True and not (type(a) is Selection and a.axis in axes):
        shape = a.full.shape if type(a) is Selection else a.shape
        if type(count := math.prod([shape[i] for i in axes])) is Size:
            require_at_most(1, count)  # NumPy warns of a mean of nothing.
        return count
    return reduce(np.add, np.ones_like(a, int), axes, keepdims=keepdims, where=where).astype(dtype)


@compiles("mean", order=Order.EXACT, selections=True)
def mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    a = as_operand(a)
    dtype = promotion.float_type(a.dtype) if dtype is None else np.dtype(dtype)
    if dtype.kind not in "fc":
        raise Declined
    return reduce(np.add, a, axis, dtype, keepdims=keepdims, where=where) / _count(
        a, axis, keepdims, where, dtype
    )


def _squares(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


@compiles("var", selections=True)
def var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    ddof: Any = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    a = as_operand(a)
    deviations = a - mean(a, axis, dtype, True, where=where)
    total = reduce(np.add, _squares(deviations), axis, dtype, keepdims=keepdims, where=where)
    freedom = _count(a, axis, keepdims, where, total.dtype) - ddof
    if type(freedom) is Size:
        require_at_most(1, freedom)
        return total / freedom
    return total / (
        max(freedom, 0) if type(freedom) is int else np.maximum(freedom, 0).astype(total.dtype)
    )


@compiles("std", selections=True)
def std(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    ddof: Any = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    return np.sqrt(var(a, axis, dtype, ddof, keepdims, where=where))


@compiles("nanmean")
def nanmean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    a = as_array(a)
    return mean(a, axis, dtype, keepdims, where=a == a)


@compiles("nanvar")
def nanvar(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    a = as_array(a)
    spread = var(a, axis, ddof=ddof, keepdims=keepdims, where=a == a)
    return scalar_if_0d(
        np.where(count_nonzero(a == a, axis, keepdims=keepdims) > ddof, spread, math.nan)
    )


@compiles("nanstd")
def nanstd(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


@compiles("average", selections=True)
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = as_operand(a), as_operand(weights)
    if Selection in (type(a), type(weights)):
        if a.ndim > 1 or weights.ndim > 1:
            raise Declined
    elif may_agree(a.shape, weights.shape):
        weights = conformed(weights, a.shape)
    else:
        if type(axis) is not int or not may_agree(weights.shape, (a.shape[axis],)):
            raise Declined
        weights = conformed(weights, (a.shape[axis],))
        weights = weights[(..., *[None] * (a.ndim - 1 - axis % a.ndim))]
        weights = weights[(None,) * (axis % a.ndim)]
    dtype = np.result_type(promotion.float_type(a.dtype), weights.dtype)
    scale = reduce(np.add, weights, axis, dtype, keepdims=keepdims)
    current().call_plainly_if(as_array(np.any(scale == 0)).value)
    return reduce(np.add, np.multiply(a, weights, dtype=dtype), axis, keepdims=keepdims) / scale


@compiles("cov")
def cov(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Any:
    given = [as_array(x, float) for x in (m, y) if x is not None]
    ddof = real_number(ddof)
    if not all(x.ndim == 1 or (x.ndim == 2 and all(n > 1 for n in x.shape)) for x in given):
        raise Declined
    rows = np.concatenate([np.atleast_2d(x if rowvar else x.T) for x in given])
    rows = rows - rows.mean(1, keepdims=True)
    freedom = rows.shape[1] - (int(bias == 0) if ddof is None else ddof)
    if at_most(freedom, 0) or (type(freedom) is not Size and freedom % 1):
        raise Declined
    require_at_most(1, freedom)
    return ((rows @ rows.T) * (1 / freedom)).squeeze()


@compiles("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = cov(x, y, rowvar)
    if not covariance.ndim:
        return covariance / covariance
    spread = np.sqrt(np.diag(covariance))
    return np.clip(covariance / spread[:, None] / spread, -1, 1)


@compiles("linalg.norm", selections=True)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_operand(x)
    x = x.astype(promotion.float_type(x.dtype), copy=False)
    axes = tuple(range(x.ndim)) if axis is None else axis if type(axis) is tuple else (axis,)
    is_vector = len(axes) == 1
    if (ord is None and (axis is None or len(axes) <= 2)) or (ord, len(axes)) in (
        (2, 1),
        ("fro", 2),
    ):
        return np.sqrt(np.sum(_squares(x), axes, keepdims=keepdims))
    if len(axes) == 2 and ord in (1, -1, math.inf, -math.inf):
        summed, other = axes if abs(ord) == 1 else axes[::-1]
        sums = np.sum(abs(x), summed, keepdims=True)
        return (np.max if ord > 0 else np.min)(sums, (summed, other), keepdims=keepdims)
    if not is_vector or type(ord) not in (int, float):
        raise Declined
    if abs(ord) == math.inf:
        return (np.max if ord > 0 else np.min)(abs(x), axes, keepdims=keepdims)
    if ord == 0:
        return np.sum(x != 0, axes, x.real.dtype, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axes, keepdims=keepdims) ** (1 / ord)


@compiles("array_equal")
def array_equal(a1: Any, a2: Any) -> Any:
    a1, a2 = as_array(a1), as_array(a2)
    if a1.shape != a2.shape and is_late(*a1.shape, *a2.shape):
        raise Declined
    return may_agree(a1.shape, a2.shape) and np.all(a1 == a2).item()
