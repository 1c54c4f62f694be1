"""Decides what a call is: modelled, followed, worked out at once, or else a host call."""

import dataclasses
import functools
import inspect
import operator
import types
from typing import Any

from yolk._native import MISSING
from yolk._python import arrays, containers, functions, generators, numpy_1, pure
from yolk._python.attributes import special_method
from yolk._python.control import choices
from yolk._python.models import MODELS, Args, Kwargs, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import (
    IMMUTABLE_TYPE,
    Bound,
    Choice,
    Inlined,
    Ref,
    holds,
    is_made,
    is_named_tuple,
    is_stand_in,
)
from yolk._trace.table import Declined
from yolk._trace.traced import Traced, is_real

_TESTS = (operator.is_, operator.eq, operator.ne)


def perform(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """As `stage`. An operand that is a `Choice` is looked into only if the callee needs that."""
    writes = tracer.trace.writes
    try:
        return stage(tracer, function, args, kwargs)
    except Exception:
        has_choice = holds((function, args, *kwargs.values()), lambda x: type(x) is Choice)
        if not has_choice or tracer.trace.obstacle or tracer.trace.writes != writes:
            raise
    if any(function is x for x in _TESTS) and len(args) == 2:
        return choices.tested(args, lambda *given: _test(tracer, function, given))
    named = {key: choices.settled(x) for key, x in kwargs.items()}
    return stage(tracer, choices.settled(function), choices.settled(args), named)


def _test(tracer: Tracer, function: Any, operands: Args) -> Any:
    if function is operator.is_ and any(x is None for x in operands):
        return operands[0] is operands[1]
    return stage(tracer, function, operands, {})


def stage(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """What the call gives, or the deferred code that finds that. Raises for a host call."""
    kind = type(function)
    if kind is Bound:
        return stage(tracer, function.function, (function.owner, *args), kwargs)
    if kind is Ref:
        return _call_object(tracer, function, args, kwargs)
    if is_stand_in(function):
        raise Declined
    if numpy_1.is_in_force() and any(is_real(x, Traced) for x in args):
        args = numpy_1.converted(function, args)
    is_method = kind in (types.MethodDescriptorType, types.WrapperDescriptorType)
    if is_method and args and is_real(args[0], Traced) and not pure.is_early(args):
        return arrays.call_method(tracer, function.__name__, args, kwargs)
    if (model := MODELS.get(function)) is not None:
        return model(tracer, *args, **kwargs)
    if generators.is_method(function, args):
        return generators.draw(tracer, function, args[0], args[1:], kwargs)
    if pure.is_listed(function):
        return pure.call(tracer, function, args, kwargs)
    function, args = arrays.bound_to_numpy(function, args)
    if arrays.is_modelled(function):
        return arrays.call(tracer, function, args, kwargs)
    if isinstance(function, type):
        return _instantiate(tracer, function, args, kwargs)
    if kind is types.FunctionType:
        return functions.call(tracer, function, args, kwargs)
    return functions.leave_to_library(
        tracer, getattr(function, "__module__", "builtins"), function, args, kwargs
    )


follows = functions.follows


def _call_object(tracer: Tracer, x: Ref, args: Args, kwargs: Kwargs) -> Any:
    state, kind = tracer.state, x.kind
    if kind is types.FunctionType:
        if x.step is None:
            return Then(functions.run, tracer, x.contents, args, kwargs)
        return functions.call(tracer, x, args, kwargs)
    if kind is types.MethodType:
        return stage(tracer, state.slot(x, "__func__"), (state.slot(x, "__self__"), *args), kwargs)
    if kind is types.BuiltinMethodType:
        owner, name = state.slot(x, "__self__"), state.slot(x, "__name__")
        return stage(tracer, Bound(special_method(tracer, owner, name), owner), args, kwargs)
    if is_made(x, functools.partial):
        function, first, named = x.contents
        return stage(tracer, function, (*first, *args), named | kwargs)
    if issubclass(kind, Inlined):
        wrapped = state.item(state.attributes(x), "__wrapped__", str(x.step))
        return stage(tracer, wrapped, args, kwargs)
    return stage(tracer, special_method(tracer, x, "__call__"), (x, *args), kwargs)


@models(functools.partial)
def _make_partial(_: Tracer, function: Any, /, *args: Any, **kwargs: Any) -> Ref:
    return Ref(functools.partial, contents=(function, args, kwargs))


@models(functools.partial.__call__)
def _call_partial(tracer: Tracer, x: Ref, /, *args: Any, **kwargs: Any) -> Any:
    function, first, named = (tracer.state.slot(x, name) for name in ("func", "args", "keywords"))
    given = containers.shallow_copy(tracer, named)
    return stage(tracer, function, (*first, *args), given | kwargs)


@models(operator.call)
def _call(tracer: Tracer, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return stage(tracer, function, args, kwargs)


def _instantiate(tracer: Tracer, kind: type, args: Args, kwargs: Kwargs) -> Any:
    reader = tracer.reader
    new, initializer = (reader.class_attribute(kind, name) for name in ("__new__", "__init__"))
    if reader.class_attribute(type(kind), "__call__") is not vars(type)["__call__"]:
        raise Declined
    if is_named_tuple(kind) and new.__func__.__module__.startswith("namedtuple_"):
        return new.__func__(kind, *args, **kwargs)
    if kind is types.SimpleNamespace and not args:
        return Ref(kind, contents=dict(kwargs))
    is_plain = new is vars(object)["__new__"] and not kind.__flags__ & IMMUTABLE_TYPE
    has_end = reader.class_attribute(kind, "__del__") is not MISSING
    is_known = dataclasses.is_dataclass(kind) or kind is functions.CONTEXT_CLASS
    is_followed = is_known or functions.is_users(kind.__module__, tracer.job.lessons.home)
    if not (is_plain and is_followed) or has_end or inspect.isabstract(kind):
        return functions.leave_to_library(tracer, kind.__module__, kind, args, kwargs)
    instance = Ref(kind, contents={})
    return Then(lambda: (tracer.do(initializer, instance, *args, **kwargs), instance)[1])


@models(object.__init__)
def _initialize_object(tracer: Tracer, instance: Any, /) -> None:
    """It does nothing, and takes no argument."""
