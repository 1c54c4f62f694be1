"""Finds the types of a pure function's results, by trying it on made-up operands."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from yolk._call import layout, memory
from yolk._call.extent import Extent, Size, typical
from yolk._call.silence import silence
from yolk._trace.array import Array, Scalar
from yolk._trace.extents import is_late
from yolk._trace.number import Number
from yolk._trace.table import Declined
from yolk._trace.trace import FLOATS, KNOWN, current, suspended
from yolk._trace.traced import Traced, is_real, leaves, map_leaves, read_only

_LONGEST_LATE_AXIS = 16


class Trial(NamedTuple):
    result: Any
    operands: list[Any]
    shapes: list[layout.Dims]  # Those that the leaves of the result have in any call.


def probe(function: Any, arguments: Any) -> Trial:
    """Raises if values decide the shape of its result."""

    def attempt(variant: int, numbers: dict[Size, int]) -> Trial:
        args, kwargs = map_leaves(lambda x: read_only(_sample(x, variant, numbers)), arguments)
        with silence("ignore"), suspended():
            result = function(*args, **kwargs)
            return Trial(result, leaves((args, kwargs)), list(map(np.shape, leaves(result))))

    shapes = [x.shape for x in leaves(arguments) if type(x) is Array]
    numbers = {n: _number_for(n) for shape in shapes for n in shape if type(n) is Size}
    trial = attempt(0, numbers)
    if any(map(_may_count, leaves(arguments))):
        with suppress(IndexError):  # Of an axis with one element.
            if attempt(1, numbers).shapes != trial.shapes:
                raise Declined
    if not numbers:
        return trial
    # Each size grows, and those that were equal still are.
    ranks = sorted(set(numbers.values()))
    others = {n: number + 2 * ranks.index(number) + 3 for n, number in numbers.items()}
    sizes = {(number, others[n]): n for n, number in numbers.items()}
    with suppress(Exception):
        pairs = zip(trial.shapes, attempt(0, others).shapes, strict=True)
        return trial._replace(shapes=[_fitted(a, b, sizes) for a, b in pairs])
    for n in numbers:
        int(n)  # The result is of these sizes alone.
    return trial


def _number_for(size: Size) -> int:
    if is_late(size):
        return min(max(typical(size), 2), _LONGEST_LATE_AXIS)
    return current().given.sample(size)


def _fitted(a: layout.Dims, b: layout.Dims, sizes: dict[tuple[int, int], Size]) -> layout.Dims:
    """The shape that was `a` and then `b`, if each extent is constant or one of the given sizes."""
    shape: list[Extent] = [m if m == n else sizes[m, n] for m, n in zip(a, b, strict=True)]
    if is_late(*shape):
        raise Declined
    return tuple(shape)


def _may_count(operand: Any) -> bool:
    """Whether its values could well decide a shape."""
    if not is_real(operand, Traced) or operand.level == KNOWN:
        return False
    if operand.level == FLOATS:  # Such as the step of `np.arange`.
        return True
    return bool(
        np.dtype(operand.kind if type(operand) is Number else operand.dtype).kind not in "fc"
    )


def _sample(operand: Any, variant: int, numbers: dict[Size, int]) -> Any:
    """An operand that few functions refuse: a vector ascends, and a square is positive definite."""
    if not is_real(operand, Traced):
        return operand
    if operand.level == KNOWN:
        return operand.real_value()
    if type(operand) is Number:
        return operand.kind(
            0.75 / (1 + 2 * variant) if operand.kind in (float, complex) else variant
        )
    array = _made_up(tuple([numbers.get(n, n) for n in operand.shape]), operand.dtype, variant)
    return array[()] if type(operand) is Scalar else array


def _made_up(shape: layout.Dims, dtype: np.dtype[Any], variant: int) -> memory.Array:
    if dtype.kind not in "fc":
        return np.full(shape, variant, dtype)
    if not shape:
        return np.asarray(0.75 / (1 + 2 * variant), dtype)
    if len(shape) == 1:
        return np.linspace(0.5, 0.9, shape[0], dtype=dtype)
    array = np.random.default_rng(0).uniform(0.5, 0.9, shape).astype(dtype)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        array = (array + array.swapaxes(-1, -2)) / 2 + shape[-1] * np.eye(shape[-1], dtype=dtype)
    return array
