"""The methods that `dataclass` and `namedtuple` generate, which have no source to follow."""

import dataclasses
import types
from typing import Any

from yolk._python.models import Args, Kwargs, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import (
    is_named_tuple,
    kind_of,
)
from yolk._rewrite.signatures import signature_of
from yolk._trace.table import Declined


@models(tuple.__new__)
def _new_tuple(tracer: Tracer, kind: type, items: Any, /) -> Any:
    if not is_named_tuple(kind):
        raise Declined
    return Then(lambda: tuple.__new__(kind, tracer.do(tuple, items)))


def initialize_dataclass(tracer: Tracer, code: types.CodeType, args: Args, kwargs: Kwargs) -> Then:
    """What the `__init__` that `dataclass` writes does."""
    instance, classes = args[0], kind_of(args[0]).__mro__
    kind: Any = next(x for x in classes if getattr(vars(x).get("__init__"), "__code__", 0) is code)
    if (signature := signature_of(kind.__init__)) is None:
        raise Declined
    given = signature.bind(*args, **kwargs).arguments
    fields = dataclasses.fields(kind)
    if not set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]) <= {
        x.name for x in fields
    }:
        raise Declined  # It has an `InitVar`.
    setter = object.__setattr__ if kind.__dataclass_params__.frozen else setattr
    defaults = {
        x.name: (tracer.reader.constant(x.default), tracer.reader.constant(x.default_factory))
        for x in fields
        if x.name not in given
    }

    def run() -> None:
        for x in fields:
            if x.name in given:
                tracer.do(setter, instance, x.name, given[x.name])
            elif x.default_factory is not dataclasses.MISSING:
                tracer.do(setter, instance, x.name, tracer.do(defaults[x.name][1]))
            elif x.default is not dataclasses.MISSING:
                tracer.do(setter, instance, x.name, defaults[x.name][0])
        if hasattr(kind, "__post_init__"):
            tracer.do(tracer.do(getattr, instance, "__post_init__"))

    return Then(run)
