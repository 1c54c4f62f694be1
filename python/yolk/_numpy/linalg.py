"""Linear systems, inverses and determinants, from NumPy and from SciPy."""

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from yolk._trace.array import Array, as_array, built, unwrapped
from yolk._trace.table import Declined, Order, compiles
from yolk._trace.trace import current, suspended

# Its square is far from overflowing.
_LARGEST_NORM = 1e140


class Given(IntEnum):
    """As in ir/ops/linalg.h."""

    FACTORS = 0
    LOWER = 1
    UPPER = 2


class Part(IntEnum):
    VALUE = 0
    SIGN = 1
    LOG_ABS = 2


def _floats(*operands: Any) -> list[Array]:
    """A square matrix and any further operands, in the type that NumPy's results have."""
    arrays = list(map(as_array, operands))
    if arrays[0].ndim < 2 or arrays[0].shape[-1] != arrays[0].shape[-2]:
        raise Declined
    dtype = np.dtype(np.float32 if all(x.dtype == np.float32 for x in arrays) else np.float64)
    return [x if x.dtype == dtype else as_array(x, dtype) for x in arrays]


def _in_f64(function: Callable[..., Array], *operands: Array) -> Array:
    """`numpy.linalg` computes in f64, and then rounds to the type of its operands."""
    result = function(*(as_array(x, np.float64) for x in operands))
    return as_array(result, operands[0].dtype)


def _factors(a: Array) -> int:
    return current().add("factorize", "solve", a.value, False)


def _determinant(a: Any, part: Part) -> Any:
    return unwrapped(_in_f64(lambda m: built("det", _factors(m), Given.FACTORS, part), *_floats(a)))


def _inverse(a: Array) -> Array:
    return built("inv", _factors(a), Given.FACTORS)


def _cholesky(a: Array, upper: bool) -> Any:
    if upper:
        return _cholesky(a.swapaxes(-1, -2), False).swapaxes(-1, -2)
    return built("cholesky", a.value)


@compiles("linalg.solve")
def solve(a: Any, b: Any) -> Any:
    a, b = _floats(a, b)
    # NumPy 1 takes such operands for a batch of vectors.
    if b.ndim == a.ndim - 1 > 1 and np.lib.NumpyVersion(np.__version__).major < 2:
        raise Declined
    return _in_f64(lambda m, x: built("solve", _factors(m), Given.FACTORS, False, x.value), a, b)


@compiles("linalg.inv")
def inv(a: Any) -> Any:
    return _in_f64(_inverse, *_floats(a))


@compiles("linalg.det")
def det(a: Any) -> Any:
    return _determinant(a, Part.VALUE)


@compiles("linalg.slogdet")
def slogdet(a: Any) -> Any:
    parts = _determinant(a, Part.SIGN), _determinant(a, Part.LOG_ABS)
    with suspended():
        kind: Any = type(np.linalg.slogdet(np.eye(1)))
    return getattr(kind, "_make", kind)(parts)


@compiles("linalg.cholesky", order=Order.UNSURE)
def cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return _in_f64(lambda m: _cholesky(m, upper), *_floats(a))


@compiles("linalg.matrix_power")
def matrix_power(a: Any, n: int) -> Any:
    a, n = as_array(a), operator.index(n)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2] or a.dtype.kind == "b":
        raise Declined
    if n < 0:
        a, n = inv(a), -n
    return a if n == 1 else built("matrix_power", a.value, n)


# SciPy. A traced array is never overwritten, which `overwrite_a` allows but does not demand.


def _scipy_floats(*operands: Any) -> list[Array]:
    """Its types for small integers, and its batches, are left to SciPy."""
    arrays = list(map(as_array, operands))
    if any(x.ndim > 2 or (x.dtype.kind != "f" and x.dtype.itemsize < 4) for x in arrays):
        raise Declined
    return _floats(*arrays)


def _check(check_finite: bool, *arrays: Any) -> None:
    """SciPy refuses an infinity or a NaN, which the sum of `arrays` would show."""
    if check_finite:
        total = sum(np.sum(x) for x in arrays)
        current().call_plainly_if((~np.isfinite(total)).value)


def _solve_triangle(t: Array, lower: bool, transposed: bool, b: Array) -> Array:
    return built("solve", t.value, Given.LOWER if lower else Given.UPPER, transposed, b.value)


@compiles("scipy.linalg.solve_triangular", order=Order.UNSURE)
def solve_triangular(
    a: Any,
    b: Any,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    a, b = _scipy_floats(a, b)
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise Declined
    _check(check_finite, a, b)
    if unit_diagonal:
        a = (np.tril(a, -1) if lower else np.triu(a, 1)) + matrix_power(a, 0)
    return _solve_triangle(a, lower, trans not in (0, "N"), b)


@compiles("scipy.linalg.cholesky", order=Order.UNSURE)
def scipy_cholesky(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    (a,) = _scipy_floats(a)
    _check(check_finite, a)
    return _cholesky(a, upper=not lower)


@compiles("scipy.linalg.cho_factor", order=Order.UNSURE)
def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    return scipy_cholesky(a, lower, overwrite_a, check_finite), lower


@compiles("scipy.linalg.cho_solve", order=Order.UNSURE)
def cho_solve(
    c_and_lower: Any, b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    c, lower = c_and_lower
    c, b = _scipy_floats(c, b)
    _check(check_finite, c, b)
    return _solve_triangle(c, lower, bool(lower), _solve_triangle(c, lower, not lower, b))


@compiles("scipy.linalg.solve", order=Order.UNSURE)
def scipy_solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Any:
    a, b = _scipy_floats(a, b)
    if assume_a in ("pos", "positive definite") and not transposed:
        return cho_solve(cho_factor(a, lower, False, check_finite), b, False, check_finite)
    if assume_a not in (None, "gen", "general"):
        raise Declined
    result = built("solve", _factors(a), Given.FACTORS, bool(transposed), b.value)
    # Any other element shows in the result, so the matrix need not be formed for this.
    _check(check_finite, np.diagonal(a), result)
    return result


@compiles("scipy.linalg.norm")
def scipy_norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True
) -> Any:
    a = as_array(a)
    # SciPy scales the terms of a vector's norm, and gives a Python float for it.
    is_scaled = a.ndim == 1 and axis is None and not keepdims and ord in (None, 2)
    if a.dtype != np.float64 or not a.size or not (is_scaled or axis is not None):
        raise Declined
    _check(check_finite, a)
    result = np.linalg.norm(a, ord, axis, keepdims)
    if not is_scaled:
        return result
    is_in_range = (result < _LARGEST_NORM) & ((result > 1 / _LARGEST_NORM) | ~np.any(a))
    current().call_plainly_if((~is_in_range).value)
    return result.item()


@compiles("scipy.linalg.inv", order=Order.UNSURE)
def scipy_inv(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    (a,) = _scipy_floats(a)
    _check(check_finite, a)
    return _inverse(a)
