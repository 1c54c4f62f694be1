"""Elementwise functions that are not ufuncs."""

import math
from typing import Any

import numpy as np

from yolk._numpy import lookups, promotion
from yolk._numpy.promotion import operand, value_as
from yolk._numpy.ufuncs import elementwise_result
from yolk._trace.array import Array, as_array, unwrapped
from yolk._trace.selection import as_operand, unmasked
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import current


@compiles("where", order=Order.EXACT, selections=True, sizes=True)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return lookups.nonzero(condition)
    operands, selection = unmasked([operand(x) for x in (condition, *choices)])
    condition, x, y = operands
    dtype = promotion.common_type(x, y)
    values = value_as(condition, np.dtype(bool)), value_as(x, dtype), value_as(y, dtype)
    result = elementwise_result(current().add("map", "where", values), operands)
    return result if selection is None else selection.like(result)


def scalar_if_0d(x: Any) -> Any:
    return unwrapped(x) if type(x) is Array else x


@compiles("clip", order=Order.EXACT, selections=True, sizes=True)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a = as_operand(a)
    bounds = {np.maximum: a_min if min is None else min, np.minimum: a_max if max is None else max}
    given = {ufunc: operand(bound) for ufunc, bound in bounds.items() if bound is not None}
    dtype = promotion.common_type(a, *given.values())
    result = a.astype(dtype)
    for ufunc, bound in given.items():
        # A bound beyond the type's range bounds nothing.
        if (
            type(bound) is not int
            or promotion.fits(bound, dtype)
            or (bound > 0) == (ufunc is np.maximum)
        ):
            result = ufunc(result, bound)
    return scalar_if_0d(result)


@compiles("round", "around", selections=True)
def around(a: Any, decimals: int = 0) -> Any:
    a = as_operand(a)
    if a.dtype.kind != "f":
        raise Declined
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return np.rint(a / scale) * scale
    return np.rint(a * scale) / scale if decimals else np.rint(a)


@compiles("nan_to_num", selections=True)
def nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    x = as_operand(x)
    result = x.copy()
    if x.dtype.kind == "f":
        largest = float(np.finfo(x.dtype).max)
        result = np.where(x == math.inf, largest if posinf is None else posinf, x)
        result = np.where(x == -math.inf, -largest if neginf is None else neginf, result)
        result = np.where(x != x, nan, result).astype(x.dtype)
    if not copy:
        x[...] = result
        return x if x.ndim else x[()]
    return scalar_if_0d(result)


@compiles("select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    dtype = promotion.common_type(*map(operand, [*choicelist, default]))
    result = as_array(default, dtype)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        if as_array(condition).dtype != bool:
            raise TypeError("a condition should be a boolean array")
        result = where(condition, as_array(choice, dtype), result)
    return result


@compiles("piecewise", order=Order.EXACT)
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kwargs: Any) -> Any:
    x, conditions = as_array(x), as_array(condlist, bool)
    masks = [conditions] if conditions.ndim == x.ndim else list(conditions)
    if len(funclist) == len(masks) + 1:
        masks.append(~np.stack(masks).any(0))
    if not x.ndim or any(mask.shape != x.shape for mask in masks):
        raise Declined
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        result[mask] = piece(x[mask], *args, **kwargs) if callable(piece) else piece
    return result


@compiles("isclose", selections=True)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    if not promotion.IS_NUMPY_2 and (np.ndim(rtol) or np.ndim(atol)):
        raise Declined  # NumPy 1 applies them to the finite elements alone.
    a, b = operand(a), as_operand(b) if np.ndim(b) else operand(b)
    b = b if np.iscomplexobj(b) else b * 1.0
    is_near = np.abs(a - b) <= atol + rtol * abs(b)
    is_finite, is_equal = np.isfinite(b), a == b
    close = is_near & is_finite | (is_equal if promotion.IS_NUMPY_2 else is_equal & ~is_finite)
    return close | np.isnan(a) & np.isnan(b) if equal_nan else close


@compiles("allclose", selections=True)
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return np.all(isclose(a, b, rtol, atol, equal_nan)).item()


@compiles("isposinf", selections=True)
def isposinf(x: Any) -> Any:
    return as_operand(x) == math.inf


@compiles("isneginf", selections=True)
def isneginf(x: Any) -> Any:
    return as_operand(x) == -math.inf


@compiles("angle", selections=True)
def angle(z: Any, deg: bool = False) -> Any:
    z = as_operand(z)
    radians = np.arctan2(z.imag, z.real) if z.dtype.kind == "c" else np.arctan2(0, z)
    return radians * (180 / math.pi) if deg else radians


@compiles("iscomplex", selections=True)
def iscomplex(x: Any) -> Any:
    return as_operand(x).imag != 0


@compiles("isreal", selections=True)
def isreal(x: Any) -> Any:
    return as_operand(x).imag == 0


@compiles("sinc", selections=True)
def sinc(x: Any) -> Any:
    angle = math.pi * as_operand(x)
    # Near zero the quotient's derivatives cancel, and those of Taylor's series do not.
    is_near = abs(angle) < 0.5
    near, far = np.where(is_near, angle, 0), np.where(is_near, 1, angle)
    series: Any = 1
    for n in range(16, 0, -2):
        series = 1 - near * near * (1 / (n * (n + 1))) * series
    return np.where(is_near, series, np.sin(far) / far)[()]


@compiles("copyto")
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    src = operand(src)
    if type(dst) is not Array:
        raise Declined
    given = (
        promotion.common_type(dst, src) if src.__class__ in (int, float) else as_array(src).dtype
    )
    if not np.can_cast(given, dst.dtype, casting):
        raise TypeError(f"cannot cast {given} to {dst.dtype} by the rule {casting!r}")
    if where is True:
        dst.assign(src)
    else:
        dst.store_where(where, as_array(src, dst.dtype))


@compiles("putmask")
def putmask(a: Any, /, mask: Any, values: Any) -> None:
    if np.shape(mask) != a.shape or np.shape(values) not in ((), a.shape):
        raise Declined
    copyto(a, values, where=as_array(mask, bool))
