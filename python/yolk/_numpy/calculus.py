"""Finite differences, and sums that stand for integrals."""

import math
from typing import Any

import numpy as np

from yolk._call.extent import Size
from yolk._numpy import promotion
from yolk._numpy.joins import along, concatenate
from yolk._numpy.views import as_dims
from yolk._trace.array import as_array
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import current


@compiles("diff")
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n <= 0:
        raise Declined
    a = as_array(a)
    if prepend is not None or append is not None:
        parts = [as_array(part) for part in (prepend, a, append) if part is not None]
        edge = along(a, axis, slice(1)).shape
        if type(edge[axis]) is Size:
            edge = (*edge[: axis % a.ndim], 1, *edge[axis % a.ndim + 1 :])
        a = concatenate([x if x.ndim else np.broadcast_to(x, edge) for x in parts], axis)
    subtract = np.not_equal if a.dtype == bool else np.subtract
    for _ in range(n):
        a = subtract(along(a, axis, slice(1, None)), along(a, axis, slice(-1)))
    return a


@compiles("ediff1d")
def ediff1d(ary: Any) -> Any:
    flat = as_array(ary).flatten()
    return flat[1:] - flat[:-1]


@compiles("unwrap")
def unwrap(p: Any, *, axis: int = -1, period: Any = 2 * math.pi) -> Any:
    p = as_array(p)
    if p.dtype.kind != "f":
        raise Declined
    half, jumps = period / 2, diff(p, axis=axis)
    wrapped = (jumps + half) % period - half
    wrapped = np.where((wrapped == -half) & (jumps > 0), half, wrapped)
    turns = np.where(abs(jumps) < half, 0, wrapped - jumps).cumsum(axis)
    result = p.copy()
    along(result, axis, slice(1, None))[...] += turns
    return result


@compiles("gradient")
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = as_array(f)
    axes = range(f.ndim) if axis is None else as_dims(axis)
    is_one_step = len(varargs) == 1 and not np.ndim(varargs[0])
    spacings = varargs * len(axes) if is_one_step else varargs or (1.0,) * len(axes)
    if edge_order not in (1, 2) or not axes or any(f.shape[i] <= edge_order for i in axes):
        raise Declined
    f = as_array(f, promotion.float_type(f.dtype))
    slopes = []
    for each, spacing in zip(axes, spacings, strict=True):
        slopes.append(as_array(_slope(f, each, spacing, edge_order), f.dtype))
        slopes[-1].cell.is_order_sure = f.ndim < 2
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _slope(f: Any, axis: int, spacing: Any, edge_order: int) -> Any:
    """`spacing` is the step, or the coordinate of each point."""

    def part(x: Any, start: int | None, stop: int | None) -> Any:
        return along(x, axis, slice(start, stop)) if np.ndim(x) else x

    if np.ndim(spacing):
        points = as_array(spacing)
        if points.shape != (f.shape[axis],) or points.dtype == bool:
            raise Declined
        shape = [-1 if i == axis % f.ndim else 1 for i in range(f.ndim)]
        spacing = diff(as_array(points, promotion.float_type(points.dtype))).reshape(shape)
    chords = diff(f, axis=axis) / spacing
    if np.ndim(spacing):
        # NumPy weighs the three points themselves, so it treats an infinity otherwise.
        current().call_plainly_if(as_array(~np.isfinite(chords.sum() + spacing.sum())).value)
        before, after = part(spacing, None, -1), part(spacing, 1, None)
        inside = (after * part(chords, None, -1) + before * part(chords, 1, None)) / (
            before + after
        )
    else:
        inside = (part(f, 2, None) - part(f, None, -2)) / (2.0 * spacing)
    first, last = part(chords, None, 1), part(chords, -1, None)
    if edge_order == 2 and not np.ndim(spacing):
        first = (2 * part(f, 1, 2) - 1.5 * part(f, 0, 1) - 0.5 * part(f, 2, 3)) / spacing
        last = (1.5 * part(f, -1, None) - 2 * part(f, -2, -1) + 0.5 * part(f, -3, -2)) / spacing
    elif edge_order == 2:
        # A parabola's slope at the middle of a chord is the chord's.
        first, last = 2 * first - part(inside, None, 1), 2 * last - part(inside, -1, None)
    return concatenate([first, inside, last], axis)


def _trapezoids(y: Any, x: Any, dx: Any, axis: int) -> Any:
    """The area of each."""
    y = as_array(y)
    if x is not None and (x := as_array(x)).ndim == 1:
        dx = diff(x)[(..., *[None] * (y.ndim - 1 - range(y.ndim)[axis]))]
    elif x is not None:
        dx = diff(x, axis=axis)
    return dx * (along(y, axis, slice(1, None)) + along(y, axis, slice(-1))) / 2.0


@compiles("trapezoid", "trapz", "scipy.integrate.trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    return _trapezoids(y, x, dx, axis).sum(axis)


@compiles("scipy.integrate.cumulative_trapezoid")
def cumulative_trapezoid(
    y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None
) -> Any:
    y = as_array(y)
    fits = x is None or np.shape(x) in (y.shape, (y.shape[axis],))
    if not (fits and y.size and y.shape[axis] > 1 and (initial is None or initial == 0)):
        raise Declined
    totals = _trapezoids(y, x, dx, axis).cumsum(axis)
    if initial is None:
        return totals
    return concatenate([np.zeros_like(along(totals, axis, slice(1))), totals], axis)
