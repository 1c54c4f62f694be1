"""SciPy's softmax, normal distribution and distances. Its ufuncs are in scalar_functions.py."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call.extent import surely_differ
from yolk._numpy import promotion
from yolk._numpy.folds import finite_maximum, log_sum_exp
from yolk._numpy.scalar_functions import ndtr
from yolk._trace.array import Array, as_array
from yolk._trace.extents import conformed
from yolk._trace.table import Declined, compiles


def _floats(x: Any) -> Array:
    array = as_array(x)
    if array.dtype.kind != "f" or not array.ndim or array.size == 0:
        raise Declined
    return array


@compiles("scipy.special.logsumexp")
def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    if b is None:
        return log_sum_exp(_floats(a), axis, keepdims)
    a, b = _floats(a), promotion.operand(b)
    dtype = promotion.common_type(a, b)
    a, b = np.broadcast_arrays(as_array(a, dtype), as_array(b, dtype))
    shift = finite_maximum(np.where(b != 0, a, -math.inf), axis)
    # A term with no weight counts for nothing, even if it overflows. Short of that it stays, for
    # the sake of the derivative in its weight.
    counts = (b != 0) | (a - shift < math.log(np.finfo(dtype).max) - 1)
    terms, is_top = b * np.exp(np.where(counts, a - shift, 0)), a == shift
    top = np.where(is_top, terms, 0).sum(axis, keepdims=True)
    others = np.where(is_top, 0, terms).sum(axis, keepdims=True)
    # Near one, the total would round away terms far below the top.
    is_near_one = abs(top + others - 1) < 0.5
    excess, total = (
        np.where(is_near_one, (top - 1) + others, 0),
        np.where(is_near_one, 1, top + others),
    )
    result = np.log1p(excess) + np.log(total) + shift
    return result if keepdims else result.squeeze(axis)[()]


@compiles("scipy.special.softmax")
def softmax(x: Any, axis: Any = None) -> Any:
    x = _floats(x)
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


@compiles("scipy.special.log_softmax")
def log_softmax(x: Any, axis: Any = None) -> Any:
    x = _floats(x)
    shifted = x - finite_maximum(x, axis)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def _define_normal(name: str, of_score: Callable[[Any, Any], Any]) -> None:
    """`of_score` takes the standard score, and the scale."""

    @compiles(f"scipy.stats.norm.{name}")
    def normal(x: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
        x, loc, scale = (as_array(operand) for operand in (x, loc, scale))
        # SciPy's versions differ in the precision that they use for narrower types.
        if any(operand.dtype not in (np.float64, np.int64) for operand in (x, loc, scale)):
            raise Declined
        x, loc, scale = (as_array(operand, float) for operand in (x, loc, scale))
        return np.where(scale > 0, of_score(as_array((x - loc) / scale), scale), math.nan)[()]


_ROOT_OF_TWO_PI = math.sqrt(2 * math.pi)
_define_normal("cdf", lambda z, _: ndtr(z))
_define_normal("sf", lambda z, _: ndtr(as_array(-z)))
_define_normal("pdf", lambda z, scale: np.exp(-z * z / 2) / _ROOT_OF_TWO_PI / scale)
_define_normal("logpdf", lambda z, scale: -z * z / 2 - math.log(_ROOT_OF_TWO_PI) - np.log(scale))

# Each takes differences, along the last axis.
_METRICS: dict[str, Callable[[Any], Any]] = {
    "euclidean": lambda d: np.sqrt((d * d).sum(-1)),
    "sqeuclidean": lambda d: (d * d).sum(-1),
    "cityblock": lambda d: abs(d).sum(-1),
}


@compiles("scipy.spatial.distance.cdist")
def cdist(XA: Any, XB: Any, metric: Any = "euclidean") -> Any:
    a, b = as_array(XA, float), as_array(XB, float)
    if (
        metric not in _METRICS
        or a.ndim != 2
        or b.ndim != 2
        or surely_differ(a.shape[1], b.shape[1])
    ):
        raise Declined
    b = conformed(b, (b.shape[0], a.shape[1]))
    return _METRICS[metric](a[:, None] - b)
