"""Decompositions of matrices, by the LAPACK loops that NumPy itself runs, with no Python between.

Such a result is a constant to a derivative. So where one is wanted, the result gets its first-order
change added, which is zero but has the right slope.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg

from yolk._call.extent import Extent, at_most, typical
from yolk._call.layout import Dims
from yolk._trace import foreign, pure_calls
from yolk._trace.array import Array, as_array, unwrapped
from yolk._trace.extents import conformed, require_at_most
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import KNOWN, current

_REAL, _COMPLEX = np.dtype(float), np.dtype(complex)

_NEAR = 2.0**-27  # As a share of an eigenvalue.

# Padé's approximant of this degree is as good as f64 up to this norm (Higham, 2005).
_PADE_DEGREE, _PADE_NORM = 13, 5.37
_MOST_SQUARINGS = 20
_MOST_NEEDLESS = 2  # Squarings, each of which doubles the error.
# For a larger matrix SciPy is faster, since it squares only as often as it must.
_LARGEST_EXPONENTIAL = 16


def matrices(a: Any, is_square: bool = False) -> Array:
    """In f64 or complex128, as `numpy.linalg` works."""
    x = as_array(a)
    if x.ndim < 2 or x.level == KNOWN:
        raise Declined
    for n in x.shape:
        require_at_most(1, n)
    x = conformed(x, (*x.shape[:-1], x.shape[-2])) if is_square else x
    return as_array(x, _COMPLEX if x.dtype.kind == "c" else _REAL)


def narrowed(x: Any, *operands: Any) -> Any:
    """In single precision, if all the operands are."""
    if all(as_array(y).dtype in (np.float32, np.complex64) for y in operands):
        return as_array(x, np.complex64 if x.dtype.kind == "c" else np.float32)
    return x


def lapack(
    name: str,
    operands: Sequence[Array],
    core: Sequence[Extent],
    *results: tuple[Dims, Any],
    overwrites: bool = False,
) -> list[Array]:
    """Run a loop of `numpy.linalg`. The shape of each result is without that of the batch."""
    batch, names = operands[0].shape[:-2], vars(_umath_linalg)
    if name not in names:  # NumPy 1 has one for wide matrices, and one for tall ones.
        head, *tail = name.rsplit("_", name.startswith("svd_"))
        name = "_".join([head, "m" if _is_wide(operands[0]) else "n", *tail])
    wanted = [foreign.Result((*batch, *shape), dtype) for shape, dtype in results]
    return foreign.run_loop(names[name], operands, wanted, batch, core, overwrites)


def _is_wide(a: Array) -> bool:
    if (answer := at_most(*a.shape[-2:])) is None:
        raise Declined
    return answer


def _shorter_side(a: Array) -> Extent:
    return a.shape[-2 if _is_wide(a) else -1]


def _change(a: Array) -> Any:
    """Zero, with the slope of `a`. Its second derivative would be wrong."""
    if current().open_derivatives > 1:
        raise Declined
    (constant,) = foreign.run_loop(np.positive, [a], [foreign.Result(a.shape, a.dtype)], a.shape)
    return a - constant


def _h(x: Any) -> Any:
    return x.conj().swapaxes(-1, -2)


def _diagonal(x: Any) -> Any:
    return x.diagonal(0, -2, -1).real


def _real_only(a: Array) -> Array:
    """The phase of a complex vector is LAPACK's choice, and has no slope here."""
    if a.dtype.kind == "c":
        raise Declined
    return a


def _over_gaps(x: Any, values: Any) -> Any:
    """`x[i, j] / (values[j] - values[i])`, and zero where those are equal."""
    gaps = values[..., None, :] - values[..., None]
    return np.where(gaps == 0, 0, x / np.where(gaps == 0, 1, gaps))


def _apart(values: Any) -> Any:
    """Sorted values, of which those that nearly coincide are moved a little apart.

    The slope of a function of a matrix has quotients of differences between its values. This
    makes those right to half of their digits, where they would be 0 / 0.
    """
    places = np.arange(values.shape[-1])
    is_near = abs(values[..., None] - values[..., None, :]) < _NEAR * abs(values)[..., None]
    return values + _NEAR * abs(values) * np.sum(is_near * np.sign(places[:, None] - places), -1)


def _eigen(a: Any, triangle: str, wants_vectors: bool) -> tuple[Any, ...]:
    x, is_lower = matrices(a, is_square=True), triangle.upper() == "L"
    n, suffix = x.shape[-1], "lo" if is_lower else "up"
    if not (wants_vectors or pure_calls.varies(x)):
        return tuple(lapack(f"eigvalsh_{suffix}", [x], [n], ((n,), _REAL)))
    values, vectors = lapack(f"eigh_{suffix}", [x], [n], ((n,), _REAL), ((n, n), x.dtype))
    if not pure_calls.varies(x):
        return values, vectors
    values = _apart(values) if wants_vectors else values
    change = _change(x) if is_lower else _h(_change(x))
    below = np.tril(change, -1)
    turned = _h(vectors) @ (below + _h(below) + np.triu(np.tril(change.real))) @ vectors
    return values + _diagonal(turned), vectors + vectors @ _over_gaps(turned, values)


@compiles("linalg.eigh")
def eigh(a: Any, UPLO: str = "L") -> Any:
    return tuple([narrowed(x, a) for x in _eigen(a, UPLO, wants_vectors=True)])


@compiles("linalg.eigvalsh")
def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return narrowed(_eigen(a, UPLO, wants_vectors=False)[0], a)


@compiles("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    x = matrices(a)
    (m, n), p, varies = x.shape[-2:], _shorter_side(x), pure_calls.varies(x)
    if not (compute_uv or varies):
        return narrowed(lapack("svd", [x], [m, n, p], ((p,), _REAL))[0], a)
    is_full = compute_uv and full_matrices and m != n
    shapes = ((m, m if is_full else p), x.dtype), ((p,), _REAL), ((n if is_full else p, n), x.dtype)
    u, s, vt = lapack("svd_f" if is_full else "svd_s", [x], [m, n, p], *shapes)
    if varies and is_full:
        raise Declined
    if varies:
        s = -_apart(-s) if compute_uv else s
        u, s, vt = _svd_with_change(_real_only(x) if compute_uv else x, u, s, _h(vt))
    return tuple([narrowed(y, a) for y in (u, s, vt)]) if compute_uv else narrowed(s, a)


def _svd_with_change(x: Array, u: Any, s: Any, v: Any) -> tuple[Any, Any, Any]:
    change, row = _change(x), s[..., None, :]
    turned = _h(u) @ change @ v
    # The part that turns `u` against `v` is as well behaved at equal values as at any others.
    sums = row + s[..., None]
    against = np.where(sums == 0, 0, (turned - _h(turned)) / np.where(sums == 0, 1, 2 * sums))
    together = _over_gaps((turned + _h(turned)) / 2, s)
    du, dv = u @ (together + against), v @ (together - against)
    if x.shape[-2] != x.shape[-1]:
        divisors = np.where(row == 0, 1, row)
        du += (change @ v - u @ turned) / divisors
        dv += (_h(change) @ u - v @ _h(turned)) / divisors
    return u + du, s + _diagonal(turned), _h(v + dv)


@compiles("linalg.svdvals")
def svdvals(x: Any, /) -> Any:
    return svd(x, compute_uv=False)


@compiles("scipy.linalg.svdvals")
def scipy_svdvals(a: Any) -> Any:
    if not pure_calls.varies(a):
        raise Declined
    return svdvals(a)


@compiles("linalg.pinv")
def pinv(a: Any, rcond: Any = 1e-15) -> Any:
    x = matrices(a)
    if rcond is None or np.ndim(rcond) or as_array(a).dtype != x.dtype:
        raise Declined
    inverse = _pseudo_inverse(x, rcond)
    if not pure_calls.varies(x):
        return inverse
    change = _change(x)
    left, right = inverse @ _h(inverse) @ _h(change), _h(change) @ _h(inverse) @ inverse
    return (
        inverse
        - inverse @ change @ inverse
        + (left - left @ x @ inverse)
        + (right - inverse @ x @ right)
    )


def _pseudo_inverse(x: Array, cutoff: Any) -> Any:
    """As a constant to derivatives."""
    (m, n), p = x.shape[-2:], _shorter_side(x)
    u, s, vt = lapack("svd_s", [x], [m, n, p], ((m, p), x.dtype), ((p,), _REAL), ((p, n), x.dtype))
    return _h(vt) @ (np.where(s > cutoff * s[..., :1], 1 / s, 0)[..., None] * _h(u))


@compiles("linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    x = matrices(a)
    (m, n), p = x.shape[-2:], _shorter_side(x)
    if mode not in ("reduced", "complete", "r"):
        raise Declined
    reflectors, scales = lapack("qr_r_raw", [x], [m, n, p], ((p,), x.dtype), overwrites=True)
    k = m if mode == "complete" else p
    r = np.triu(conformed(reflectors[..., :k, :], (*x.shape[:-2], k, n)))
    if mode == "r" and not pure_calls.varies(x):
        return narrowed(r, a)
    name = "qr_reduced" if k == p else "qr_complete"
    (q,) = lapack(name, [reflectors, scales], [m, n, p], ((m, k), x.dtype))
    if pure_calls.varies(x):
        if k != n:
            raise Declined
        scaled = _h(np.linalg.solve(_h(r), _h(_change(_real_only(x)))))
        turned = _h(q) @ scaled
        upper = np.triu(turned) + _h(np.tril(turned, -1))
        q, r = q + (scaled - q @ upper), r + upper @ r
    return narrowed(r, a) if mode == "r" else (narrowed(q, a), narrowed(r, a))


@compiles("linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: Any = "unset") -> Any:
    """The rank is taken to stay as it is."""
    x, sides = matrices(a), as_array(b)
    dtype = np.result_type(x.dtype, sides.dtype)
    x, sides = as_array(x, dtype), as_array(sides if sides.ndim > 1 else sides[:, None], dtype)
    (m, n), p, k = x.shape, _shorter_side(x), sides.shape[1]
    require_at_most(1, k)
    sides = conformed(sides, (m, k))
    if type(rcond) is str or rcond is None:  # NumPy 1 warns of the first, and never comes here.
        rcond = np.finfo(float).eps * as_array(m + n - p, float)
    cutoff: Any = as_array(rcond, float)
    shapes = ((n, k), dtype), ((k,), _REAL), ((), _REAL), ((p,), _REAL)
    solution, residuals, _, s = lapack("lstsq", [x, sides, cutoff], [m, n, k, p], *shapes)
    cutoff = np.where((cutoff > 0) & (cutoff < 1), cutoff, np.finfo(float).eps / 2)
    rank = np.count_nonzero(s > cutoff * s[0])
    if pure_calls.varies(x) or pure_calls.varies(sides):
        inverse, da, db = _pseudo_inverse(x, cutoff), _change(x), _change(sides)
        across, misfit = _h(da) @ (_h(inverse) @ solution), sides - x @ solution
        constant = misfit - (db - da @ solution)
        residuals = residuals + 2 * (constant.conj() * (db - da @ solution)).real.sum(0)
        s = svdvals(x)
        solution = (
            solution
            + inverse @ (db - da @ solution + _h(inverse) @ (_h(da) @ misfit) - x @ across)
            + across
        )
    # NumPy gives no residuals unless the columns are independent, and fewer than the rows.
    residuals = residuals[:0] if _is_wide(x) else residuals[np.broadcast_to(rank == n, (k,))]
    solution = solution if np.ndim(b) > 1 else solution[:, 0]
    return (
        narrowed(solution, a, b),
        narrowed(residuals, a, b),
        unwrapped(as_array(rank, np.int32)),
        narrowed(s, a, b),
    )


def _norm(a: Any) -> Any:
    return abs(a).sum(0).max()


@compiles("scipy.linalg.expm")
def expm(A: Any) -> Any:
    x = as_array(A)
    is_small = x.ndim == 2 and typical(x.shape[0]) <= _LARGEST_EXPONENTIAL
    if x.ndim != 2 or x.dtype.kind not in "fc" or not (is_small or pure_calls.varies(x)):
        raise Declined
    a = matrices(x, is_square=True)
    squarings = np.maximum(np.ceil(np.log2(_norm(a) / _PADE_NORM + 2.0**-40)), 0)
    current().call_plainly_if((~(squarings <= _MOST_SQUARINGS)).value)
    a, identity = a * np.exp2(-squarings), np.eye(a.shape[0], dtype=a.dtype)
    terms = [
        math.comb(_PADE_DEGREE, k) / math.perm(2 * _PADE_DEGREE, k) for k in range(_PADE_DEGREE + 1)
    ]
    square, even, odd = a @ a, terms[-2] * identity, terms[-1] * identity
    if not pure_calls.varies(x):
        # Far from a normal matrix the norm overstates the powers, and SciPy scales by those.
        is_overscaled = (squarings > _MOST_NEEDLESS) & (
            _norm(square @ square) < 16.0**-_MOST_NEEDLESS
        )
        current().call_plainly_if(is_overscaled.value)
    for k in reversed(range(0, _PADE_DEGREE - 1, 2)):
        even, odd = even @ square + terms[k] * identity, odd @ square + terms[k + 1] * identity
    result = np.linalg.solve(even - a @ odd, even + a @ odd)
    for k in range(_MOST_SQUARINGS):
        result = result @ np.where(k < squarings, result, identity)
    return narrowed(result, x)
