"""float16 in terms of the IR: each number is held as the f32 of the same value."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_LEAST_EXPONENT, _MOST_EXPONENT, _FRACTION_BITS = -14, 15, 10
_SIGN, _INFINITY, _NAN = 0x8000, 0x7C00, 0x7E00


class _Formula:
    """Writes elementwise functions of values. Python's floats become constants of one type."""

    def __init__(self, graph: Any, dtype: type) -> None:
        self._graph, self._dtype = graph, np.dtype(dtype)

    def __call__(self, name: str, *operands: int | float) -> int:
        values = [self._constant(x) if type(x) is float else x for x in operands]
        return self._graph.add("map", name, values)  # type: ignore[no-any-return]

    def _constant(self, number: float) -> int:
        name = f"f{8 * self._dtype.itemsize}"
        return self._graph.constant(self._dtype.type(number).tobytes(), ((), name))  # type: ignore[no-any-return]


def _exponent(f: Callable[..., int], x: int) -> int:
    return f("minimum", f("maximum", f("logb", x), float(_LEAST_EXPONENT)), float(_MOST_EXPONENT))


def rounded(graph: Any, x: int) -> int:
    """The nearest float16 to an f32 or an f64. Its slope is one."""
    dtype = np.float32 if graph.type(x)[1] == "f32" else np.float64
    f = _Formula(graph, dtype)
    # Beside a number this large, the sum has just the digits that float16 keeps.
    large = f(
        "*", f("exp2", _exponent(f, x)), 1.5 * 2.0 ** (np.finfo(dtype).nmant - _FRACTION_BITS)
    )
    size = f("-", f("+", f("abs", x), large), large)
    size = f("where", f("less", float(np.finfo(np.float16).max), size), math.inf, size)
    return f("f32", f("copysign", size, x))


def encoded(graph: Any, x: int) -> int:
    """The bits, as u16."""
    f = _Formula(graph, np.float32)
    exponent = _exponent(f, x)
    digits = f("*", f("abs", x), f("exp2", f("-", float(_FRACTION_BITS), exponent)))
    first = f("*", f("-", exponent, float(_LEAST_EXPONENT)), 2.0**_FRACTION_BITS)
    size = f("minimum", f("+", first, digits), float(_INFINITY))
    size = f("where", f("equal", x, x), size, float(_NAN))
    sign = f("*", f("-", 1.0, f("copysign", 1.0, x)), _SIGN / 2)
    return f("u16", f("i32", f("+", size, sign)))


def decoded(graph: Any, bits: int) -> int:
    f, unit = _Formula(graph, np.float32), 2.0**_FRACTION_BITS
    number = f("f32", bits)
    is_negative = f("less_equal", float(_SIGN), number)
    number = f("where", is_negative, f("-", number, float(_SIGN)), number)
    steps = f("maximum", f("-", f("floor", f("/", number, unit)), 1.0), 0.0)
    scale = f("exp2", f("+", steps, float(_LEAST_EXPONENT - _FRACTION_BITS)))
    size = f("*", f("-", number, f("*", steps, unit)), scale)
    special = f("where", f("equal", number, float(_INFINITY)), math.inf, math.nan)
    size = f("where", f("less", number, float(_INFINITY)), size, special)
    return f("where", is_negative, f("neg", size), size)
