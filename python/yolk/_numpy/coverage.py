"""Which models take complex or float16 operands. NumPy runs the others on those."""

from typing import Any

import numpy as np

from yolk._trace.number import Number
from yolk._trace.table import Row
from yolk._trace.traced import Traced, is_real

# These only move elements, or apply the ufuncs that NumPy does.
_TOPICS = ("views", "joins", "lookups", "makers", "queries", "ufuncs")
_NAMES = "where select copyto putmask any all count_nonzero array_equal diff ediff1d outer kron"
_NEITHER = ("bincount", "unique", "arange")

_COMPLEX_TOPICS = ("products", "calculus", "fourier", "decompositions")
_COMPLEX_NAMES = """
    sum nansum cumsum mean var std average isclose allclose polyval convolve correlate angle
    iscomplex isreal linalg.norm linalg.solve linalg.inv linalg.cholesky linalg.matrix_power
    linalg.det linalg.slogdet
"""
_HALF_NAMES = "max amax min amin argmax argmin ptp clip matmul dot"

_ROWS = {
    "c": ({*_TOPICS, *_COMPLEX_TOPICS}, {*_NAMES.split(), *_COMPLEX_NAMES.split()}),
    "f": ({*_TOPICS}, {*_NAMES.split(), *_HALF_NAMES.split()}),
}


def covers(row: Row, arguments: list[Any]) -> bool:
    """Whether the row is right for the types of these leaves."""
    for dtype in {_type_of(x) for x in arguments} - {None}:
        if dtype.kind == "c" or dtype == np.float16:
            topics, names = _ROWS[dtype.kind]
            is_excepted = row.name in _NEITHER or (row.name == "linspace" and dtype.kind == "f")
            if is_excepted or not (row.topic in topics or row.name in names):
                return False
    return True


def _type_of(x: Any) -> Any:
    """The element type that an argument has or names, if any."""
    if type(x) is Number or type(x) is complex:
        return np.dtype(x.__class__)
    if is_real(x, Traced | np.ndarray | np.generic):
        return x.dtype
    if is_real(x, np.dtype) or x is complex or (is_real(x, type) and issubclass(x, np.inexact)):
        return np.dtype(x)
    return None
