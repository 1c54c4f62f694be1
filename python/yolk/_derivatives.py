"""Derivatives of NumPy functions."""

import copy
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from yolk._call import float_errors
from yolk._engine import OnlyTraced, no_derivative, start_of
from yolk._jit import Jitted
from yolk._python import containers, differentiation
from yolk._python.models import composite, models
from yolk._python.tracer import Tracer
from yolk._python.values import Ref
from yolk._trace.places import Place
from yolk._trace.traced import map_leaves

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Return the gradient of `fun`, which gives a float scalar, as a function of its arguments.

    It is taken in the positional argument `argnums`, and is nested as that is: in tuples, lists,
    dicts and dataclasses of floats. A sequence of `argnums` gives a tuple of gradients. With
    `has_aux`, `fun` returns `(scalar, anything)` and the gradient `(gradient, anything)`.

    The function that is returned is compiled, as by `yolk.jit` with `whole=True`.
    """
    return _compiled("grad", fun, argnums, has_aux)


def value_and_grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, but the function returns `(what fun returns, gradient)`."""
    return _compiled("value_and_grad", fun, argnums, has_aux)


def jacobian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, for floats of any shape and nesting. The result's axes and nesting come first."""
    return _compiled("jacobian", fun, argnums, has_aux)


def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Return the Jacobian of the Jacobian of `fun`. Its product with a vector does not form it."""
    return _compiled("hessian", fun, argnums, has_aux)


class Derivative(OnlyTraced):
    """What a trace takes for the derivative of `fun`. Called plainly, it compiles itself."""

    def __init__(self, kind: str, fun: Function, argnums: int | tuple[int, ...], has_aux: bool):
        self.kind, self.fun, self.argnums, self.has_aux = kind, fun, argnums, has_aux

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _compiled(self.kind, self.fun, self.argnums, self.has_aux)(*args, **kwargs)

    def recover(self, /, *args: Any, **kwargs: Any) -> Any:
        """For where `jit` would fall back on plain NumPy, which has no derivatives."""
        positions = _positions(self.argnums, len(args))
        # If NumPy raises, that is all there was to it.
        self.fun(*[copy.deepcopy(x) if i in positions else x for i, x in enumerate(args)], **kwargs)
        if self.obeys_errstate and not float_errors.are_harmless():
            return self._whatever_the_errstate(*args, **kwargs)
        # Compiled code leaves some arithmetic on Python's floats to Python, as on a NaN.
        converted = []

        def convert(x: Any) -> Any:
            if type(x) is not float:
                return x
            converted.append(x)
            return np.float64(x)

        numbers = map_leaves(convert, args)
        if not converted:
            raise no_derivative()
        return self._whatever_the_errstate(*numbers, **kwargs)

    @functools.cached_property
    def _whatever_the_errstate(self) -> Function:
        twin = copy.copy(self)
        twin.obeys_errstate = False
        return Jitted(twin, {})


def _as_argnums(argnums: Any) -> int | tuple[int, ...]:
    is_many = isinstance(argnums, Sequence)
    return tuple(map(operator.index, argnums)) if is_many else operator.index(argnums)


def _compiled(kind: str, fun: Function, argnums: Argnums, has_aux: bool) -> Function:
    if not callable(fun):
        raise TypeError(f"yolk.{kind} takes a function, not {type(fun).__name__}")
    derivative: Any = Derivative(kind, fun, _as_argnums(argnums), bool(has_aux))
    functools.update_wrapper(derivative, fun, assigned=("__module__",), updated=())
    name = str(getattr(fun, "__name__", "function")).strip("<>")
    derivative.__name__ = derivative.__qualname__ = f"{kind}_{name}"
    derivative.start = start_of(fun) or Place.at(sys._getframe(2))
    return Jitted(derivative, {})


def _define_in_trace(function: Function) -> None:
    @models(function)
    def model(tracer: Tracer, fun: Any, argnums: Any = 0, has_aux: Any = False) -> Ref:
        argnums, has_aux = containers.deeply_fixed(tracer, (argnums, has_aux))
        new = Derivative(function.__name__, fun, _as_argnums(argnums), bool(has_aux))
        return Ref(Derivative, contents=vars(new))


for _function in grad, value_and_grad, jacobian, hessian:
    _define_in_trace(_function)


@composite(Derivative.__call__)
def _differentiate(tracer: Tracer, derivative: Any, /, *args: Any, **kwargs: Any) -> Any:
    kind, fun, argnums, has_aux = (
        tracer.do(getattr, derivative, name) for name in ("kind", "fun", "argnums", "has_aux")
    )
    kind, argnums = containers.deeply_fixed(tracer, (kind, argnums))
    if kind == "hessian":
        kind, fun = "jacobian", tracer.do(jacobian, fun, argnums, has_aux)
    given, outlines = list(args), []
    with differentiation.Variables(tracer) as variables:
        for position in _positions(argnums, len(args)):
            given[position], outline = variables.stand_in(args[position], f"argument {position}")
            outlines.append(outline)
        returned = tracer.do(fun, *given, **kwargs)
        result, *aux = variables.split_aux(returned) if has_aux else (returned,)

        def derive(leaf: Any) -> Any:
            slopes = variables.derivatives(leaf, is_gradient=kind != "jacobian")
            each = tuple([fill(slopes) for fill in outlines])
            return each[0] if isinstance(argnums, int) else each

        if kind == "jacobian":
            fill = differentiation.flatten(tracer, result, leaves := list[Any]())
            found = fill(map(derive, leaves))
        else:
            found = derive(result)
    if kind == "value_and_grad":
        return returned, found
    return (found, *aux) if has_aux else found


def _positions(argnums: int | tuple[int, ...], count: int) -> list[int]:
    numbers = (argnums,) if isinstance(argnums, int) else argnums
    if not all(-count <= number < count for number in numbers):
        raise TypeError(f"argnums is {argnums}, but there are {count} positional arguments")
    positions = [number % count for number in numbers]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums is {argnums}, which names an argument twice")
    return positions
