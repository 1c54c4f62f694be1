"""What stands in for those of Python's own functions that would need a real value."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._trace import host
from yolk._trace.array import Array, Scalar, as_array, built, certain, doubt_of
from yolk._trace.bytecode import Use
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.table import guarded
from yolk._trace.trace import Loop, current, user_place
from yolk._trace.traced import Traced, is_real


def called(kind: Any, use: Use) -> Any:
    """What to call in the place of a built-in class, or None."""
    if kind is range and use is Use.LOOP:
        return _watched_range
    if kind is type:
        return _type
    if kind is float or kind is int or kind is bool:
        return functools.partial(_convert, kind)
    return None


def replacement_of(function: Any) -> Callable[..., Any] | None:
    return _REPLACEMENTS.get(function)


def _watched_range(*bounds: Any) -> Iterator[int]:
    """So that a loop that would unroll too far is refused early."""
    trace, turns = current(), range(*bounds)
    if len(turns) < 8:
        yield from turns
        return
    remaining = iter(turns)
    trace.loops.append(Loop(user_place(), len(turns), trace.graph.size(), remaining))
    try:
        yield from remaining
    finally:
        trace.loops.pop()


def _type(*args: Any) -> Any:
    return args[0].__class__ if len(args) == 1 else type(*args)


def _as_number(x: Any) -> Any:
    return certain(x).item() if type(x) is Scalar or (type(x) is Array and not x.ndim) else x


def _convert(kind: type, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 1 and not kwargs and type(number := _as_number(args[0])) is Number:
        return guarded(number.converted, kind)
    return kind(*args, **kwargs)


def _extreme(function: Any, beats: Callable[[Any, Any], Any], ufunc: np.ufunc) -> Any:
    """`max` or `min`, which keep the first of equals, and so a NaN only if it comes first."""

    def extreme(*args: Any, **kwargs: Any) -> Any:
        if kwargs or not args:
            return function(*args, **kwargs)
        if len(args) == 1 and type(x := args[0]) is Array and x.ndim == 1 and x.size:
            return ufunc.reduce(np.where(x == x, x, x[0]))
        items = list(args[0]) if len(args) == 1 else args
        if all(map(_is_number, items)) and any(depends_on_arrays(certain(x)) for x in items):
            return guarded(_choose, beats, items)
        return function(items)

    return extreme


def _choose(beats: Callable[[Any, Any], Any], items: Any) -> Any:
    """The winner keeps its class, so `max(x[0], 0)` may be an `int`, which only the call knows."""
    best, *rest = map(certain, items)
    winners = []
    for other in rest:
        winners.append(beats(other, best))
        is_weak = not any(isinstance(x, np.generic) for x in (best, other))
        best = np.where(as_array(winners[-1]), as_array(other) if is_weak else other, best)[()]
        best = best.item() if is_weak else best
    doubts = [_is_pythons(x, best) for x in items]
    if all(doubt is False for doubt in doubts):
        return best
    doubt = doubts[0]
    for wins, other in zip(winners, doubts[1:], strict=True):
        doubt = np.where(as_array(wins), other, doubt)
    if type(best) is Scalar and all(_is_exact(x, best.dtype) for x in items):
        return best.doubted(as_array(doubt), frozenset().union(*map(_python_classes, items)))
    current().call_plainly_if(as_array(doubt).value)
    return best


def _is_pythons(x: Any, best: Any) -> Any:
    """Whether `x` has another class than `best`. Only the call may know."""
    return x.__class__ is not best.__class__ or (
        doubt.condition if (doubt := doubt_of(x)) else False
    )


def _python_classes(x: Any) -> frozenset[type]:
    return doubt.classes if (doubt := doubt_of(x)) else frozenset({x.__class__} & {int, float})


def _is_exact(x: Any, dtype: np.dtype[Any]) -> bool:
    """Whether that type holds its value."""
    if type(x) in (int, float):
        return bool(dtype.type(x).item() == x)
    return x.__class__ is dtype.type or (x.__class__ is float and dtype == np.float64)


def _is_number(x: Any) -> bool:
    return type(x) in (Scalar, Number) or is_real(x, (int, float, np.number))


def _sum(items: Any, /, start: Any = 0) -> Any:
    has_terms = type(items) is Selection or (type(items) is Array and items.ndim and len(items))
    return start + items.sum(0) if has_terms and items.dtype.kind in "fb" else sum(items, start)


def _truth(function: Any, reduction: Any) -> Any:
    def fold(items: Any, /) -> Any:
        is_vector = type(items) in (Array, Selection) and items.ndim == 1
        return reduction(items).item() if is_vector else function(items)

    return fold


def _len(x: Any, /) -> Any:
    return x.shape[0] if type(x) is Selection else len(x)


def _hasattr(x: Any, name: str, /) -> bool:
    """A stand-in has attributes of its own."""
    return hasattr(x.__class__ if is_real(x, Traced) else x, name)


def _getattr(x: Any, name: str, /, *default: Any) -> Any:
    return getattr(
        x.__class__ if is_real(x, Traced) and not _hasattr(x, name) else x, name, *default
    )


def _print(*args: Any, **kwargs: Any) -> None:
    host.defer(print, args, kwargs)


def _math(function: Any, ufunc: np.ufunc) -> Any:
    def compute(*args: Any) -> Any:
        if len(args) != ufunc.nin or not any(map(depends_on_arrays, args)):
            return function(*args)
        result = ufunc(*[as_array(_convert(float, x)) for x in args])
        if result.dtype != bool:  # Python raises where NumPy gives a NaN or an infinity.
            current().call_plainly_if((~np.isfinite(result)).value)
        return result.item()

    return compute


_MATH = {
    **{name: name for name in ("sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "fabs")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "copysign")},
    **{name: name for name in ("isnan", "isinf", "isfinite", "radians", "degrees")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "pow": "power",
}


def _libm(function: Any) -> Any:
    def compute(x: Any, /) -> Any:
        if not depends_on_arrays(x):
            return function(x)
        return built("map", function.__name__, [_convert(float, x).value]).item()

    return compute


def _rounding(function: Any) -> Any:
    return lambda x, /: function(_as_number(x))


_REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    max: _extreme(max, operator.gt, np.maximum),
    min: _extreme(min, operator.lt, np.minimum),
    sum: _sum,
    any: _truth(any, np.any),
    all: _truth(all, np.all),
    len: _len,
    hasattr: _hasattr,
    getattr: _getattr,
    print: _print,
    **{function: _rounding(function) for function in (math.floor, math.ceil, math.trunc)},
    **{function: _libm(function) for function in (math.erf, math.erfc)},
    **{getattr(math, a): _math(getattr(math, a), getattr(np, b)) for a, b in _MATH.items()},
}
