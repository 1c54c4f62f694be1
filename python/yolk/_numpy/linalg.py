"""Linear systems, inverses and determinants, from NumPy and from SciPy."""

import operator
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from yolk._call.extent import surely_differ
from yolk._numpy import complex_linalg
from yolk._numpy.makers import arange
from yolk._numpy.promotion import IS_NUMPY_2
from yolk._trace.array import Array, as_array, built, unwrapped
from yolk._trace.extents import conformed, require_at_most
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import current

# Its square is far from overflowing.
_LARGEST_NORM = 1e140
# SciPy's estimate of a condition number, and the one here, may differ by a small factor.
_CONDITION_MARGIN = 16


class Given(IntEnum):
    """As in ir/ops/linalg.h."""

    FACTORS = 0
    LOWER = 1
    UPPER = 2


class Part(IntEnum):
    VALUE = 0
    SIGN = 1
    LOG_ABS = 2


def _square(a: Array) -> Array:
    if a.ndim < 2 or surely_differ(*a.shape[-2:]):
        raise Declined
    return conformed(a, (*a.shape[:-1], a.shape[-2]))


def _is_complex(x: Any) -> bool:
    return as_array(x).dtype.kind == "c"


def _floats(*operands: Any) -> list[Array]:
    """A square matrix and any further operands, in the type that NumPy's results have."""
    arrays = list(map(as_array, operands))
    arrays[0] = _square(arrays[0])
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
    # NumPy 1 takes such operands for a batch of vectors.
    if np.ndim(b) == np.ndim(a) - 1 > 1 and not IS_NUMPY_2:
        raise Declined
    if _is_complex(a) or _is_complex(b):
        return complex_linalg.solve(a, b)
    return _in_f64(partial(_solve_general, transposed=False), *_floats(a, b))


@compiles("linalg.inv")
def inv(a: Any) -> Any:
    return complex_linalg.inv(a) if _is_complex(a) else _in_f64(_inverse, *_floats(a))


@compiles("linalg.det")
def det(a: Any) -> Any:
    if _is_complex(a):
        sign, size = complex_linalg.slogdet(as_array(a, complex))
        return (sign * np.exp(size)).astype(as_array(a).dtype)
    return _determinant(a, Part.VALUE)


@compiles("linalg.slogdet")
def slogdet(a: Any) -> Any:
    if _is_complex(a):
        return complex_linalg.slogdet(a)
    return _determinant(a, Part.SIGN), _determinant(a, Part.LOG_ABS)


@compiles("linalg.cholesky")
def cholesky(a: Any, /, *, upper: bool = False) -> Any:
    if _is_complex(a):
        return complex_linalg.cholesky(a, upper)
    return _in_f64(lambda m: _cholesky(m, upper), *_floats(a))


@compiles("linalg.matrix_power")
def matrix_power(a: Any, n: int) -> Any:
    given, n = as_array(a), operator.index(n)
    if (a := _square(given)).dtype.kind == "b":
        raise Declined
    if n == 1:
        return given
    if n < 0:
        a, n = inv(a), -n
    if _is_complex(a):
        return complex_linalg.matrix_power(a, n)
    return a if n == 1 else built("matrix_power", a.value, n)


# SciPy. Where `overwrite_b` or the like has it put its result in an operand, dispatch does so.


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


def _norm_1(a: Any) -> Any:
    return abs(a).sum(0).max()


def _check_condition(a: Array, norm: Any, solve: Callable[[Array, bool], Any]) -> None:
    """SciPy warns of a matrix that is all but singular, and refuses one that is not finite.

    Two solves, one transposed, give the 1-norm of the inverse: exactly, if one direction dominates.
    """
    # No structured matrix is blind to a vector as irregular as this.
    x = solve(as_array(np.cos(arange(1, a.shape[0] + 1, dtype=float) ** 2), a.dtype), True)
    x = x / abs(x).max()
    condition = norm * abs(solve(x, False)).sum() / (x @ x)
    limit = 1 / (_CONDITION_MARGIN * float(np.finfo(a.dtype).eps))
    current().call_plainly_if((~(condition < limit)).value)


def _solve_general(a: Array, b: Array, transposed: bool) -> Array:
    return built("solve", _factors(a), Given.FACTORS, transposed, b.value)


def _solve_triangle(t: Array, lower: bool, transposed: bool, b: Array) -> Array:
    return built("solve", t.value, Given.LOWER if lower else Given.UPPER, transposed, b.value)


@compiles("scipy.linalg.solve_triangular")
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


@compiles("scipy.linalg.cholesky")
def scipy_cholesky(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    (a,) = _scipy_floats(a)
    _check(check_finite, a)
    return _cholesky(a, upper=not lower)


@compiles("scipy.linalg.cho_factor")
def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    if lower is None:
        raise Declined
    factor = scipy_cholesky(a, lower, overwrite_a, check_finite)
    if overwrite_a:  # The other triangle stays as it is.
        a = as_array(a, factor.dtype)
        factor = factor + (np.triu(a, 1) if lower else np.tril(a, -1))
    return factor, lower


@compiles("scipy.linalg.cho_solve")
def cho_solve(
    c_and_lower: Any, b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    c, lower = c_and_lower
    c, b = _scipy_floats(c, b)
    require_at_most(1, c.shape[0])  # Some versions of SciPy refuse an empty system.
    _check(check_finite, c, b)
    return _solve_triangle(c, lower, bool(lower), _solve_triangle(c, lower, not lower, b))


@compiles("scipy.linalg.solve")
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
    if not a.size:
        raise Declined
    _check(check_finite, a, b)
    if assume_a in ("pos", "positive definite") and not transposed:
        factor, triangle = cho_factor(a, lower, False, False), np.tril(a) if lower else np.triu(a)
        norm = _norm_1(triangle) + _norm_1(triangle.T)
        _check_condition(a, norm, lambda x, _: cho_solve(factor, x, False, False))
        return cho_solve(factor, b, False, False)
    if assume_a not in (None, "gen", "general"):
        raise Declined
    _check_condition(a, _norm_1(a), partial(_solve_general, a))
    return _solve_general(a, b, bool(transposed))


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


@compiles("scipy.linalg.inv")
def scipy_inv(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    (a,) = _scipy_floats(a)
    if not a.size:
        raise Declined
    _check_condition(a, _norm_1(a), partial(_solve_general, a))
    return _inverse(a)
