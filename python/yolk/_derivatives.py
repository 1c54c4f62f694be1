"""Derivatives of NumPy functions."""

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from yolk._jit import Jitted
from yolk._native import Error
from yolk._trace import differentiation, recording
from yolk._trace.trace import active

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Return the gradient of `fun`, which gives a float scalar, as a function of its arguments.

    It is taken in the positional argument `argnums`, and is nested as that is: in tuples, lists,
    dicts and dataclasses of floats. A sequence of `argnums` gives a tuple of gradients. With
    `has_aux`, `fun` returns `(scalar, anything)` and the gradient `(gradient, anything)`.

    The function that is returned is compiled, as by `yolk.jit`.
    """
    return _derived("grad", fun, argnums, has_aux)


def value_and_grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, but the function returns `(what fun returns, gradient)`."""
    return _derived("value_and_grad", fun, argnums, has_aux)


def jacobian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, for floats of any shape and nesting. The result's axes and nesting come first."""
    return _derived("jacobian", fun, argnums, has_aux)


def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Return the Jacobian of the Jacobian of `fun`. Its product with a vector does not form it."""
    slopes = jacobian(fun, argnums, has_aux)
    return _derived("jacobian", slopes, argnums, has_aux, f"hessian_{_name_of(fun)}")


def _name_of(fun: Function) -> str:
    return str(getattr(fun, "__name__", "function")).strip("<>")


def _derived(kind: str, fun: Function, argnums: Argnums, has_aux: bool, name: str = "") -> Function:
    if not callable(fun):
        raise TypeError(f"yolk.{kind} takes a function, not {type(fun).__name__}")
    which = (
        tuple(map(operator.index, argnums))
        if isinstance(argnums, Sequence)
        else operator.index(argnums)
    )
    # A trace looks into a partial, and guards what it holds.
    derived: Any = functools.partial(_call, kind, fun, which, bool(has_aux))
    if active():
        return derived  # type: ignore[no-any-return]
    functools.update_wrapper(derived, fun, assigned=("__module__",), updated=())
    derived.__name__ = derived.__qualname__ = name or f"{kind}_{_name_of(fun)}"
    return Jitted(derived, {})


def _call(
    kind: str,
    fun: Function,
    argnums: int | tuple[int, ...],
    has_aux: bool,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    positions = _positions(argnums, len(args))
    if not active():
        derived = functools.partial(_call, kind, fun, argnums, has_aux)
        return _recover(derived, fun, positions, args, kwargs)
    variables = differentiation.Variables()
    given = list(args)
    for position in positions:
        given[position] = variables.stand_in(args[position], f"argument {position}")
    nesting = differentiation.outline(tuple([args[i] for i in positions]))
    returned = fun(*given, **kwargs)
    result, *aux = differentiation.split_aux(returned) if has_aux else (returned,)

    def derivative(leaf: Any) -> Any:
        each = nesting(variables.derivatives(leaf, is_gradient=kind != "jacobian"))
        return each[0] if isinstance(argnums, int) else each

    found = (
        differentiation.map_nested(derivative, result) if kind == "jacobian" else derivative(result)
    )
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


def _recover(derived: Function, fun: Function, positions: list[int], args: Any, kwargs: Any) -> Any:
    """For where `jit` would fall back on plain NumPy, which has no derivatives."""
    functools.update_wrapper(derived, fun, (), ())
    failure = recording.record(derived, args, kwargs).failure
    # If NumPy raises, that is all there was to it.
    fun(*[copy.deepcopy(x) if i in positions else x for i, x in enumerate(args)], **kwargs)
    if failure is not None:
        raise Error(f"{failure}, so yolk cannot differentiate {_name_of(fun)}")
    # Compiled code leaves some arithmetic on Python's floats to Python, as on a NaN.
    converted = []

    def convert(x: Any) -> Any:
        if type(x) is not float:
            return x
        converted.append(x)
        return np.float64(x)

    numbers = [differentiation.map_nested(convert, x) for x in args]
    if converted:
        return Jitted(derived, {})(*numbers, **kwargs)
    raise np.linalg.LinAlgError(
        f"the derivative of {_name_of(fun)} cannot be computed for these arguments, "
        "as when it needs the inverse of a singular matrix"
    )
