"""Gives the function a stand-in for all that it reads from Python, and guards each reading.

Arguments, globals, closures and attributes all come through `Reader.read`, with the step by which
a later call finds the same thing. The function never touches an object that can change.
"""

import collections
import functools
import operator
from collections.abc import Callable
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._call.steps import Step
from yolk._trace import bytecode, foreign, functions, libraries, objects, opaque, python_builtins
from yolk._trace.array import built, unwrapped
from yolk._trace.buffers import Buffers, Region
from yolk._trace.bytecode import Use
from yolk._trace.fixed import IMMUTABLE, INEXACT, is_fixed
from yolk._trace.number import Number
from yolk._trace.trace import KNOWN, Original, Trace, give_up
from yolk._trace.traced import is_real

_DICTS = (dict, collections.OrderedDict, collections.defaultdict)
_CACHED_FUNCTION = type(functools.lru_cache(abs))


class Reader:
    def __init__(self, trace: Trace, regions: list[Region]) -> None:
        self.trace = trace
        self.script = trace.script
        self.buffers = Buffers(trace, regions)
        self.functions = functions.Functions(self)
        self.objects = objects.Objects(self)
        # Each container's stand-in, and a copy of what it held at first.
        self.containers: list[tuple[Original, Any]] = []
        self.compares_identity = False
        self.appends: list[Callable[[], object]] = []  # To do once, if the trace succeeds.
        self._grown: set[int] = set()
        self._seen: dict[int, Original] = {}  # By the real object's id.

    def follow(self, function: Any) -> Any:
        """The stand-in for a callable that yolk's own code holds, if it is not one already."""
        if id(function) in self.trace.originals or self.functions.is_traced(function):
            return function
        return self.read(function, steps.constant(function, getattr(function, "__name__", "self")))

    def read(self, real: Any, step: Step) -> Any:
        """The stand-in for `real`, which `step` yields now."""
        kind = type(real)
        if kind is float and step.opcode != "constant":
            self.script.require("type", step, float)
            return Number(self.trace.add_float(step, real), float)
        if kind in (np.float32, np.float64):
            self.script.require("type", step, kind)
            value = self.trace.add_float(step, float(real))
            return unwrapped(built("cast", value, "f32" if kind is np.float32 else "f64"))
        if issubclass(kind, set | frozenset) and not all(map(is_fixed, real)):
            return libraries.read(self, real, step)
        if issubclass(kind, IMMUTABLE):
            self.script.require("equal", step, real)
            return real
        if issubclass(kind, INEXACT):
            self.script.require("type", step, kind)
            self.script.require("equal", steps.call(repr, step, spelling="{0}"), repr(real))
            return real
        if issubclass(kind, tuple):
            return self._read_tuple(real, step)
        if kind is slice:
            self.script.require("type", step, slice)
            return slice(*self._attributes(real, step, "start", "stop", "step"))
        if (seen := self._seen.get(id(real))) is not None:
            self.script.require_of("same", (seen.step, step))
            return seen.stand_in
        return self._read_object(real, step)

    def _read_object(self, real: Any, step: Step) -> Any:
        kind = type(real)
        if issubclass(kind, np.ndarray):
            return self.remember(self.buffers.read(real, step), real, step)
        if kind in (list, set, *_DICTS):
            return self._read_container(real, step)
        if kind is FunctionType and functions.is_followed(real):
            return self.functions.read(real, step)
        if kind is MethodType and functions.is_followed(real.__func__):
            self.script.require("type", step, kind)
            return MethodType(*self._attributes(real, step, "__func__", "__self__"))
        if issubclass(kind, functions.Inlined) or (
            kind is _CACHED_FUNCTION and functions.is_followed(real.__wrapped__)
        ):
            self.script.require("type", step, kind)
            return self.read(real.__wrapped__, steps.attribute(step, "__wrapped__", str(step)))
        if issubclass(kind, functools.partial):
            self.script.require("type", step, kind)
            function, args, keywords = self._attributes(real, step, "func", "args", "keywords")
            return functools.partial(function, *args, **keywords)
        if issubclass(kind, ModuleType):
            self.script.require("is", step, real)
            return self.remember(libraries.Module(self, real, str(step)), real, step)
        if objects.is_mirrored(real if issubclass(kind, type) else kind):
            return self.objects.read(real, step)
        return libraries.read(self, real, step)

    def remember(self, stand_in: Any, real: Any, step: Step) -> Any:
        """Have `real` read as `stand_in` from now on, and `stand_in` be returned as `real`."""
        self._seen[id(real)] = self.trace.originals[id(stand_in)] = Original(stand_in, real, step)
        return stand_in

    def load(self, real: Any, step: Step, frame: FrameType) -> tuple[Any, bool]:
        """`read`, for the name or attribute that `frame` is loading; and if it suits any use."""
        if type(real) in functions.GROWABLE and bytecode.use_in(frame) is Use.GROW:
            return self.grown(real, step), False
        return self.read(real, step), True

    def for_use(self, stand_in: Any, frame: FrameType) -> Any:
        """Classes and ufuncs stay themselves, as for `dtype=float`, but for a call."""
        if type(stand_in) is np.ufunc and bytecode.use_in(frame) is not Use.OTHER:
            return libraries.Ufunc(stand_in)
        if is_real(stand_in, type) and (use := bytecode.use_in(frame)) in bytecode.CALLS:
            return python_builtins.called(stand_in, use) or libraries.called(stand_in)
        return stand_in

    def grown(self, real: Any, step: Step) -> Any:
        """For a container that is only added to, so that what it holds needs no guard."""
        if id(real) in self._seen:
            return self.read(real, step)
        self.script.require("type", step, type(real))
        self._grown.add(id(real))
        return opaque.Grown(self, real, step)

    def made(self, real: Any, step: Step | None = None, level: int = KNOWN) -> Any:
        """The stand-in for a library's result if that is an object that computes, or else None.

        With a `step`, each call makes its own, and `real` is only a sample.
        """
        if not foreign.computes(type(real)):
            return None
        if step is None:
            return foreign.Constant(self, real)
        conformed = steps.call(foreign.conformer(real), step, spelling="{0}")
        return foreign.Made(self, real, conformed, level)

    def require_distinct(self, originals: list[Original]) -> None:
        """Guard that these are different objects at a later call too."""

        def count(*given: object) -> int:
            return len(set(map(id, given)))

        if len(originals) > 1:
            spelling = "which objects are the same"
            counted = steps.call(count, *[x.step for x in originals], spelling=spelling)
            self.script.require("equal", counted, len(originals))

    def changed_containers(self) -> list[Original]:
        return [x for x, before in self.containers if not _holds_the_same(x.stand_in, before)]

    def _attributes(self, real: Any, step: Step, *names: str) -> list[Any]:
        return [self.read(getattr(real, name), steps.attribute(step, name)) for name in names]

    def _elements(self, real: Any, step: Step) -> list[Any]:
        self.script.require("length", step, type(real), len(real))
        return [self.read(x, steps.element(step, i)) for i, x in enumerate(real)]

    def _read_tuple(self, real: tuple[Any, ...], step: Step) -> Any:
        kind: Any = type(real)
        if kind is tuple:
            return tuple(self._elements(real, step))
        if not hasattr(kind, "_fields") or getattr(real, "__dict__", None):
            return libraries.read(self, real, step)
        return tuple.__new__(self.read(kind, steps.constant(kind)), self._elements(real, step))

    def _read_container(self, real: Any, step: Step) -> Any:
        if id(real) in self._grown:
            give_up(f"adds to {step}, and then reads it")
        kind = type(real)
        copy = self.remember(kind(), real, step)
        if kind is list:
            copy += self._elements(real, step)
        elif kind is set:
            self.script.require("equal", step, set(real))
            copy |= real
        else:
            self.script.require("length", step, kind, len(real))
            if kind is collections.OrderedDict:
                self.script.require("equal", steps.call(tuple, step, spelling="{0}"), tuple(real))
            else:
                self.script.require("keys", step, tuple(real))
            if kind is collections.defaultdict:
                (copy.default_factory,) = self._attributes(real, step, "default_factory")
            for key, value in list(real.items()):
                copy[self._read_key(key)] = self.read(value, steps.item(step, key))
        self.containers.append((self._seen[id(real)], copy.copy()))
        return copy

    def _read_key(self, key: Any) -> Any:
        if type(key) is tuple:
            return tuple(map(self._read_key, key))
        return key if is_real(key, IMMUTABLE + INEXACT) else self.read(key, steps.constant(key))


def _holds_the_same(container: Any, before: Any) -> bool:
    if type(container) is set:
        return bool(container == before)
    if is_real(container, dict):
        container, before = [*container, *container.values()], [*before, *before.values()]
    return len(container) == len(before) and all(map(operator.is_, container, before))
