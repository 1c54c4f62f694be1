"""Python's integers in 64 bits. A call in which one would not fit runs plainly.

Most need no test, since a counter, a remainder or a masked value lies between known bounds.
"""

import itertools
import operator
from collections.abc import Callable

import numpy as np

from yolk._call.extent import Extent, Size
from yolk._trace.trace import KNOWN, current

Bounds = tuple[int, int]  # Both are included.

_LEAST, _MOST = _ANY = (-(2**63), 2**63 - 1)
_EXACT_AS_FLOAT = 2**53
_LONGEST_AXIS = 2**62
# A product or a power whose rounded size is below this fits.
_SURE_TO_FIT = 2.0**63 * (1 - 2.0**-40)
# These are at their extremes where their operands are.
_MONOTONIC: dict[np.ufunc, Callable[..., int]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.invert: operator.invert,
}


def bounds_of(value: int) -> Bounds:
    """Of an i64 scalar."""
    trace = current()
    if trace.graph.level(value) == KNOWN:
        return (known := int(trace.evaluate(value))), known
    return trace.bounds.get(value, _ANY)


def bounds_of_extent(extent: Extent, least: int) -> Bounds:
    """Of a count from `least` up to the extent of an array."""
    return least, _LONGEST_AXIS if type(extent) is Size else extent


def note_bounds(value: int, low: int, high: int) -> None:
    """They must hold wherever the value is used."""
    current().bounds[value] = low, high


def check(ufunc: np.ufunc, operands: list[int], result: int) -> None:
    """Requires that the ufunc has made `result` of these values, as NumPy does in i64."""
    if ufunc in (np.left_shift, np.right_shift):
        require_between(operands[1], 0, _MOST)
    low, high = _bounds(ufunc, [bounds_of(x) for x in operands])
    if low >= _LEAST and high <= _MOST:
        note_bounds(result, low, high)
    else:
        current().call_plainly_if(_overflows(ufunc, operands, result))


def require_between(value: int, low: int, high: int) -> None:
    """Have a call run plainly unless the i64 is in that range."""
    least, most = bounds_of(value)
    tests = [_map("less", value, _number(low))] if least < low else []
    tests += [_map("less", _number(high), value)] if most > high else []
    if tests:
        current().call_plainly_if(_map("bitwise_or", *tests) if tests[1:] else tests[0])


def require_exact_as_float(value: int) -> None:
    require_between(value, -_EXACT_AS_FLOAT, _EXACT_AS_FLOAT)


def _bounds(ufunc: np.ufunc, operands: list[Bounds]) -> Bounds:
    """Of Python's result, which may be past 64 bits."""
    if ufunc in _MONOTONIC:
        corners = list(itertools.starmap(_MONOTONIC[ufunc], itertools.product(*operands)))
        return min(corners), max(corners)
    (low, high), (other_low, other_high) = operands[0], operands[-1]
    size = max(-low, high)
    if ufunc is np.absolute:
        return 0, size
    if ufunc is np.remainder:
        return min(other_low + 1, 0), max(other_high - 1, 0)
    if ufunc is np.right_shift or (ufunc is np.floor_divide and other_low >= 0):
        return min(low, 0), max(high, 0)
    if ufunc is np.floor_divide:
        return -size, size
    if ufunc in (np.left_shift, np.power):
        count = min(max(other_high, 0), 64)
        size = size << count if ufunc is np.left_shift else max(size, 1) ** count
        return -size if low < 0 else 0, size
    ends = [most for least, most in operands if least >= 0]
    if ufunc is np.bitwise_and and ends:
        return 0, min(ends)
    return (0, 2 ** max(ends).bit_length() - 1) if len(ends) == len(operands) else _ANY


def _overflows(ufunc: np.ufunc, operands: list[int], result: int) -> int:
    a, b = operands[0], operands[-1]
    if ufunc in (np.add, np.subtract):
        return _sum_overflows(ufunc is np.add, a, b, result)
    if ufunc is np.left_shift:
        return _map("not_equal", _map("right_shift", result, b), a)
    if ufunc in (np.multiply, np.power):
        add = current().add
        wide = [add("cast", x, "f64") for x in operands]
        size = _map("abs", _map("*", *wide) if ufunc is np.multiply else add("power", *wide))
        return _map("less_equal", _number(_SURE_TO_FIT), size)
    return _map("equal", a, _number(_LEAST))  # Of which the negative does not fit.


def _sum_overflows(is_added: bool, a: int, b: int, result: int) -> int:
    if is_added and bounds_of(b) == _ANY:
        a, b = b, a
    low, high = bounds_of(b)
    if low < 0 < high:  # It has wrapped around if it lies on the wrong side of `a`.
        grows = _map("less", *((_number(0), b) if is_added else (b, _number(0))))
        return _map("not_equal", grows, _map("less", a, result))
    # A test of `a` alone is one that LLVM can often drop, as after `a` has been an index.
    grows_always = (low >= 0) == is_added
    limit = _map("-" if is_added else "+", _number(_MOST if grows_always else _LEAST), b)
    return _map("less", *((limit, a) if grows_always else (a, limit)))


def _number(number: float) -> int:
    return current().constant(np.asarray(number))


def _map(name: str, *operands: int) -> int:
    return current().add("map", name, operands)
