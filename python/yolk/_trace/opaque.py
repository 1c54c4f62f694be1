"""Stand-ins for objects that a trace cannot see into, and the little that some of them may do."""

import inspect
import logging
import random
import sys
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from yolk._call.steps import Step
from yolk._trace import host
from yolk._trace.number import depends_on_arrays
from yolk._trace.table import Handlers, guarded
from yolk._trace.trace import give_up, refuse
from yolk._trace.traced import ARITHMETIC, COMPARISONS, any_traced, is_real, leaves

if TYPE_CHECKING:
    from yolk._trace.reader import Reader


def is_function(real: Any) -> bool:
    return callable(real) and inspect.isroutine(real)


def refuse_draw(*_: Any, **__: Any) -> NoReturn:
    refuse(
        "a random draw would be the same at every call",
        "draw the numbers outside the function and pass them in",
    )


class Opaque:
    """An object that a trace cannot see into. It may be passed around, and no more."""

    def __init__(self, reader: "Reader", real: Any, step: Step) -> None:
        vars(self).update(_reader=reader, _real=real, _step=step)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(self._real, name):
            raise AttributeError(name)
        return self._attribute(name)

    def _attribute(self, name: str) -> Any:
        self._stop()

    def _stop(self, *_: Any, **__: Any) -> NoReturn:
        give_up(f"uses {self._step}, which is a {type(self._real).__name__}")


for _name in (
    *("call", "setattr", "getitem", "setitem", "iter", "next", "len", "contains", "bool", "float"),
    *("index", "str", "repr", "format", "array", "enter", "exit", "neg", "reduce_ex"),
    *COMPARISONS,
    *ARITHMETIC,
    *[f"r{name}" for name in ARITHMETIC],
):
    setattr(Opaque, f"__{_name}__", Opaque._stop)


class Grown(Opaque):
    """A container that is added to. Traced values go in at each call, and others only now."""

    def _attribute(self, name: str) -> Any:
        def grow(item: Any) -> None:
            if any_traced(item):
                host.defer(host.method_named(name), (self, item), {})
            else:
                self._reader.appends.append(partial(getattr(self._real, name), item))

        return grow if name in ("append", "extend", "add") else self._stop()


class _Generator(Opaque):
    def _attribute(self, name: str) -> Any:
        return refuse_draw


class _Sink(Opaque):
    """A logger or a stream. What goes to it does so at each call, as with `print`."""

    def _attribute(self, name: str) -> Any:
        if name not in ("debug", "info", "warning", "error", "critical", "log", "write", "flush"):
            self._stop()
        return lambda *args, **kwargs: host.defer(host.method_named(name), (self, *args), kwargs)


class _Subscripted(Opaque):
    """`np.mgrid`, `np.ogrid`, `np.r_` or `np.c_`."""

    def __getitem__(self, key: Any) -> Any:
        parts = key if type(key) is tuple else (key,)
        is_plain = not any(type(part) in (str, slice) for part in parts)
        if is_plain and any(map(depends_on_arrays, leaves(parts))):
            if self._real is np.r_ and max(map(np.ndim, parts)) < 2:
                return guarded(Handlers.function, np.concatenate, (parts, None), {})
            if self._real is np.c_ and max(map(np.ndim, parts)) < 3:
                return guarded(Handlers.function, np.column_stack, (parts,), {})
        return guarded(host.call, self._real.__getitem__, (key,), {})


def class_for(real: Any) -> type[Opaque]:
    name = f"{type(real).__module__}.{type(real).__name__}"
    if any(real is maker for maker in (np.mgrid, np.ogrid, np.r_, np.c_)):
        return _Subscripted
    if name.startswith("numpy.random") or is_real(real, random.Random):
        return _Generator
    if is_real(real, logging.Logger) or real is sys.stdout or real is sys.stderr:
        return _Sink
    return Opaque
