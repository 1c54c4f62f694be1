"""Arithmetic on a number whose class only the call knows.

`min(dt, x.max())` is a `float` or an `np.float64`, whichever wins, and so is `total` in a loop that
adds elements to `0.0`. Where the class cannot change what comes of it, the number is simply used.
Otherwise the result is computed for each class, and the call picks one.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from yolk._numpy import promotion
from yolk._trace import mixes
from yolk._trace.array import as_strong, certain, doubt_of, fresh, unwrapped
from yolk._trace.number import Number
from yolk._trace.trace import current
from yolk._trace.traced import Traced, is_real, leaves


def _samples(operands: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """The operands, with each doubtful one as it is held and as every class that it may have."""
    choices = [
        (doubt.sure, *[promotion.operand(kind()) for kind in doubt.classes])
        if (doubt := doubt_of(x))
        else (x,)
        for x in map(promotion.operand, operands)
    ]
    return itertools.product(*choices)


def committer(operands: Any) -> Callable[[Any], Any]:
    """What settles the class of each of these. A call in which it has another runs plainly."""
    dtypes = [
        x.dtype
        for x in leaves(operands)
        if is_real(x, Traced | np.generic) and type(x) is not Number
    ]
    # No weak number takes the type of one of these.
    if all(x.itemsize == (16 if x.kind == "c" else 8) or x.kind == "b" for x in dtypes):
        return as_strong
    return lambda x: unwrapped(fresh(x.value)) if doubt_of(x) else x


def for_promotion(operands: Sequence[Any]) -> list[Any]:
    """For a function that converts all these to their common type."""
    given = [x for x in operands if x is not None]
    is_settled = len({promotion.common_type(*sample) for sample in _samples(given)}) == 1
    return list(map(certain if is_settled else committer(operands), operands))


def apply(
    ufunc: np.ufunc, is_operator: bool, operands: Sequence[Any], call: Callable[..., Any], out: Any
) -> Any:
    """`call` applies `ufunc` to operands that are not in doubt."""
    are_numbers = all(map(mixes.is_number, operands))
    may_be_pythons = are_numbers and all(mixes.classes_of(x) & {*mixes.PYTHONS} for x in operands)
    if not (is_operator and may_be_pythons) and _has_one_loop(ufunc, operands):
        return call(*map(certain, operands))
    if are_numbers and ufunc.nout == 1 and out is None:
        found = _by_cases(ufunc, is_operator, operands, call)
        if found is not None:
            return found
    if is_operator and may_be_pythons:
        return call(*[unwrapped(fresh(x.value)) if doubt_of(x) else x for x in operands])
    return call(*map(committer(operands), operands))


def _has_one_loop(ufunc: np.ufunc, operands: Sequence[Any]) -> bool:
    kinds = [(*map(promotion.kind_of, x), *[None] * ufunc.nout) for x in _samples(operands)]
    try:
        return len({promotion.loop_types(ufunc, x, None, "same_kind") for x in kinds}) == 1
    except TypeError:
        return False


def _by_cases(
    ufunc: np.ufunc, is_operator: bool, operands: Sequence[Any], call: Callable[..., Any]
) -> Any:
    """None if the results have no type in common."""
    trace, cases = current(), []
    for reading in itertools.product(*map(mixes.readings, operands)):
        given, conditions = zip(*reading, strict=True)
        holds = functools.reduce(
            lambda a, b: trace.add("map", "bitwise_and", (a, b)),
            [x for x in conditions if x is not None],
        )
        try:
            with trace.assuming(holds):
                if is_operator and all(x.__class__ in mixes.PYTHONS for x in given):
                    number = next(x for x in given if type(x) is Number)
                    cases.append((holds, number.operate(ufunc, *given)))
                else:
                    cases.append((holds, call(*given)))
        except (TypeError, OverflowError):
            trace.call_plainly_if(holds)
    if not cases or (mix := mixes.mix_of([result for _, result in cases])) is None:
        return None
    (_, result), *others = cases
    for holds, other in others:
        result = mixes.select(mix, holds, other, result)
    return result
