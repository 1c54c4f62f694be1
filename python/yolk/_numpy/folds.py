"""`reduce` and `accumulate` of floats by ufuncs that the IR cannot fold with."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from yolk._trace.array import as_array
from yolk._trace.trace import current


def finite_maximum(x: Any, axis: Any) -> Any:
    """What to subtract from `x` so that no exponential overflows. It keeps the axes."""
    top = x.max(axis, keepdims=True)
    return np.where(np.isfinite(top), top, 0)


def log_sum_exp(x: Any, axis: Any, keepdims: bool) -> Any:
    shift = finite_maximum(x, axis)
    terms, is_top = np.exp(x - shift), x == shift
    # The sum less one is formed without the one, which would round away terms far below the top.
    others = np.where(is_top, terms - 1, terms).sum(axis, keepdims=True)
    result = np.log1p(others + (is_top.sum(axis, x.dtype, keepdims=True) - 1)) + shift
    return result if keepdims else result.squeeze(axis)[()]


def _running_log_sum_exp(x: Any, axis: int) -> Any:
    return np.moveaxis(_scan_by_pairs(np.logaddexp, np.moveaxis(x, axis, 0)), 0, axis)


def _scan_by_pairs(ufunc: np.ufunc, x: Any) -> Any:
    """Along the first axis. It applies `ufunc` twice to each element, but to whole vectors."""
    result = x.copy()
    if len(x) > 1:
        result[1::2] = odd = _scan_by_pairs(ufunc, ufunc(x[:-1:2], x[1::2]))
        result[2::2] = ufunc(odd[: (len(x) - 1) // 2], x[2::2])
    return result


def extreme_of_numbers(ufunc: np.ufunc, worst: float, x: Any, axis: Any, keepdims: bool) -> Any:
    """The maximum or minimum of the elements that are not NaN, or NaN if there are none."""
    best = ufunc.reduce(np.where(x == x, x, worst), axis, keepdims=keepdims)
    trace = current()
    if np.ndim(best) == 0 and not (trace.changes.is_watching or trace.variables):
        trace.call_plainly_if(as_array(best == worst).value)  # It is too rare for a second pass.
        return best
    return np.where(np.any(x == x, axis, keepdims=keepdims), best, math.nan)


def _running_extreme_of_numbers(ufunc: np.ufunc, worst: float, x: Any, axis: int) -> Any:
    best = ufunc.accumulate(np.where(x == x, x, worst), axis)
    return np.where(np.logical_or.accumulate(x == x, axis), best, math.nan)


# Each takes an array that has elements, its axes, and `keepdims`.
REDUCTIONS: dict[np.ufunc, Callable[[Any, Any, bool], Any]] = {
    np.logaddexp: log_sum_exp,
    np.fmax: partial(extreme_of_numbers, np.maximum, -math.inf),
    np.fmin: partial(extreme_of_numbers, np.minimum, math.inf),
}

# Each takes such an array, and an axis.
SCANS: dict[np.ufunc, Callable[[Any, int], Any]] = {
    np.logaddexp: _running_log_sum_exp,
    np.fmax: partial(_running_extreme_of_numbers, np.maximum, -math.inf),
    np.fmin: partial(_running_extreme_of_numbers, np.minimum, math.inf),
}
