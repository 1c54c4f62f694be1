"""Complex arithmetic in terms of the parts, with NumPy's infinities, NaNs and signs of zero."""

import math
import string
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call.extent import typical
from yolk._trace.array import Array, as_array, fresh
from yolk._trace.graph import parts_of
from yolk._trace.table import Declined
from yolk._trace.trace import KNOWN, current

# Part r of a product is the sum of PRODUCT[p, q, r] times part p of one factor and q of the other.
PRODUCT = np.array([[[1, 0], [0, 1]], [[0, 1], [-1, 0]]])
# NumPy multiplies out a whole exponent below this.
_LARGE_EXPONENT = 100


def split(z: Any) -> tuple[Any, Any]:
    """Copies of its real and imaginary parts."""
    real, imaginary = map(fresh, parts_of(z.value))
    return real, imaginary


def joined(real: Any, imaginary: Any) -> Array:
    return fresh(current().graph.complex(as_array(real).value, as_array(imaginary).value))


def factor_of(z: Any) -> Any:
    """With a last axis for its parts, in the form that a product should take."""
    return fresh(current().graph.factor(z.value))


def real_source(z: Any) -> Any:
    """The real array that it was converted from, or None."""
    value = current().graph.reals.get(z.value)
    return None if value is None else fresh(value)


def _noting_factor(z: Array, factor: Any) -> Array:
    current().graph.factors.setdefault(z.value, factor.value)
    return z


def einsum(subscripts: str, operands: list[Any], dtype: np.dtype[Any]) -> Array:
    """As one product of real arrays, whose order the optimizer chooses like any other's.

    Two matrices come to one real product with twice the terms and twice the columns.
    """
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        once = sorted([x for x in given if x.isalpha() and given.count(x) == 1])
        wanted = "..." * ("..." in given) + "".join(once)
    spare = [x for x in string.ascii_letters if x not in subscripts]
    if len(spare) < 2 * len(operands):
        raise Declined
    trace, part, terms, total = current(), np.finfo(dtype).dtype, [], ""
    for labels, x in zip(given.split(","), operands, strict=True):
        if (real := real_source(x := as_array(x, dtype))) is not None:
            terms.append((labels, real))
            continue
        terms.append((labels + (own := spare.pop()), factor_of(x)))
        if total:
            terms.append((total + own + (own := spare.pop()), as_array(PRODUCT, part)))
        total = own
    spelled = f"{','.join([labels for labels, _ in terms])}->{wanted}{total}"
    value = trace.add("einsum", spelled, [x.value for _, x in terms])
    return fresh(trace.graph.parted(value, -1)) if total else as_array(fresh(value), dtype)


def _multiply(z: Any, w: Any) -> Array:
    (a, b), (c, d) = split(z), split(w)
    product = joined(a * c - b * d, a * d + b * c)
    for scale, other in (real_source(z), w), (real_source(w), z):
        if scale is not None and product.ndim:
            return _noting_factor(product, scale[..., None] * factor_of(other))
    is_outer = max(typical(z.size), typical(w.size)) < typical(product.size)
    is_scaling = any(
        not x.ndim and current().graph.has_factor(y.value) for x, y in ((z, w), (w, z))
    )
    if is_outer or is_scaling:
        return _noting_factor(product, factor_of(einsum("...,...", [z, w], z.dtype)))
    return product


def _linear(ufunc: np.ufunc) -> Callable[..., Array]:
    def apply(*operands: Any) -> Array:
        result = joined(*map(ufunc, *map(split, operands)))
        if result.ndim and any(current().graph.has_factor(x.value) for x in operands):
            return _noting_factor(result, ufunc(*map(factor_of, operands)))
        return result

    return apply


def _conjugate(z: Any) -> Array:
    real, imaginary = split(z)
    result = joined(real, -imaginary)
    return (
        _noting_factor(result, factor_of(z) * as_array([1, -1], real.dtype)) if z.ndim else result
    )


def _divide(z: Any, w: Any) -> Array:
    """By Smith's method, in which no square overflows."""
    (a, b), (c, d) = split(z), split(w)
    is_wide, is_zero = abs(c) >= abs(d), w == 0
    larger, smaller = np.where(is_wide, c, d), np.where(is_wide, d, c)
    ratio = smaller / larger
    scale = 1 / (larger + smaller * ratio)
    real = np.where(is_wide, a + b * ratio, a * ratio + b) * scale
    imaginary = np.where(is_wide, b - a * ratio, b * ratio - a) * scale
    quotient = joined(
        np.where(is_zero, a * math.inf, real), np.where(is_zero, b * math.inf, imaginary)
    )
    if (divisor := real_source(w)) is not None and quotient.ndim:
        return _noting_factor(quotient, factor_of(z) / divisor[..., None])
    return quotient


def _absolute(z: Any) -> Any:
    size = np.hypot(*split(z))
    current().graph.moduli[size.value] = z.value
    return size


def squared_size(z: Any) -> Any:
    """`abs(z) ** 2`, with no root."""
    a, b = split(z)
    return np.where((abs(a) == math.inf) | (abs(b) == math.inf), math.inf, a * a + b * b)


def _exp(z: Any) -> Array:
    x, y = split(z)
    # Just past the range of the real exponential, its product with a cosine may still be finite.
    most = float(int(math.log(np.finfo(x.dtype).max)) - 1)
    is_large = x > most
    size = np.exp(np.where(is_large, x - most, x))
    rest = np.where(is_large, x.dtype.type(math.exp(most)), 1)
    # An infinite real part decides the size, whatever the angle.
    is_moot = (abs(x) == math.inf) & ~(abs(y) < math.inf)
    real = size * np.where(is_moot, 1, np.cos(y)) * rest
    imaginary = size * np.where(is_moot, 0, np.sin(y)) * rest
    # A real operand has a real result, even if that is infinite or NaN.
    return joined(real, np.where((y == 0) & (imaginary != imaginary), y, imaginary))


def _sqrt(z: Any) -> Array:
    x, y = split(z)
    info, largest = np.finfo(x.dtype), np.maximum(abs(x), abs(y))
    # An even power of two keeps the sum in range, and out of the subnormals.
    lift = x.dtype.type(2.0**info.nmant)
    scale = np.where(
        largest > float(info.max) / 4, 0.5, np.where(largest < float(info.tiny), lift, 1)
    )
    a, b = x * (scale * scale), y * (scale * scale)
    # Unlike `abs`, these have a slope on the axes.
    a, height = np.where(x < 0, -a, a), np.where(np.signbit(y), -y, y)
    root = np.where(abs(y) == math.inf, math.inf, np.sqrt((a + np.hypot(a, b)) / 2) / scale)
    other = np.where(abs(y) == math.inf, math.inf, np.where(root == 0, 0, height / (2 * root)))
    upper = np.where(x < 0, root, other)
    return joined(np.where(x < 0, other, root), np.where(np.signbit(y), -upper, upper))


def _power(z: Any, exponent: Any) -> Any:
    n = complex(exponent.real_value()) if not exponent.ndim and exponent.level == KNOWN else 0j
    if n.imag or not (n.real.is_integer() and 0 < n.real < _LARGE_EXPONENT):
        raise Declined
    result, left = None, int(n.real)
    while left:
        if left % 2:
            result = z if result is None else result * z
        z, left = z * z, left // 2
    return result


def _either_part(test: np.ufunc, combine: np.ufunc = np.logical_or) -> Callable[[Any], Any]:
    return lambda z: combine(*map(test, split(z)))


# By the ufunc's name, as in scalar_functions.py. NumPy's own loops compute the others.
MEANINGS: dict[str, str | Callable[..., Any]] = {
    **{name: _linear(getattr(np, name)) for name in ("add", "subtract", "negative")},
    "positive": lambda z: z,
    "multiply": _multiply,
    "square": lambda z: _multiply(z, z),
    "divide": _divide,
    "reciprocal": lambda z: np.where(z == 0, complex(math.nan, math.nan), 1 / z),
    "power": _power,
    "conjugate": _conjugate,
    "absolute": _absolute,
    "exp": _exp,
    "sqrt": _sqrt,
    "rint": lambda z: joined(*map(np.rint, split(z))),
    "equal": "equal",
    "not_equal": "not_equal",
    "isnan": _either_part(np.isnan),
    "isinf": _either_part(np.isinf),
    "isfinite": _either_part(np.isfinite, np.logical_and),
}

# For a derivative, where the operands are finite.
FORMULAS: dict[str, Callable[..., Any]] = {
    "log": lambda z: joined(np.log(abs(z)), np.angle(z)),
    "power": lambda z, w: np.exp(w * np.log(z)),
    "sinh": lambda z: joined(np.sinh(z.real) * np.cos(z.imag), np.cosh(z.real) * np.sin(z.imag)),
    "cosh": lambda z: joined(np.cosh(z.real) * np.cos(z.imag), np.sinh(z.real) * np.sin(z.imag)),
    "tanh": lambda z: np.sinh(z) / np.cosh(z),
    "sin": lambda z: np.sinh(z * 1j) * -1j,
    "cos": lambda z: np.cosh(z * 1j),
    "tan": lambda z: np.sin(z) / np.cos(z),
}
