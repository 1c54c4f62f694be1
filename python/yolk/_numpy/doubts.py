"""Arithmetic on a scalar whose class only the call knows.

`min(dt, x.max())` is a `float` or an `np.float64`, whichever wins. Where that cannot change what
comes of it, the scalar is simply used. Anywhere else, a call in which Python's number wins runs
plainly.
"""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from yolk._numpy import promotion
from yolk._trace.array import as_array, certain, doubt_of, fresh, unwrapped
from yolk._trace.trace import current

# On integers, Python's operators for these give an integer.
_CLOSED = (np.add, np.subtract, np.multiply, np.negative, np.positive, np.absolute)
_LARGEST_EXACT_INTEGER = 2.0**53


def _readings(operands: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """The operands, with each doubtful one as every class that it may have."""
    choices = [
        (doubt.sure, *[kind() for kind in doubt.classes]) if (doubt := doubt_of(x)) else (x,)
        for x in map(promotion.operand, operands)
    ]
    return itertools.product(*choices)


def committed(x: Any) -> Any:
    """`x` with NumPy's class. A call in which it has another runs plainly."""
    return unwrapped(fresh(x.value)) if doubt_of(x) else x


def for_promotion(operands: Sequence[Any]) -> list[Any]:
    """For a function that converts all these to their common type."""
    given = [x for x in operands if x is not None]
    is_settled = len({promotion.common_type(*reading) for reading in _readings(given)}) == 1
    return list(map(certain if is_settled else committed, operands))


def apply(
    ufunc: np.ufunc, is_operator: bool, operands: Sequence[Any], call: Callable[..., Any]
) -> Any:
    """`call` applies `ufunc` to operands that are not in doubt."""
    if is_operator and all(doubt_of(x) or x.__class__ in (bool, int, float) for x in operands):
        return _apply_to_numbers(ufunc, operands, call)
    loops = {
        promotion.loop_types(
            ufunc, (*map(promotion.kind_of, reading), *[None] * ufunc.nout), None, "same_kind"
        )
        for reading in _readings(operands)
    }
    return call(*map(certain if len(loops) == 1 else committed, operands))


def _apply_to_numbers(ufunc: np.ufunc, operands: Sequence[Any], call: Callable[..., Any]) -> Any:
    """The result is in doubt too: it is Python's if all the operands are."""
    doubts = [doubt for x in operands if (doubt := doubt_of(x))]
    kind = _python_class(ufunc, operands)
    if kind is None or any(doubt.sure.dtype != np.float64 for doubt in doubts):
        return call(*map(committed, operands))
    result = call(*map(certain, operands))
    is_pythons = functools.reduce(operator.and_, [doubt.condition for doubt in doubts])
    # Python raises where NumPy gives an infinity or a NaN, and its integers never round.
    limit = math.inf if kind is float else _LARGEST_EXACT_INTEGER
    current().call_plainly_if((is_pythons & ~(abs(result) < limit)).value)
    if kind is int:  # Its zero has no sign.
        result = np.where(is_pythons, result + 0.0, result)[()]
    return result.doubted(as_array(is_pythons), frozenset([kind]))


def _python_class(ufunc: np.ufunc, operands: Sequence[Any]) -> type | None:
    """Of what Python's operator gives, if that is sure."""
    classes = [doubt.classes if (doubt := doubt_of(x)) else {x.__class__} for x in operands]
    if ufunc is np.divide or ({float} in classes and ufunc in (*_CLOSED, np.power)):
        return float
    is_whole_power = ufunc is np.power and type(operands[1]) is int and operands[1] >= 0
    return (
        int if all(x == {int} for x in classes) and (ufunc in _CLOSED or is_whole_power) else None
    )
