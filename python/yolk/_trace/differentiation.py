"""Variables in a trace, and derivatives with respect to them."""

import collections
import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from yolk._trace.array import Array, Scalar, as_array, fresh, order_like, unwrapped
from yolk._trace.host import HostCall
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.trace import current, refuse
from yolk._trace.traced import Traced, is_real, leaves

_NUMERIC = (Traced, np.ndarray, np.generic, int, float)


def map_nested(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same containers, with what `function` makes of each thing in them but None."""

    def inner(node: Any) -> Any:
        return map_nested(function, node)

    kind: Any = type(tree)
    if tree is None:
        return None
    if kind in (tuple, list):
        return kind(map(inner, tree))
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return tuple.__new__(kind, map(inner, tree))
    if kind in (dict, collections.OrderedDict, collections.defaultdict):
        mapped = tree.copy()
        mapped.update({key: inner(node) for key, node in tree.items()})
        return mapped
    if not dataclasses.is_dataclass(kind):
        return function(tree)
    # A constructor might check or convert its fields.
    instance = object.__new__(tree.__class__)
    for field in dataclasses.fields(tree):
        object.__setattr__(instance, field.name, inner(getattr(tree, field.name)))
    return instance


def outline(tree: Any) -> Callable[[Iterable[Any]], Any]:
    """A function that puts other things, in order, in the places of those that `tree` has now."""
    places = map_nested(lambda _: True, tree)

    def fill(items: Iterable[Any]) -> Any:
        remaining = iter(items)
        return map_nested(lambda _: next(remaining), places)

    return fill


def split_aux(returned: Any) -> Any:
    if not is_real(returned, (tuple, list)) or len(returned) != 2:
        refuse(
            f"with has_aux, the function must return a pair, not {_describe(returned)}",
            "return the result and the rest as (result, rest)",
        )
    return returned


def _describe(x: Any) -> str:
    if is_real(x, (Array, np.ndarray)):
        return f"an array of {x.dtype} of shape {x.shape}"
    if type(x) is Selection:
        return "an array whose length depends on a mask"
    return "None" if x is None else f"a value of type {x.__class__.__name__}"


def _floats(x: Any) -> Array | None:
    array = as_array(x) if is_real(x, _NUMERIC) and type(x) is not Selection else None
    return array if array is not None and array.dtype.kind == "f" else None


class Variables:
    """Those of one derivative. Make it before the function is called."""

    def __init__(self) -> None:
        self._trace = current()
        self._values: list[int] = []
        self._first_host_call = len(self._trace.host_calls)

    def stand_in(self, argument: Any, name: str) -> Any:
        """A copy of `argument`, with a new variable for each array and number in it."""

        def variable(leaf: Any) -> Any:
            if (array := _floats(leaf)) is None:
                refuse(
                    f"a derivative is taken with respect to floats, but {name} "
                    f"{'is' if leaf is argument else 'holds'} {_describe(leaf)}",
                    "convert it to floats, or choose another argument with argnums",
                )
            self._values.append(value := self._trace.add("variable", array.value))
            if type(leaf) in (Number, float):
                return Number(value, float)
            copy = fresh(value, *order_like(array))
            return unwrapped(copy) if is_real(leaf, (Scalar, np.generic)) else copy

        return map_nested(variable, argument)

    def derivatives(self, result: Any, is_gradient: bool) -> list[Any]:
        """Of one array or number, with respect to each variable in turn."""
        array = _floats(result)
        if is_gradient and (array is None or array.shape):
            refuse(
                f"a gradient is that of a float scalar, but the function gives {_describe(result)}",
                "sum it up, use yolk.jacobian, or return the rest with has_aux=True",
            )
        if array is None:
            refuse(
                f"a derivative is that of floats, but the function gives {_describe(result)}",
                "return what is not to be differentiated with has_aux=True",
            )
        self._check_host_calls(array.value)
        try:
            found: Any = self._trace.add("jacobians", array.value, self._values)
        except ValueError as error:
            refuse(str(error), "compute it another way")
        return [unwrapped(fresh(value)) for value in found]

    def _check_host_calls(self, result: int) -> None:
        """Refuse a path from a variable to `result` through a function that is left to NumPy."""
        sources = list(self._values)
        on_a_path: list[HostCall] = []
        for call in self._trace.host_calls[self._first_host_call :]:
            operands = [x.full if type(x) is Selection else x for x in leaves(call.arguments)]
            values = [x.value for x in operands if type(x) in (Array, Scalar, Number)]
            if any(self._varies(value, sources) for value in values):
                on_a_path.append(call)
                sources += call.float_results
        for call in on_a_path:
            if self._varies(result, call.float_results):
                refuse(
                    f"the derivative goes through {call.name}, which is left to NumPy and has none",
                    "write that step with functions that yolk compiles",
                    call.place,
                )

    def _varies(self, value: int, sources: list[int]) -> bool:
        return bool(self._trace.add("varies_with", value, sources))
