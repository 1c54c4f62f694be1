"""The functions of NumPy and SciPy that are known to be pure, and how source text names one.

What they give depends on their operands alone, and they do nothing else. Only such a function may
be worked out once while tracing, or be tried on made-up operands.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._trace.table import F, is_in, row_of
from yolk._trace.traced import is_real

# The shapes of their results follow from those of their operands, or nearly always do.
_SHAPE_KEEPING = {
    "numpy": """
        argpartition bartlett binary_repr blackman broadcast_shapes diag_indices dtype geomspace
        hamming hanning histogram_bin_edges i0 isin issubdtype kaiser lexsort logspace mask_indices
        min_scalar_type nanargmax nanargmin nanmedian nanpercentile nanquantile packbits partition
        polyadd polyder polyint polysub promote_types ravel_multi_index sort_complex tril_indices
        triu_indices unpackbits
    """,
    "numpy.linalg": "cond matrix_rank",
    "numpy.polynomial.hermite": "hermgauss",
    "numpy.polynomial.legendre": "leggauss",
    "scipy.linalg": """
        circulant det eigh eigvalsh hadamard hankel hilbert lu pinv qr solve_banded svd toeplitz
    """,
    "scipy.special": "comb factorial polygamma zeta",
}
# These shapes depend on values, so the function is only ever worked out on known operands.
_SHAPE_FINDING = {"numpy": "intersect1d setdiff1d setxor1d trim_zeros union1d unique"}

_OWN: set[Callable[..., Any]] = set()


def spelled(source: str) -> Callable[[F], F]:
    """For a pure function of yolk's own that NumPy is left with: how source text calls it."""

    def name(function: F) -> F:
        function.__name__ = source
        _OWN.add(function)
        return function

    return name


def _is_listed(function: Any, table: dict[str, str]) -> bool:
    name = getattr(function, "__name__", "")
    return any(
        name in names.split() and getattr(sys.modules.get(module), name, None) is function
        for module, names in table.items()
    )


def finds_shape(function: Any) -> bool:
    return _is_listed(function, _SHAPE_FINDING)


def copies_if_read_only(function: Any) -> bool:
    """Whether it is slower on operands that are read-only, though it never writes to one."""
    return function is np.interp


def is_pure(function: Any) -> bool:
    if is_real(owner := getattr(function, "__self__", None), np.ufunc):
        return function.__name__ != "at" and is_pure(owner)
    if is_real(function, np.ufunc):  # `np.frompyfunc` makes one of any function.
        return vars(np).get(function.__name__) is function or is_in("scipy.special", function)
    return (
        function in _OWN
        or row_of(function) is not None
        or _is_listed(function, _SHAPE_KEEPING)
        or finds_shape(function)
    )


def name_of(function: Any) -> str:
    """As source text would spell it, with NumPy imported as `np`."""
    if is_real(owner := getattr(function, "__self__", None), np.ufunc):
        return f"{name_of(owner)}.{function.__name__}"
    name = getattr(function, "__name__", type(function).__name__)
    if not name.isidentifier():
        return name
    if vars(np).get(name) is function:
        return f"np.{name}"
    if is_in("scipy.special", function):
        return f"scipy.special.{name}"
    parts = str(getattr(function, "__module__", None) or "builtins").lstrip("_").split(".")
    public = next((parts[:i] for i, part in enumerate(parts) if part.startswith("_")), parts)
    if public[-2:] == ["linalg", "linalg"]:
        public.pop()
    if public in (["builtins"], ["main__"]):
        return name
    return ".".join(["np" if public[0] == "numpy" else public[0], *public[1:], name])
