"""Finds the types of a pure function's results, by trying it on made-up operands."""

from contextlib import suppress
from typing import Any

import numpy as np

from yolk._call import layout, memory
from yolk._call.silence import silence
from yolk._trace.array import Scalar
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import FLOATS, KNOWN, suspended
from yolk._trace.traced import Traced, is_real, leaves, map_leaves, read_only


def probe(function: Any, arguments: Any) -> tuple[Any, list[Any]]:
    """What `function` gives for made-up operands, and those. Raises if values decide its shape."""

    def attempt(variant: int) -> tuple[Any, list[Any]]:
        args, kwargs = map_leaves(lambda x: read_only(_sample(x, variant)), arguments)
        with silence("ignore"), suspended():
            return function(*args, **kwargs), leaves((args, kwargs))

    result, arrays = attempt(0)
    if any(map(_may_count, leaves(arguments))):
        with suppress(IndexError):  # Of an axis with one element.
            shapes = [[np.shape(x) for x in leaves(tried)] for tried in (result, attempt(1)[0])]
            if shapes[0] != shapes[1]:
                raise Declined
    return result, arrays


def _may_count(operand: Any) -> bool:
    """Whether its values could well decide a shape."""
    if type(operand) is Selection:
        return True
    if not is_real(operand, Traced) or operand.level == KNOWN:
        return False
    if operand.level == FLOATS:  # Such as the step of `np.arange`.
        return True
    return bool(np.dtype(operand.kind if type(operand) is Number else operand.dtype).kind != "f")


def _sample(operand: Any, variant: int) -> Any:
    """An operand that few functions refuse: a vector ascends, and a square is positive definite."""
    if not is_real(operand, Traced):
        return operand
    if type(operand) is Selection:
        kept = np.arange(max(operand.mask.size >> variant, 1))
        return _made_up(operand.full.shape, operand.dtype, variant).take(kept, operand.axis)
    if operand.level == KNOWN:
        return operand.real_value()
    if type(operand) is Number:
        return 0.75 / (1 + 2 * variant) if operand.kind is float else operand.kind(variant)
    array = _made_up(operand.shape, operand.dtype, variant)
    return array[()] if type(operand) is Scalar else array


def _made_up(shape: layout.Dims, dtype: np.dtype[Any], variant: int) -> memory.Array:
    if dtype.kind != "f":
        return np.full(shape, variant, dtype)
    if not shape:
        return np.asarray(0.75 / (1 + 2 * variant), dtype)
    if len(shape) == 1:
        return np.linspace(0.5, 0.9, shape[0], dtype=dtype)
    array = np.random.default_rng(0).uniform(0.5, 0.9, shape).astype(dtype)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        array = (array + array.swapaxes(-1, -2)) / 2 + shape[-1] * np.eye(shape[-1], dtype=dtype)
    return array
