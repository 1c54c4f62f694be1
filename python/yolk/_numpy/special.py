"""The reductions of `scipy.special`. Its ufuncs are with NumPy's, in scalar_functions.py."""

from typing import Any

import numpy as np

from yolk._numpy.folds import finite_maximum, log_sum_exp
from yolk._trace.array import Array, as_array
from yolk._trace.table import Declined, Order, compiles


def _floats(x: Any) -> Array:
    array = as_array(x)
    if array.dtype.kind != "f" or not array.ndim or not array.size:
        raise Declined
    return array


@compiles("scipy.special.logsumexp", order=Order.UNSURE)
def logsumexp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return log_sum_exp(_floats(a), axis, keepdims)


@compiles("scipy.special.softmax", order=Order.UNSURE)
def softmax(x: Any, axis: Any = None) -> Any:
    x = _floats(x)
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


@compiles("scipy.special.log_softmax", order=Order.UNSURE)
def log_softmax(x: Any, axis: Any = None) -> Any:
    x = _floats(x)
    shifted = x - finite_maximum(x, axis)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
