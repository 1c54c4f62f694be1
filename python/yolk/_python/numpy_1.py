"""NumPy 1's rules for scalars in arithmetic, where the rest of yolk has NumPy 2's.

There a scalar beside an array counts by its value and not by its type, and Python's numbers beside
other scalars have 64 bits. So `np.ones(3, "f4") * np.float64(2)` is f32, and `np.float32(3) * 2.0`
is f64. The scalars are converted here, so that NumPy 2's rules then give the same types.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from yolk._numpy import promotion
from yolk._python.models import Args
from yolk._trace.array import Array, DType, Scalar, as_array, certain, doubt_of, unwrapped
from yolk._trace.mixes import classes_of
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.trace import KNOWN, current, refuse
from yolk._trace.traced import ARITHMETIC, COMPARISONS, Traced, is_real

_TESTS = [getattr(operator, name) for name in COMPARISONS]
_OPERATORS = [
    vars(operator).get(f"__{prefix}{name}__", divmod) for name in ARITHMETIC for prefix in ("", "i")
]
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 2}
# The integers and the floats that NumPy 1 lets a float of so many bits take.
_INTEGERS = {16: (-128, 255), 32: (-32768, 65535)}
_LARGEST = {16: 65000.0, 32: 3.4e38}


def is_in_force() -> bool:
    return not promotion.IS_NUMPY_2 and vars(np)["_get_promotion_state"]() == "legacy"


def converted(function: Any, args: Args) -> Args:
    """The arguments of a call that the user's code makes."""
    is_test = any(function is x for x in _TESTS)
    if is_test or any(function is x for x in (*_OPERATORS, np.clip, np.ndarray.clip)):
        start, end = 0, 3
    elif is_real(function, np.ufunc) and function is not np.ldexp:
        start, end = 0, function.nin
    elif function is np.where:
        start, end = 1, 3
    else:
        return args
    given = [x for x in args[start:end] if x is not None]
    if len(given) < 2 or not all(map(_is_numeric, given)):
        return args
    dtypes, scalars = [x.dtype for x in given if not _is_scalar(x)], list(filter(_is_scalar, given))
    if not scalars or (dtypes and _rank(map(_dtype_of, scalars)) > _rank(dtypes)):
        return args
    if dtypes:
        dtype = _type_by_values(dtypes, scalars)
        new = [_beside_arrays(x, dtype, dtypes) for x in args[start:end]]
    elif any(classes_of(x) & {int, float, complex} for x in given):
        new = [_widened(x, is_test) for x in args[start:end]]
    else:
        return args
    return (*args[:start], *new, *args[end:])


def _is_numeric(x: Any) -> bool:
    is_number = is_real(x, (Traced, np.generic, int, float, complex))
    return is_number and np.dtype(promotion.kind_of(x)).kind in _RANKS


def _is_scalar(x: Any) -> bool:
    return type(x) not in (Array, Selection) or x.ndim == 0


def _dtype_of(x: Any) -> DType:
    dtype: DType = np.dtype(promotion.kind_of(certain(x)))
    return dtype


def _rank(dtypes: Iterable[DType]) -> int:
    return max(_RANKS[x.kind] for x in dtypes)


def _widened(x: Any, is_test: bool) -> Any:
    """For an operation on scalars, of which one is Python's."""
    if type(x) is Number or not is_real(x, (Traced, np.generic)):
        return x
    if (wide := np.result_type(x.dtype, int)) == x.dtype:
        return x
    if doubt_of(x) and not is_test:
        refuse("NumPy 1 gives this number a type that depends on the path", "use NumPy 2")
    return x if doubt_of(x) else _converted(x, wide)


def _converted(x: Any, dtype: DType) -> Any:
    """An array with no axes stays one. It may be the target of `+=`."""
    return x if type(x) is Array and x.dtype == dtype else unwrapped(as_array(certain(x), dtype))


def _type_by_values(dtypes: list[DType], scalars: list[Any]) -> DType:
    """A scalar that only compiled code knows is taken to fit, or else the call runs plainly."""
    values = [_dtype_of(x).type() if is_real(x, Traced) else x for x in scalars]
    dtype = np.result_type(*dtypes, *values)
    for i, x in enumerate(scalars):
        if not is_real(x, Traced) or np.can_cast(_dtype_of(x), dtype):
            continue
        if type(x) is Number and x.step is not None:
            values[i] = values[i] if _fits(x, dtype) else x.real_value()
        elif x.level == KNOWN:
            values[i] = x.real_value()
        else:
            current().call_plainly_if((~as_array(_fits(as_array(certain(x)), dtype))).value)
    return np.result_type(*dtypes, *values)


def _fits(x: Any, dtype: DType) -> Any:
    if dtype.kind in "iu":
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    elif _dtype_of(x).kind in "iu":
        low, high = _INTEGERS[np.finfo(dtype).bits]
    else:
        return (abs(x) < _LARGEST[np.finfo(dtype).bits]) | (abs(x) == np.inf) | (x != x)
    return (low <= x) & (x <= high)


def _beside_arrays(x: Any, dtype: DType, dtypes: list[DType]) -> Any:
    if x is None or not _is_scalar(x):
        return x
    is_weak = type(x) not in (Array, Scalar) and not is_real(x, np.generic)
    is_right = is_weak and promotion.common_type(np.zeros(0, np.result_type(*dtypes)), x) == dtype
    return x if is_right else _converted(x, dtype)
