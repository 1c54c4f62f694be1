"""Functions written in Python: which are followed, and calling their rewritten form."""

import contextlib
import inspect
import types
from typing import Any, NamedTuple

from yolk._call import steps
from yolk._native import MISSING
from yolk._python import containers, no_source, records
from yolk._python.hooks import Hooks
from yolk._python.job import Reason
from yolk._python.models import Args, Kwargs, Then
from yolk._python.names import Globals
from yolk._python.tracer import Tracer
from yolk._python.values import (
    Inlined,
    Ref,
    holds,
    is_fixed,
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
CONTEXT_CLASS = type(contextlib.contextmanager(iter)(()))
# Their functions only look at a function that they are given.
_ONLOOKERS = ("builtins", "inspect")
# Their functions may ask which exception is being handled.
_INSPECTORS = ("sys", "traceback", "logging", "inspect")


def run(tracer: Tracer, rewritten: Any, args: Args, kwargs: Kwargs) -> Any:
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
        return function.__qualname__.startswith(CONTEXT_CLASS.__name__)
    if type(function) is not Ref or not issubclass(function.kind, types.FunctionType | Inlined):
        return False
    if function.step is None or function.kind is not types.FunctionType:
        return True
    found = _definition(tracer, function)
    if is_users(found.module, tracer.job.lessons.home):
        return not found.is_generated
    # A library's decorator is followed, to get to the user's function inside it.
    return follows(tracer, tracer.state.item(tracer.state.attributes(function), "__wrapped__"))


def call(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    code, _ = definition = _definition(tracer, function)
    if follows(tracer, function):
        try:
            return Then(run, tracer, _rewritten(tracer, function, definition), args, kwargs)
        except NoSource as problem:
            return no_source.call(tracer, function, code, str(problem), args, kwargs)
    if definition.is_generated and code.co_name == "__init__":
        return records.initialize_dataclass(tracer, code, args, kwargs)
    package = package_of(definition.module)
    # A library's function is followed as a trial. If it needs Python at all, it is left to Python.
    may_follow = package in ("", *_FOLLOWED_LIBRARIES) and not code.co_flags & inspect.CO_GENERATOR
    is_tried = may_follow and holds((*args, *kwargs.values()), _is_traced_or_own)
    if is_tried and tracer.trace.journal.ask(lambda: code not in tracer.job.lessons.opaque):
        return Then(_try, tracer, code, _rewritten(tracer, function, definition), args, kwargs)
    return leave_to_library(tracer, definition.module, function, args, kwargs)


def _try(tracer: Tracer, code: types.CodeType, rewritten: Any, args: Args, kwargs: Kwargs) -> Any:
    with tracer.unbroken(code):
        try:
            return run(tracer, rewritten, args, kwargs)
        except Exception:
            tracer.abandon(Reason.RAISES)


def _is_traced_or_own(x: Any) -> bool:
    return is_real(x, Traced) or (
        type(x) is Ref and (x.step is None or hasattr(x.kind, "__dataclass_fields__"))
    )


def leave_to_library(tracer: Tracer, module: Any, function: Any, args: Args, kwargs: Kwargs) -> Any:
    if tracer.is_handling_exception and package_of(module) in _INSPECTORS:
        refuse(f"it uses {package_of(module)} while it handles an exception")
    may_call = package_of(module) not in _ONLOOKERS
    if may_call and any(follows(tracer, x) for x in (*args, *kwargs.values())):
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
