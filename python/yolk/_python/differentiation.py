"""Variables in a trace, and derivatives with respect to them."""

import collections
import dataclasses
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from yolk._python import containers, iteration
from yolk._python.models import models
from yolk._python.tracer import Tracer
from yolk._python.values import Bound, Ref, has_parts, is_made
from yolk._trace.array import Array, Scalar, as_array, fresh, order_like, unwrapped
from yolk._trace.number import Number
from yolk._trace.selection import Selection
from yolk._trace.trace import refuse, refuse_derivative
from yolk._trace.traced import Traced, is_real

_NUMERIC = (Traced, np.generic, int, float)
_DICTS = (dict, collections.OrderedDict, collections.defaultdict)

# Makes new containers like those of some tree, around the next few of these values.
Filler = Callable[[Iterator[Any]], Any]


def flatten(tracer: Tracer, tree: Any, found: list[Any]) -> Filler:
    """Add to `found` all that the containers of `tree` hold, but for None."""
    kind = tree.kind if type(tree) is Ref else None
    keys: list[Any] = []
    if tree is None:
        return lambda _: None
    if kind in _DICTS:
        pairs = iteration.pairs_of(tracer, tree)
        keys, parts = [key for key, _ in pairs], [part for _, part in pairs]
    elif kind is list or (has_parts(tree) and type(tree) is not slice):
        parts = list(iteration.iterate(tracer, tree))
    elif kind and dataclasses.is_dataclass(kind):
        keys = [field.name for field in dataclasses.fields(kind)]
        parts = [tracer.do(getattr, tree, key) for key in keys]
    else:
        found.append(tree)
        return next
    fillers = [flatten(tracer, part, found) for part in parts]
    return lambda values: _like(tracer, tree, keys, [fill(values) for fill in fillers])


def _like(tracer: Tracer, model: Any, keys: list[Any], parts: list[Any]) -> Any:
    if type(model) is not Ref:
        return tuple.__new__(type(model), parts)
    if model.kind is list:
        return tracer.do(containers.make_list, *parts)
    pairs = list(zip(keys, parts, strict=True))
    if model.kind is dict:
        return tracer.do(containers.make_dict, *pairs)
    if model.kind not in _DICTS:  # A constructor might check or convert its fields.
        return Ref(model.kind, contents=dict(pairs))
    has_factory = model.kind is collections.defaultdict
    new = tracer.do(
        model.kind, *[tracer.do(getattr, model, "default_factory") for _ in range(has_factory)]
    )
    for pair in pairs:
        tracer.do(operator.setitem, new, *pair)
    return new


class Variables:
    """Those of one derivative. It is open inside a `with`."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._outer = len(tracer.trace.variables)

    def __enter__(self) -> "Variables":
        self._tracer.trace.open_derivatives += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._tracer.trace.open_derivatives -= 1
        del self._tracer.trace.variables[self._outer :]

    def stand_in(self, argument: Any, name: str) -> tuple[Any, Filler]:
        """A copy of `argument` with a variable for each array and number, and its outline."""
        fill = flatten(self._tracer, argument, leaves := list[Any]())
        verb = "is" if fill is next else "holds"
        return fill(iter([self._do(_variable, x, f"{name} {verb}") for x in leaves])), fill

    def split_aux(self, returned: Any) -> tuple[Any, ...]:
        return self._do(_split_aux, returned)  # type: ignore[no-any-return]

    def derivatives(self, result: Any, is_gradient: bool) -> Iterator[Any]:
        """Of one array or number, with respect to each variable in turn."""
        return iter(self._do(_derivatives, result, is_gradient, self._outer))

    def _do(self, function: Any, *args: Any) -> Any:
        if not self._tracer.is_over:
            return self._tracer.do(function, *args)
        # The function has gone on plainly and has returned, so NumPy had no error of its own.
        assert self._tracer.job.failure is not None
        raise self._tracer.job.failure


def _modelled(model: Callable[..., Any]) -> Callable[..., Any]:
    """An operation that only a trace can perform."""

    def plain(*_: Any) -> Any:
        raise RuntimeError("yolk cannot take this derivative")

    models(plain)(model)
    return plain


def _describe(x: Any) -> str:
    if type(x) is Array:
        return f"an array of {x.dtype} of shape {x.shape}"
    if type(x) is Selection:
        return "an array whose length depends on a mask"
    if type(x) is Ref and x.dtype is not None:
        return f"an array of {x.dtype}"
    kind = x.kind if type(x) is Ref else "method" if type(x) is Bound else x.__class__
    return "None" if x is None else f"a value of type {getattr(kind, '__name__', kind)}"


def _floats(x: Any) -> Array | None:
    array = as_array(x) if is_real(x, _NUMERIC) and type(x) is not Selection else None
    return array if array is not None and array.dtype in (np.float32, np.float64) else None


@_modelled
def _variable(tracer: Tracer, leaf: Any, subject: str) -> Any:
    if (array := _floats(leaf)) is None:
        refuse(
            f"a derivative is taken with respect to floats, but {subject} {_describe(leaf)}",
            "convert it to floats, or choose another argument with argnums",
        )
    tracer.trace.variables.append(value := tracer.trace.add("variable", array.value))
    if type(leaf) in (Number, float):
        return Number(value, float)
    copy = fresh(value, *order_like(array))
    return unwrapped(copy) if is_real(leaf, (Scalar, np.generic)) else copy


@_modelled
def _split_aux(tracer: Tracer, returned: Any) -> tuple[Any, ...]:
    pair = returned.contents if is_made(returned, list) else returned
    if not is_real(pair, (tuple, list)) or len(pair) != 2:
        refuse(
            f"with has_aux, the function must return a pair, not {_describe(returned)}",
            "return the result and the rest as (result, rest)",
        )
    return tuple(pair)


@_modelled
def _derivatives(tracer: Tracer, result: Any, is_gradient: bool, first: int) -> tuple[Any, ...]:
    trace, array = tracer.trace, _floats(result)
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
    for source, origin in trace.origins.items():
        if isinstance(source, int) and trace.graph.varies_with(array.value, [source]):
            refuse_derivative(origin)
    try:
        found = trace.graph.jacobians(array.value, trace.variables[first:])
    except ValueError as error:
        tracer.unroll_for_derivatives()
        refuse(str(error), "compute it another way")
    return tuple([unwrapped(fresh(value)) for value in found])
