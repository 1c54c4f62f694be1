"""Decides what a call is: modelled, followed, worked out at once, or else a host call."""

import contextlib
import dataclasses
import functools
import inspect
import operator
import types
from typing import Any, NamedTuple

from yolk._call import steps
from yolk._native import MISSING
from yolk._python import arrays, containers, no_source, pure
from yolk._python.attributes import special_method
from yolk._python.hooks import Hooks
from yolk._python.models import MODELS, Args, Kwargs, Then, models
from yolk._python.names import Globals
from yolk._python.tracer import Tracer
from yolk._python.values import (
    IMMUTABLE_TYPE,
    Bound,
    Inlined,
    Ref,
    holds,
    is_fixed,
    is_made,
    is_named_tuple,
    is_stand_in,
    kind_of,
    made,
)
from yolk._rewrite import forms
from yolk._rewrite.source import NoSource
from yolk._trace import purity
from yolk._trace.places import installed_package, package_of
from yolk._trace.table import Declined
from yolk._trace.trace import refuse
from yolk._trace.traced import Traced, is_real

# Their Python is followed when it is given the function's own objects, as by `dataclasses.replace`.
_FOLLOWED_LIBRARIES = ("collections", "dataclasses")
# What `contextmanager` makes. Its methods are followed, to get to the user's generator.
_CONTEXT_CLASS = type(contextlib.contextmanager(iter)(()))  # type: ignore[arg-type]
# Their functions may ask which exception is being handled.
_INSPECTORS = ("sys", "traceback", "logging", "inspect")


def stage(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """What the call gives, or the deferred code that finds that. Raises for a host call."""
    kind = type(function)
    if kind is Bound:
        return stage(tracer, function.function, (function.owner, *args), kwargs)
    if kind is Ref:
        return _call_object(tracer, function, args, kwargs)
    if is_stand_in(function):
        raise Declined
    is_method = kind in (types.MethodDescriptorType, types.WrapperDescriptorType)
    if is_method and args and is_real(args[0], Traced) and not pure.is_early(args):
        return arrays.call_method(tracer, function.__name__, args, kwargs)
    if (model := MODELS.get(function)) is not None:
        return model(tracer, *args, **kwargs)
    if pure.is_listed(function):
        return pure.call(tracer, function, args, kwargs)
    function, args = arrays.bound_to_numpy(function, args)
    if arrays.is_modelled(function):
        return arrays.call(tracer, function, args, kwargs)
    if isinstance(function, type):
        return _instantiate(tracer, function, args, kwargs)
    if kind is types.FunctionType:
        return _call_function(tracer, function, args, kwargs)
    return _leave_to_library(tracer, getattr(function, "__module__", ""), function, args, kwargs)


def _call_object(tracer: Tracer, x: Ref, args: Args, kwargs: Kwargs) -> Any:
    state, kind = tracer.state, x.kind
    if kind is types.FunctionType:
        if x.step is None:
            return Then(_run, tracer, x.contents, args, kwargs)
        return _call_function(tracer, x, args, kwargs)
    if kind is types.MethodType:
        return stage(
            tracer, Bound(state.slot(x, "__func__"), state.slot(x, "__self__")), args, kwargs
        )
    if kind is types.BuiltinMethodType:
        owner, name = state.slot(x, "__self__"), state.slot(x, "__name__")
        return stage(tracer, Bound(special_method(tracer, owner, name), owner), args, kwargs)
    if is_made(x, functools.partial):
        function, first, named = x.contents
        return stage(tracer, function, (*first, *args), named | kwargs)
    if issubclass(kind, Inlined):
        return stage(
            tracer, state.item(state.attributes(x), "__wrapped__", str(x.step)), args, kwargs
        )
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


def _run(tracer: Tracer, rewritten: Any, args: Args, kwargs: Kwargs) -> Any:
    with tracer.limits.deeper():
        result = rewritten(*args, **kwargs)
    return made(result) if type(result) is types.GeneratorType and not tracer.is_over else result


class _Definition(NamedTuple):
    code: types.CodeType
    scope: Globals

    @property
    def module(self) -> Any:
        return self.scope.names.get("__name__")

    @property
    def is_generated(self) -> bool:
        """By `dataclass` or `namedtuple`."""
        by_dataclass = self.code.co_qualname.startswith("__create_fn__")
        return by_dataclass or str(self.module).startswith("namedtuple_")


def _definition(tracer: Tracer, function: Any) -> _Definition:
    """A function that is made anew for each call, as a lambda is, passes the same guards."""
    ref, trace = tracer.reader.ref(function), tracer.trace

    def read() -> _Definition:
        assert ref.step is not None
        code = tracer.state.slot(ref, "__code__", str(ref.step))
        names, builtins = (steps.attribute(ref.step, x) for x in ("__globals__", "__builtins__"))
        scope = Globals(trace.peek(names), trace.peek(builtins))
        if ref.step.opcode != "constant":
            trace.script.require("is", names, scope.names)
        return _Definition(code, scope)

    return tracer.reader.once((_Definition, ref), read)  # type: ignore[no-any-return]


def is_users(module: Any, home: str) -> bool:
    return not package_of(module) and installed_package(module) in ("", home)


def follows(tracer: Tracer, function: Any) -> bool:
    """Whether it is a function of the user's."""
    if type(function) is types.FunctionType:  # It is pinned, and so a library's.
        return function.__qualname__.startswith(_CONTEXT_CLASS.__name__)
    if type(function) is not Ref or not issubclass(function.kind, types.FunctionType | Inlined):
        return False
    if function.step is None or function.kind is not types.FunctionType:
        return True
    found = _definition(tracer, function)
    if is_users(found.module, tracer.job.lessons.home):
        return not found.is_generated
    # A library's decorator is followed, to get to the user's function inside it.
    return follows(tracer, tracer.state.item(tracer.state.attributes(function), "__wrapped__"))


def _call_function(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    code, _ = definition = _definition(tracer, function)
    if follows(tracer, function):
        try:
            return Then(_run, tracer, _rewritten(tracer, function, definition), args, kwargs)
        except NoSource as problem:
            return no_source.call(tracer, function, code, str(problem), args, kwargs)
    if definition.is_generated and code.co_name == "__init__":
        return _initialize_dataclass(tracer, code, args, kwargs)
    package = package_of(definition.module)
    # A library's function is followed as a trial. If it needs Python at all, it is left to Python.
    may_follow = package in _FOLLOWED_LIBRARIES or not package
    is_tried = may_follow and holds((*args, *kwargs.values()), _is_traced_or_own)
    if is_tried and tracer.trace.journal.ask(lambda: code not in tracer.job.lessons.opaque):
        rewritten = _rewritten(tracer, function, definition)

        def run() -> Any:
            with tracer.unbroken(code):
                return _run(tracer, rewritten, args, kwargs)

        if not code.co_flags & inspect.CO_GENERATOR:
            return Then(run)
    return _leave_to_library(tracer, definition.module, function, args, kwargs)


def _is_traced_or_own(x: Any) -> bool:
    return is_real(x, Traced) or (
        type(x) is Ref and (x.step is None or hasattr(x.kind, "__dataclass_fields__"))
    )


def _leave_to_library(
    tracer: Tracer, module: Any, function: Any, args: Args, kwargs: Kwargs
) -> Any:
    if tracer.is_handling_exception and package_of(module) in _INSPECTORS:
        refuse(f"it uses {package_of(module)} while it handles an exception")
    if any(follows(tracer, x) for x in (*args, *kwargs.values())):
        name = str(function.step) if type(function) is Ref else purity.name_of(function)
        tracer.leave_to_python(f"it passes a function to {name}", "compile that function by itself")
    raise Declined


def _rewritten(tracer: Tracer, function: Any, definition: _Definition) -> Any:
    ref, (code, scope) = tracer.reader.ref(function), definition

    def make() -> Any:
        hooks = Hooks(tracer, function, code.co_freevars, scope)
        rewritten = forms.traced(code, scope.names, hooks)
        rewritten.__defaults__ = _defaults(tracer, ref, code) if code.co_argcount else None
        if code.co_kwonlyargcount:
            named = tracer.state.slot(ref, "__kwdefaults__")
            rewritten.__kwdefaults__ = containers.shallow_copy(tracer, named)
        return rewritten

    return tracer.reader.once((Hooks, ref), make)


def _defaults(tracer: Tracer, function: Ref, code: types.CodeType) -> Any:
    """Guarded by the identity of their tuple if they are all fixed, which is quicker."""
    assert function.step is not None
    trace, step = tracer.trace, steps.attribute(function.step, "__defaults__")
    defaults = trace.journal.ask(lambda: x if is_fixed(x := trace.sample(step)) else MISSING)
    # A function that is defined inside another gets a new tuple each time.
    if defaults is MISSING or (defaults and "<locals>" in code.co_qualname):
        return tracer.state.slot(function, "__defaults__")
    trace.script.require("is", step, defaults)
    return defaults


def _instantiate(tracer: Tracer, kind: type, args: Args, kwargs: Kwargs) -> Any:
    reader = tracer.reader
    new, initializer = (reader.class_attribute(kind, name) for name in ("__new__", "__init__"))
    if reader.class_attribute(type(kind), "__call__") is not vars(type)["__call__"]:
        raise Declined
    if is_named_tuple(kind) and new.__func__.__module__.startswith("namedtuple_"):
        return new.__func__(kind, *args, **kwargs)
    if kind is types.SimpleNamespace and not args:
        return Ref(kind, contents=dict(kwargs))
    is_plain = new is vars(object)["__new__"] and not inspect.isabstract(kind)
    is_plain &= (
        not kind.__flags__ & IMMUTABLE_TYPE and reader.class_attribute(kind, "__del__") is MISSING
    )
    is_known = dataclasses.is_dataclass(kind) or kind is _CONTEXT_CLASS
    if not is_plain or not (is_known or is_users(kind.__module__, tracer.job.lessons.home)):
        return _leave_to_library(tracer, kind.__module__, kind, args, kwargs)
    instance = Ref(kind, contents={})
    return Then(lambda: (tracer.do(initializer, instance, *args, **kwargs), instance)[1])


@models(object.__init__)
def _initialize_object(tracer: Tracer, instance: Any, /) -> None:
    kind_of(instance)


@models(tuple.__new__)
def _new_tuple(tracer: Tracer, kind: type, items: Any, /) -> Any:
    if not is_named_tuple(kind):
        raise Declined
    return Then(lambda: tuple.__new__(kind, tracer.do(tuple, items)))


def _initialize_dataclass(tracer: Tracer, code: types.CodeType, args: Args, kwargs: Kwargs) -> Then:
    """What the `__init__` that `dataclass` writes does."""
    instance, classes = args[0], kind_of(args[0]).__mro__
    kind: Any = next(x for x in classes if getattr(vars(x).get("__init__"), "__code__", 0) is code)
    given = inspect.signature(kind.__init__).bind(*args, **kwargs).arguments
    fields = dataclasses.fields(kind)
    if set(given) - {code.co_varnames[0]} - {x.name for x in fields} or len(fields) < len(
        [x for x in kind.__dataclass_fields__.values() if x._field_type.name != "_FIELD_CLASSVAR"]
    ):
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
