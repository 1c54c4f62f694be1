"""Functions that cannot be rewritten, as when they were typed at a prompt.

One is normally a host call. Where a derivative has to go through it, or its program is to be shown,
its own code runs over the stand-ins of its arguments. All else that it reads or changes is real,
with no guards, so such a trace serves one call alone.
"""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from yolk._python import arrays, containers
from yolk._python.models import MODELS, Args, Kwargs, Then
from yolk._python.tracer import Tracer
from yolk._python.values import (
    Bound,
    Inlined,
    Ref,
    has_parts,
    is_fixed,
    is_stand_in,
    made,
    map_parts,
)
from yolk._trace.places import Place, package_of, user_frames
from yolk._trace.table import Declined
from yolk._trace.trace import refuse
from yolk._trace.traced import any_traced

_ROUTED_MODULES = ("numpy", "scipy", "math", "yolk")


def call(
    tracer: Tracer, function: Any, code: Any, problem: str, args: Args, kwargs: Kwargs
) -> Then:
    """`problem` says why the code cannot be rewritten."""
    trace = tracer.trace
    if not (trace.variables or trace.is_for_reading):
        cause = f"{code.co_name} cannot be traced, since {problem}"
        advice = "define it in a file or a notebook" if "source" in problem else ""
        if not user_frames():
            refuse(cause, advice, Place.of(code))
        tracer.leave_to_python(cause, advice)
        raise Declined
    return Then(_Session(tracer).run, function, args, kwargs)


class _Session:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._overlays: dict[int, _Overlay] = {}

    def run(self, function: Any, args: Args, kwargs: Kwargs) -> Any:
        tracer, trace = self._tracer, self._tracer.trace
        tracer.flush()
        tracer.is_replayable = False
        outer, trace.look = trace.look, self._call
        try:
            named = {name: self.exposed(x) for name, x in kwargs.items()}
            return self.absorbed(self.exposed(function)(*map(self.exposed, args), **named))
        finally:
            trace.look = outer
            for overlay in self._overlays.values():
                overlay.write_back()

    def exposed(self, x: Any) -> Any:
        """As code that was not rewritten takes it."""
        if has_parts(x):
            return map_parts(self.exposed, x)
        if type(x) is Bound:
            return types.MethodType(self.exposed(x.function), self.exposed(x.owner))
        if type(x) is not Ref:
            return self.routed(x)
        if x.step is not None:
            return self.routed(self._tracer.trace.sample(x.step))
        if x.kind is list:
            return list(map(self.exposed, x.contents))
        if type(x.contents) is not dict:
            return self._through_tracer(x)
        items = {key: self.exposed(value) for key, value in x.contents.items()}
        if x.kind is dict:
            return items
        instance = x.kind.__new__(x.kind)  # type: ignore[call-overload]
        for name, value in items.items():
            object.__setattr__(instance, name, value)
        return instance

    def absorbed(self, x: Any) -> Any:
        """The other way round."""
        if has_parts(x):
            return map_parts(self.absorbed, x)
        if type(x) is list:
            return made(list(map(self.absorbed, x)))
        if type(x) is dict:
            return self._tracer.do(containers.make_dict, *self.absorbed(tuple(x.items())))
        if is_stand_in(x) or is_fixed(x):
            return x
        if type(x) is np.ndarray:
            x = x.copy()  # The code may change it before the segment reads it.
        elif any_traced(attributes := getattr(x, "__dict__", {})) and not callable(x):
            return Ref(type(x), contents={key: self.absorbed(y) for key, y in attributes.items()})
        return self._tracer.reader.constant(getattr(x, "_yolk_real", x))

    def routed(self, x: Any) -> Any:
        """NumPy does not ask a stand-in about `np.zeros(3)` or `np.array([x, y])`."""
        if is_stand_in(x):
            return x
        if isinstance(x, types.ModuleType) and package_of(x.__name__) in _ROUTED_MODULES:
            return _Module(x, self.routed)
        if type(x) is types.FunctionType and not package_of(x.__globals__.get("__name__")):
            return self._overlaid(x)
        is_function = isinstance(x, types.FunctionType | types.BuiltinFunctionType | type(np.sum))
        is_builtin = getattr(x, "__module__", None) == "builtins"
        if issubclass(type(x), Inlined) or (
            is_function and not is_builtin and (x in MODELS or arrays.is_modelled(x))
        ):
            return self._through_tracer(x)
        return x

    def _overlaid(self, function: types.FunctionType) -> types.FunctionType:
        names = function.__globals__
        overlay = self._overlays.setdefault(id(names), _Overlay(names, self.routed))
        copy = types.FunctionType(
            function.__code__, overlay, None, function.__defaults__, function.__closure__
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        vars(copy).update(vars(function), _yolk_real=function)
        return copy

    def _through_tracer(self, function: Any) -> Callable[..., Any]:
        return functools.partial(self._call, function)

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        named = {name: self.absorbed(x) for name, x in kwargs.items()}
        return self.exposed(self._tracer.do(*self.absorbed((function, *args)), **named))


class _Module:
    def __init__(self, module: types.ModuleType, route: Callable[[Any], Any]) -> None:
        vars(self).update(_yolk_real=module, _yolk_route=route)

    def __getattr__(self, name: str) -> Any:
        return self._yolk_route(getattr(self._yolk_real, name))


class _Overlay(dict[str, Any]):
    """Python loads a global through `__getitem__`, but stores one straight into the dict."""

    def __init__(self, names: dict[str, Any], route: Callable[[Any], Any]) -> None:
        super().__init__(names)
        self._names, self._route, self._before = names, route, dict(names)

    def __getitem__(self, name: str) -> Any:
        self.write_back()
        builtins = getattr(self._names["__builtins__"], "__dict__", self._names["__builtins__"])
        return self._route(self._names[name] if name in self._names else builtins[name])

    def write_back(self) -> None:
        for name, value in self.items():
            if self._before.get(name, self) is not value:
                self._names[name] = self._before[name] = value
