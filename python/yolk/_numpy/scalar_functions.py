"""What each ufunc computes, once its operands have one element type."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._numpy import complexes
from yolk._trace.array import built
from yolk._trace.table import is_in
from yolk._trace.trace import KNOWN

# The name of a row of ir/function.cc, or a formula on traced arrays.
Meaning = str | Callable[..., Any]


def _same(x: Any) -> Any:
    return x


def _nonzero(x: Any) -> Any:
    return x.astype(bool)


def _always(truth: bool) -> Meaning:
    return lambda x: np.full_like(x, truth, bool)


def _integer_fmod(x: Any, y: Any) -> Any:
    rest = x % y
    return np.where((rest != 0) & ((x < 0) != (y < 0)), rest - y, rest)


def _sign(x: Any) -> Any:
    return np.where(x == x, (x > 0).astype(x.dtype) - (x < 0), x)


def _modf(x: Any) -> tuple[Any, Any]:
    whole = np.trunc(x)
    return np.copysign(np.where(abs(x) == math.inf, 0, x - whole), x), whole


def _is_finite_constant(x: Any) -> bool:
    return x.ndim == 0 and x.level == KNOWN and bool(np.isfinite(x.real_value()))


def _ordered(x: Any, y: Any) -> tuple[Any, Any]:
    """The larger, and how far the other lies below it. Infinities are not subtracted."""
    high, low = np.where(x < y, y, x), np.where(x < y, x, y)
    if _is_finite_constant(x) or _is_finite_constant(y):
        return high, low - high
    # With np.where in the place of the clamp, every derivative would carry its mask.
    largest = np.finfo(high.dtype).max
    return high, low - np.maximum(np.minimum(high, largest), -largest)


def _logaddexp(x: Any, y: Any) -> Any:
    high, gap = _ordered(x, y)
    return high + np.log1p(np.exp(gap))


def _logaddexp2(x: Any, y: Any) -> Any:
    high, gap = _ordered(x, y)
    return high + np.log1p(np.exp2(gap)) * math.log2(math.e)


_LIBM = (
    *("sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "rint"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "copysign"),
)
_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")

# By the ufunc's name, then by the letters of the dtype kinds that each meaning is for.
MEANINGS: dict[str, dict[str, Meaning]] = {
    "add": {"fiu": "+", "b": "bitwise_or"},
    "subtract": {"fiu": "-"},
    "multiply": {"fiu": "*", "b": "bitwise_and"},
    "divide": {"f": "/"},
    "floor_divide": {"fiu": "floor_divide"},
    "remainder": {"fiu": "mod"},
    "fmod": {"f": "fmod", "iu": _integer_fmod},
    "divmod": {"fiu": lambda x, y: (x // y, x % y)},
    "modf": {"f": _modf},
    "power": {"fiu": "power"},
    "float_power": {"f": "pow"},
    "square": {"fiu": lambda x: x * x},
    "reciprocal": {"f": lambda x: 1 / x},
    "negative": {"fiu": "neg"},
    "positive": {"fiu": _same},
    "conjugate": {"fiu": _same},
    "absolute": {"fi": "abs", "ub": _same},
    "fabs": {"f": "abs"},
    "sign": {"fiu": _sign},
    "heaviside": {"f": lambda x, at_zero: np.where(x == 0, at_zero, np.maximum(_sign(x), 0))},
    "maximum": {"fiu": "maximum", "b": "bitwise_or"},
    "minimum": {"fiu": "minimum", "b": "bitwise_and"},
    "fmax": {"fiub": lambda x, y: np.where((x >= y) | (y != y), x, y)},
    "fmin": {"fiub": lambda x, y: np.where((x <= y) | (y != y), x, y)},
    "logaddexp": {"f": _logaddexp},
    "logaddexp2": {"f": _logaddexp2},
    **{name: {"f": name} for name in _LIBM},
    **{f"arc{name}": {"f": f"a{name}"} for name in _INVERSES},
    **{name: {"f": name, "iub": _same} for name in ("floor", "ceil", "trunc")},
    **{name: {"f": lambda x: x * (math.pi / 180)} for name in ("deg2rad", "radians")},
    **{name: {"f": lambda x: x * (180 / math.pi)} for name in ("rad2deg", "degrees")},
    **{name: {"fiub": name} for name in ("less", "less_equal", "equal", "not_equal")},
    "greater": {"fiub": lambda x, y: np.less(y, x)},
    "greater_equal": {"fiub": lambda x, y: np.less_equal(y, x)},
    "isnan": {"f": lambda x: x != x, "iub": _always(False)},
    "isinf": {"f": lambda x: abs(x) == math.inf, "iub": _always(False)},
    "isfinite": {"f": lambda x: abs(x) < math.inf, "iub": _always(True)},
    "signbit": {"f": lambda x: np.copysign(1, x) < 0},
    **{name: {"iub": name} for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "invert")},
    **{name: {"iu": name} for name in ("left_shift", "right_shift")},
    "logical_and": {"b": "bitwise_and", "fiu": lambda x, y: _nonzero(x) & _nonzero(y)},
    "logical_or": {"b": "bitwise_or", "fiu": lambda x, y: _nonzero(x) | _nonzero(y)},
    "logical_xor": {"b": "bitwise_xor", "fiu": lambda x, y: _nonzero(x) ^ _nonzero(y)},
    "logical_not": {"b": "invert", "fiu": lambda x: x == 0},
}
_BY_UFUNC = {
    (getattr(np, name), kind): meaning
    for name, meanings in MEANINGS.items()
    for kinds, meaning in meanings.items()
    for kind in kinds
} | {(getattr(np, name), "c"): meaning for name, meaning in complexes.MEANINGS.items()}


def _decay(x: Any) -> Any:
    """`exp(-abs(x))`, but with the slope of one side at zero, where `abs` has none."""
    return np.exp(np.where(x < 0, x, -x))


def _logit(p: Any) -> Any:
    # Around one half, the odds are near one, and their logarithm would lose its digits.
    return np.where(p < 0.3, np.log(p / (1 - p)), np.log1p((2 * p - 1) / (1 - p)))


def ndtr(x: Any) -> Any:
    # In the lower tail, erfc magnifies the rounding of its operand, so that is done in f64.
    tails: Any = built("map", "erfc", [(x.astype(float) * -math.sqrt(0.5)).value])
    return (0.5 * tails).astype(x.dtype)


def _times_logarithm(log: np.ufunc, lowest: float) -> Meaning:
    """`x * log(y)`, which is 0 where `x` is, unless `y` is NaN. `log(lowest)` is infinite."""

    def product(x: Any, y: Any) -> Any:
        is_waived = (x == 0) & ((y <= lowest) | (y == math.inf))
        return x * log(np.where(is_waived, 1, y)) + 0.0

    return product


# The ufuncs of `scipy.special`, by name, on floats.
SCIPY_MEANINGS: dict[str, Meaning] = {
    "erf": "erf",
    "erfc": "erfc",
    "ndtr": ndtr,
    "expit": lambda x: np.where(x < 0, _decay(x), 1) / (1 + _decay(x)),
    "log_expit": lambda x: np.where(x < 0, x, 0) - np.log1p(_decay(x)),
    "logit": _logit,
    "xlogy": _times_logarithm(np.log, 0),
    "xlog1py": _times_logarithm(np.log1p, -1),
}


def meaning_of(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Meaning | None:
    if (meaning := _BY_UFUNC.get((ufunc, dtype.kind))) is not None:
        return meaning
    is_scipys = dtype.kind == "f" and is_in("scipy.special", ufunc)
    return SCIPY_MEANINGS.get(ufunc.__name__) if is_scipys else None


def function_of(ufunc: np.ufunc, dtype: np.dtype[Any]) -> str:
    """The IR's function for a ufunc that folds or scatters. The graph may decline it."""
    return str(meaning_of(ufunc, np.dtype(float) if dtype.kind == "c" else dtype))
