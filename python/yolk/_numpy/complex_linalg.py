"""Linear systems of complex numbers.

A small one, or one with a derivative, is solved as the real system of twice its order, which has
all the rules. That takes twice the work to factor, so a large one goes to LAPACK as it is.
"""

from typing import Any

import numpy as np

from yolk._call.extent import typical
from yolk._numpy import complexes
from yolk._numpy.decompositions import lapack, matrices, narrowed
from yolk._trace import pure_calls
from yolk._trace.array import Array, as_array, built, unwrapped
from yolk._trace.extents import conformed
from yolk._trace.table import Declined

_LARGEST_AS_REAL = 8


def _square(a: Any) -> Array:
    return as_array(matrices(a, is_square=True), complex)


def _is_for_lapack(a: Array, *others: Array) -> bool:
    return typical(a.shape[-1]) > _LARGEST_AS_REAL and not any(map(pure_calls.varies, (a, *others)))


def _as_real_rows(z: Any) -> Array:
    """With two rows for each of a matrix, one for each part."""
    *batch, rows, columns = z.shape
    return built(
        "reshape", as_array(np.stack(complexes.split(z), -2)).value, (*batch, 2 * rows, columns)
    )


def _from_real_rows(x: Any, rows: Any) -> Array:
    pairs = built("reshape", x.value, (*x.shape[:-2], rows, 2, x.shape[-1]))
    return complexes.joined(pairs[..., 0, :], pairs[..., 1, :])


def _as_real_matrix(z: Array) -> Array:
    real, imaginary = complexes.split(z)
    halves = [_as_real_rows(x) for x in (z, complexes.joined(-imaginary, real))]
    return built(
        "reshape", as_array(np.stack(halves, -1)).value, (*halves[0].shape[:-1], 2 * z.shape[-1])
    )


def solve(a: Any, b: Any) -> Any:
    x, sides = _square(a), as_array(b, complex)
    n, is_vector = x.shape[-1], sides.ndim == 1
    sides = sides[:, None] if is_vector else sides
    sides = conformed(sides, (*sides.shape[:-2], n, k := sides.shape[-1]))
    if _is_for_lapack(x, sides) and x.shape[:-2] == sides.shape[:-2]:
        (solution,) = lapack("solve", [x, sides], [n, k], ((n, k), x.dtype))
    else:
        if x.ndim == sides.ndim + 1:  # NumPy 1 would take the sides for a batch of vectors.
            sides = sides[None]
        solution = _from_real_rows(np.linalg.solve(_as_real_matrix(x), _as_real_rows(sides)), n)
    return narrowed(solution[..., 0] if is_vector else solution, a, b)


def inv(a: Any) -> Any:
    n = (x := _square(a)).shape[-1]
    if _is_for_lapack(x):
        return narrowed(lapack("inv", [x], [n], ((n, n), x.dtype))[0], a)
    return narrowed(solve(x, np.broadcast_to(built("eye", "c128", n, n, 0), x.shape)), a)


def cholesky(a: Any, upper: bool) -> Any:
    if upper:
        return cholesky(as_array(a).swapaxes(-1, -2), False).swapaxes(-1, -2)
    n = (x := _square(a)).shape[-1]
    if _is_for_lapack(x):
        return narrowed(lapack("cholesky_lo", [x], [n], ((n, n), x.dtype))[0], a)
    real, imaginary = complexes.split(x)
    factor = np.linalg.cholesky(_as_real_matrix(complexes.joined(real, np.tril(imaginary, -1))))
    return narrowed(_from_real_rows(factor[..., ::2], n), a)


def slogdet(a: Any) -> tuple[Any, Any]:
    n = (x := _square(a)).shape[-1]
    if pure_calls.varies(x):
        raise Declined
    sign, size = lapack("slogdet", [x], [n], ((), x.dtype), ((), np.dtype(float)))
    return unwrapped(narrowed(sign, a)), unwrapped(narrowed(size, a))


def matrix_power(a: Any, n: int) -> Any:
    """Requires that `n` is not negative."""
    if n < 2:
        return (
            a
            if n
            else np.broadcast_to(built("eye", "f32", *a.shape[-2:], 0), a.shape).astype(a.dtype)
        )
    half = matrix_power(a, n // 2)
    return half @ half @ a if n % 2 else half @ half
