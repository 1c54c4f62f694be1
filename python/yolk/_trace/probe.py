"""Finds the types of a library function's results, by trying it on made-up operands."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from yolk._call import memory
from yolk._trace import layout
from yolk._trace.array import Scalar
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.trace import ARRAYS, FLOATS, current, give_up, refuse, suspended
from yolk._trace.traced import Foreign, Traced, is_real, leaves, map_leaves, read_only

# Made-up floats would not show that these give results of varying size.
_VARYING_SIZE = ("unique", "trim_zeros", "setdiff1d", "intersect1d", "union1d", "setxor1d", "roots")


class _ThisThread:
    """As the pattern of a warnings filter, it matches all that this thread raises."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def match(self, _: str) -> bool:
        return threading.get_ident() == self._thread


@contextmanager
def warnings_as(action: str) -> Iterator[None]:
    """Made-up operands must not warn. `warnings.catch_warnings` would affect every thread."""
    filters: Any = warnings.filters
    filters.insert(0, entry := (action, _ThisThread(), Warning, None, 0))
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(entry)


def probe(function: Any, name: str, arguments: Any) -> tuple[Any, list[Any]]:
    """What `function` gives for made-up operands, and those operands."""

    def attempt(variant: int) -> tuple[Any, list[Any]]:
        args, kwargs = map_leaves(lambda x: read_only(_sample(x, variant)), arguments)
        with np.errstate(all="ignore"), warnings_as("ignore"), suspended():
            return function(*args, **kwargs), leaves((args, kwargs))

    is_varying = name.rpartition(".")[2].startswith(_VARYING_SIZE)
    result, arrays = (None, []) if is_varying else attempt(0)
    if not is_varying and any(map(_may_count, leaves(arguments))):
        with suppress(IndexError):  # Of an axis with one element.
            shapes = [[np.shape(x) for x in leaves(tried)] for tried in (result, attempt(1)[0])]
            is_varying = shapes[0] != shapes[1]
    if is_varying and current().reader.made(result) is not None:
        give_up(f"calls {name} with no shape, which then depends on an array's values")
    if is_varying:
        refuse(
            f"the shape of what {name} gives depends on an array's values",
            "call it outside the function and pass in the result, or use np.where",
        )
    return result, arrays


def _may_count(operand: Any) -> bool:
    """Whether its values could well decide a shape."""
    if type(operand) is Selection:
        return True
    if not is_real(operand, Traced) or operand.level < ARRAYS:
        return False
    return bool(np.dtype(operand.kind if type(operand) is Number else operand.dtype).kind != "f")


def _sample(operand: Any, variant: int) -> Any:
    """An operand that few functions refuse: a vector ascends, and a square is positive definite."""
    if not is_real(operand, Traced):
        return operand._real if is_real(operand, Foreign) else operand
    if type(operand) is Selection:
        kept = np.arange(max(operand.mask.size >> variant, 1))
        return _made_up(operand.full.shape, operand.dtype, variant).take(kept, operand.axis)
    if operand.level < FLOATS:
        return operand.real_value()
    if type(operand) is Number:
        return current().floats.get(operand.value, 0.75 if operand.kind is float else variant)
    array = _made_up(operand.shape, operand.dtype, variant)
    return array[()] if type(operand) is Scalar else array


def _made_up(shape: layout.Dims, dtype: np.dtype[Any], variant: int) -> memory.Array:
    if dtype.kind != "f":
        return np.full(shape, variant, dtype)
    if len(shape) == 1:
        return np.linspace(0.5, 0.9, shape[0], dtype=dtype)
    array = np.random.default_rng(0).uniform(0.5, 0.9, shape).astype(dtype)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        array = (array + array.swapaxes(-1, -2)) / 2 + shape[-1] * np.eye(shape[-1], dtype=dtype)
    return array
