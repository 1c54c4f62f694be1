"""Python's own functions of numbers, on those that only compiled code knows."""

import cmath
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._call.extent import has_symbols
from yolk._python import iteration, predicates, pure
from yolk._python.attributes import special_method
from yolk._python.control import branches, folds
from yolk._python.models import Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import Ref
from yolk._trace import mixes
from yolk._trace.array import Array, Scalar, as_array, built, certain
from yolk._trace.number import Number, depends_on_arrays
from yolk._trace.selection import Selection
from yolk._trace.table import Declined
from yolk._trace.trace import current
from yolk._trace.traced import Traced, is_real, leaves


def _as_number(x: Any) -> Number:
    if type(x) is Scalar or (type(x) is Array and not x.ndim):
        x = certain(x).item()
    if type(x) not in (Number, *mixes.PYTHONS):
        raise Declined
    return x  # type: ignore[no-any-return]


def _converted(kind: type, x: Any) -> Any:
    return x.converted(kind) if type(x := _as_number(x)) is Number else kind(x)


def _define_conversion(kind: type) -> None:
    @models(kind)
    def convert(tracer: Tracer, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and type(args[0]) is Number and args[0].kind is kind:
            return args[0]
        if pure.is_early((*args, *kwargs.values())):
            return pure.call(tracer, kind, args, kwargs)
        (x,) = args
        if kind is bool and not predicates.is_traced_truth(x):
            return Then(tracer.truth, x)
        if type(x) is Ref:
            return tracer.stage(special_method(tracer, x, f"__{kind.__name__}__"), *args)
        return _converted(kind, x.reshape(()) if kind is bool and type(x) is Array else x)


for _kind in bool, int, float:
    _define_conversion(_kind)


@models(complex)
def _complex(tracer: Tracer, /, *args: Any) -> Any:
    if pure.is_early(args):
        return pure.call(tracer, complex, args)
    if len(args) == 1:
        return _converted(complex, *args)
    real, imaginary = (as_array(_converted(float, x)).value for x in args)
    return Number(tracer.trace.graph.complex(real, imaginary), complex)


def _is_complex(x: Any) -> bool:
    if type(x) in (Array, Selection):
        return bool(x.dtype.kind == "c")
    return is_real(x, Traced) and issubclass(x.__class__, complex | np.complexfloating)


def _define_extreme(function: Any, beats: Callable[[Any, Any], Any], find: Any) -> None:
    """`max` or `min`, which keep the first of equals, and so a NaN only if it comes first."""

    @models(function)
    def extreme(tracer: Tracer, first: Any, /, *rest: Any, **options: Any) -> Any:
        items: Any = (first, *rest) if rest else first
        is_vector = type(items) in (Array, Selection) and items.ndim == 1
        if any(map(_is_complex, leaves(items))):
            raise Declined
        if not options and is_vector and as_array(items).size != 0:
            return items[find(np.where(items == items, items, items[0]))]
        if not options and folds.is_long(items):
            return Then(folds.fold, tracer, functools.partial(tracer.do, function), items)
        if type(items) is not tuple:
            return iteration.listed(
                tracer, items, lambda drawn: tracer.do(function, drawn, **options)
            )
        if not items or not set(options) <= ({"key"} if rest else {"key", "default"}):
            return options["default"] if set(options) <= {"key", "default"} else function()
        if (key := options.get("key")) is not None:
            return Then(_best, tracer, beats, items, key)
        if pure.is_early(items):
            return pure.call(tracer, function, (items,))
        if any(map(depends_on_arrays, items)) and mixes.mix_of(items):
            return _choose(beats, items)
        return Then(_best, tracer, beats, items, None)


def _best(tracer: Tracer, beats: Any, items: tuple[Any, ...], key: Any) -> Any:
    scored = ((x if key is None else tracer.do(key, x), x) for x in items)
    best = next(scored)
    for other in scored:
        wins = tracer.do(beats, other[0], best[0])
        best = branches.choose(tracer, 0, wins, *map(_constantly, (other, best)))
    return best[1]


def _constantly(x: Any) -> Callable[[], Any]:
    return lambda: x


def _choose(beats: Callable[[Any, Any], Any], items: Any) -> Any:
    """The winner keeps its class, so `max(x[0], 0)` may be an `int`, which only the call knows."""
    best, *rest = items
    for other in rest:
        wins = certain(beats(other, best))
        if depends_on_arrays(wins):
            mix = mixes.Mix.of(other) | mixes.Mix.of(best)
            best = mixes.select(mix, as_array(wins, bool).value, other, best)
        elif wins:
            best = other
    return best


_define_extreme(max, operator.gt, np.argmax)
_define_extreme(min, operator.lt, np.argmin)


@models(sum)
def _sum(tracer: Tracer, items: Any, /, start: Any = 0) -> Any:
    if type(items) is Array and items.ndim and has_symbols(items.shape[:1]):
        return Then(_sum_of_any_length, tracer, items, start)
    has_terms = type(items) is Selection or (type(items) is Array and items.ndim and len(items))
    if has_terms and items.dtype.kind in "fbc":
        return Then(lambda: tracer.do(operator.add, start, tracer.do(np.sum, items, 0)))
    if folds.is_long(items):
        return Then(folds.total, tracer, items, start)
    if type(items) is not tuple:
        return iteration.listed(tracer, items, lambda drawn: tracer.do(sum, drawn, start))
    if pure.is_early((items, start)):
        return pure.call(tracer, sum, (items, start))
    floats = [x for x in items if type(x) in (Number, float) and x.__class__ is float]
    if isinstance(start, str) or (
        folds.SUMS_WITH_COMPENSATION and len(floats) > 2 and not tracer.trace.variables
    ):
        raise Declined
    return Then(iteration.reduce, tracer, operator.add, items, start)


def _sum_of_any_length(tracer: Tracer, items: Array, start: Any) -> Any:
    add = functools.partial(tracer.do, operator.add)
    if items.dtype.kind not in "fbc":
        return folds.fold(tracer, add, items, start)
    count = tracer.do(len, items)
    return branches.choose(
        tracer, -1, count, lambda: add(start, tracer.do(np.sum, items, 0)), lambda: start
    )


@models(math.prod)
def _product(tracer: Tracer, items: Any, /, *, start: Any = 1) -> Any:
    return Then(iteration.reduce, tracer, operator.mul, items, start)


def _define_quantifier(function: Any, reduction: Any) -> None:
    @models(function)
    def fold(tracer: Tracer, items: Any, /) -> Any:
        if type(items) in (Array, Selection) and items.ndim == 1:
            return reduction(items).item()
        if type(items) is Ref and items.step and items.kind not in (list, dict, set):
            raise Declined
        return Then(
            folds.search, tracer, functools.partial(folds.each, tracer, items), function is any
        )


_define_quantifier(any, np.any)
_define_quantifier(all, np.all)


def _define_math(function: Any, compute: Callable[..., Any], kind: type = float) -> None:
    @models(function)
    def model(tracer: Tracer, /, *args: Any) -> Any:
        if pure.is_early(args):
            return pure.call(tracer, function, args)
        are_given = not any(depends_on_arrays(certain(x)) for x in args)
        if are_given and pure.is_early(floats := tuple([_converted(kind, x) for x in args])):
            return pure.call(tracer, function, floats)
        return compute(*args)


def _as_ufunc(ufunc: np.ufunc, kind: type = float) -> Callable[..., Any]:
    def compute(*args: Any) -> Any:
        if len(args) != ufunc.nin:
            raise Declined
        result = ufunc(*[as_array(_converted(kind, x)) for x in args])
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
for _name, _numpy_name in _MATH.items():
    _define_math(getattr(math, _name), _as_ufunc(getattr(np, _numpy_name)))
for _name in "exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "isfinite", "isnan":
    _define_math(getattr(cmath, _name), _as_ufunc(getattr(np, _name), complex), complex)
_define_math(cmath.phase, lambda z: np.angle(as_array(_converted(complex, z))).item(), complex)
for _name in "erf", "erfc":
    _define_math(
        getattr(math, _name),
        lambda x, name=_name: built("map", name, [_converted(float, x).value]).item(),
    )
for _function in math.floor, math.ceil, math.trunc:
    _define_math(_function, lambda x, function=_function: function(_as_number(x)))
