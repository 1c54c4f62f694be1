"""Derivatives of functions that are left to NumPy or SciPy where no derivative goes through them.

Some are written anew in terms that have derivatives of every order. A decomposition is still
LAPACK's, and gets its first-order change added, which is zero but has the right slope.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._trace import pure_calls, purity
from yolk._trace.array import Array, as_array, built, unwrapped
from yolk._trace.table import Declined, F
from yolk._trace.trace import current
from yolk._trace.traced import leaves

# Padé's approximant of this degree is as good as f64 up to this norm (Higham, 2005).
_PADE_DEGREE, _PADE_NORM = 13, 5.37
_MOST_SQUARINGS = 20

FORMULAS: dict[str, Callable[..., Any]] = {}


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """As `pure_calls.call`, but with a derivative if one is wanted and there is a formula."""
    formula = FORMULAS.get(purity.name_of(function)) if purity.is_pure(function) else None
    if formula and any(map(pure_calls.varies, leaves((args, kwargs)))):
        try:
            return formula(*args, **kwargs)
        except (Declined, TypeError):  # It lacks some keyword. The call's error will name it.
            pass
    return pure_calls.call(function, args, kwargs)


def _differentiates(*names: str) -> Callable[[F], F]:
    def register(formula: F) -> F:
        FORMULAS.update(dict.fromkeys(names, formula))
        return formula

    return register


# Order.


@_differentiates("np.sort")
def sort(a: Any, axis: int | None = -1, kind: Any = None) -> Any:
    a, axis = (np.ravel(a), 0) if axis is None else (as_array(a), axis)
    return np.take_along_axis(a, np.argsort(a, axis, "stable"), axis)


@_differentiates("np.quantile")
def quantile(a: Any, q: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    if pure_calls.varies(q) or np.ndim(q):
        raise Declined
    shape, along = np.shape(a), 0 if axis is None else operator.index(axis)
    ordered = np.moveaxis(sort(a, axis), along, 0)
    if not 0 <= float(q) <= 1:
        raise Declined
    below, fraction = divmod(float(q) * (int(ordered.shape[0]) - 1), 1)
    low = ordered[int(below)]
    result = low + fraction * (ordered[int(below) + 1] - low) if fraction else low
    result = np.where(np.isnan(ordered[-1]), ordered[-1], result)[()]
    if not keepdims:
        return result
    return np.reshape(result, (1,) * len(shape)) if axis is None else np.expand_dims(result, axis)


@_differentiates("np.percentile")
def percentile(a: Any, q: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return quantile(a, q / 100, axis, keepdims=keepdims)


@_differentiates("np.median")
def median(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    return quantile(a, 0.5, axis, keepdims=keepdims)


# Special functions.


@_differentiates("scipy.special.gammaln")
def log_gamma(x: Any) -> Any:
    return unwrapped(built("map", "lgamma", (as_array(x).value,)))


@_differentiates("scipy.special.betaln")
def log_beta(a: Any, b: Any) -> Any:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


@_differentiates("scipy.linalg.expm")
def expm(A: Any) -> Any:
    a = _matrix(A)
    squarings = np.maximum(np.ceil(np.log2(abs(a).sum(0).max() / _PADE_NORM + 0.5)), 0)
    current().call_plainly_if((squarings > _MOST_SQUARINGS).value)
    a, identity = a * np.exp2(-squarings), np.eye(a.shape[0], dtype=a.dtype)
    terms = [
        math.comb(_PADE_DEGREE, k) / math.perm(2 * _PADE_DEGREE, k) for k in range(_PADE_DEGREE + 1)
    ]
    square, even, odd = a @ a, terms[-2] * identity, terms[-1] * identity
    for k in reversed(range(0, _PADE_DEGREE - 1, 2)):
        even, odd = even @ square + terms[k] * identity, odd @ square + terms[k + 1] * identity
    result = np.linalg.solve(even - a @ odd, even + a @ odd)
    for k in range(_MOST_SQUARINGS):
        result = result @ np.where(k < squarings, result, identity)
    return result


# Decompositions.


def _matrix(a: Any) -> Any:
    if (array := as_array(a)).ndim != 2 or array.dtype.kind != "f":
        raise Declined
    return array


def _fixed(function: Any, *args: Any, **kwargs: Any) -> Any:
    """What NumPy gives, as a constant. That would make a second derivative wrong."""
    trace = current()
    if trace.open_derivatives > 1:
        raise Declined
    known = set(trace.origins)
    result = pure_calls.call(function, args, kwargs)
    for source in trace.origins.keys() - known:
        del trace.origins[source]
    return result


def _change(a: Array) -> Any:
    """Zero, with the slope of `a`."""
    return a - _fixed(np.positive, a)


def _over_gaps(x: Any, values: Any) -> Any:
    """`x[i, j] / (values[j] - values[i])`, and zero where those are equal."""
    gaps = values - values[:, None]
    return np.where(gaps == 0, 0, x / np.where(gaps == 0, 1, gaps))


@_differentiates("np.linalg.eigh")
def eigh(a: Any, UPLO: str = "L") -> Any:
    found = values, vectors = _fixed(np.linalg.eigh, a := _matrix(a), UPLO)
    half = np.tril(_change(a) if UPLO.upper() == "L" else _change(a).T)
    turned = vectors.T @ (half + np.tril(half, -1).T) @ vectors
    parts = values + np.diag(turned), vectors + vectors @ _over_gaps(turned, values)
    return getattr(found, "_make", tuple)(parts)


@_differentiates("np.linalg.eigvalsh")
def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return eigh(a, UPLO)[0]


@_differentiates("np.linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    rows, columns = (a := _matrix(a)).shape
    if compute_uv and full_matrices and rows != columns:
        raise Declined
    found = u, s, vt = _fixed(np.linalg.svd, a, False)
    change, v = _change(a), vt.T
    turned = u.T @ change @ v
    if not compute_uv:
        return s + np.diag(turned)
    left, right = turned * s, s[:, None] * turned
    du, dv = u @ _over_gaps(left + left.T, s * s), v @ _over_gaps(right + right.T, s * s)
    if rows != columns:
        divisors = np.where(s == 0, 1, s)
        du += (change @ v - u @ turned) / divisors
        dv += (change.T @ u - v @ turned.T) / divisors
    return getattr(found, "_make", tuple)((u + du, s + np.diag(turned), vt + dv.T))


@_differentiates("np.linalg.svdvals", "scipy.linalg.svdvals")
def svdvals(a: Any, /) -> Any:
    return svd(a, compute_uv=False)


@_differentiates("np.linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode != "reduced" or (a := _matrix(a)).shape[0] < a.shape[1]:
        raise Declined
    found = q, r = _fixed(np.linalg.qr, a)
    scaled = np.linalg.solve(r.T, _change(a).T).T
    turned = q.T @ scaled
    upper = np.triu(turned) + np.tril(turned, -1).T
    return getattr(found, "_make", tuple)((q + (scaled - q @ upper), r + upper @ r))


@_differentiates("np.linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    """Only the solution has a derivative. The rank is taken to stay as it is."""
    a, b = _matrix(a), as_array(b, as_array(a).dtype)
    cutoff = np.finfo(a.dtype).eps * max(map(int, a.shape)) if rcond is None else rcond
    x, inverse = _fixed(np.linalg.lstsq, a, b, rcond)[0], _fixed(np.linalg.pinv, a, cutoff)
    da, db = _change(a), _change(b)
    across = da.T @ (inverse.T @ x)
    dx = inverse @ (db - da @ x + inverse.T @ (da.T @ (b - a @ x)) - a @ across) + across
    return x + dx, *pure_calls.call(np.linalg.lstsq, (a, b, rcond), {})[1:]
