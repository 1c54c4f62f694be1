"""Stand-ins for the user's classes and their instances.

A class gets a mirror, whose attributes are read from it when first used, so that its methods are
followed like any function. An instance from outside is one of the mirror that is filled likewise.
"""

import abc
import argparse
import functools
import sys
import types
import typing
from typing import TYPE_CHECKING, Any

from yolk import _native
from yolk._call import steps
from yolk._call.steps import Step
from yolk._trace.functions import refuse_rebinding
from yolk._trace.trace import current, give_up, package_of
from yolk._trace.traced import is_real

if TYPE_CHECKING:
    from yolk._trace.reader import Reader

_MISSING = _native.MISSING
_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8
_NAMESPACES = (types.SimpleNamespace, argparse.Namespace)
# A library's classes that hold no state but attributes.
_PLAIN_BASES = (object, tuple, abc.ABC, typing.Generic, *argparse.Namespace.__mro__, *_NAMESPACES)
_NOT_MIRRORED = ("__dict__", "__weakref__", "__slots__", "__init_subclass__", "_abc_impl")
_WRAPPERS = (types.FunctionType, property, classmethod, staticmethod)


def _is_users(kind: type) -> bool:
    is_python = kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
    return is_python and (not package_of(kind.__module__) or "__dataclass_fields__" in vars(kind))


def is_mirrored(kind: type) -> bool:
    # A class that NumPy's protocols know, such as a data frame, has a meaning of its own.
    return (
        (_is_users(kind) or kind in _NAMESPACES)
        and type(kind) in (type, abc.ABCMeta)
        and all(_is_users(base) or base in _PLAIN_BASES for base in kind.__mro__)
        and not any(hasattr(kind, name) for name in ("__array__", "__array_ufunc__", "__del__"))
    )


class Mirror(abc.ABCMeta):
    def __setattr__(cls, name: str, value: Any) -> None:
        if id(cls) not in current().originals:
            super().__setattr__(name, value)
        elif getattr(cls, name, _MISSING) is not value:
            refuse_rebinding(f"the attribute '{name}'")


class _ClassAttribute:
    def __init__(self, reader: "Reader", owner: type, name: str) -> None:
        self._reader, self._real = reader, vars(owner)[name]
        self._step = steps.item(steps.constant(vars(owner)), name, f"{owner.__name__}.{name}")

    @functools.cached_property
    def stand_in(self) -> Any:
        reader, real, kind = self._reader, self._real, type(self._real)
        if kind is types.FunctionType or not hasattr(kind, "__get__"):
            return reader.read(real, self._step)
        reader.script.require("is", self._step, real)
        if kind is property:
            return property(*map(reader.follow, (real.fget, real.fset, real.fdel)))
        if kind in (classmethod, staticmethod):
            return kind(reader.follow(real.__func__))
        if kind is functools.cached_property:
            return property(lambda _: give_up(f"sets the cached property '{real.attrname}'"))
        return real if kind.__name__ == "_tuplegetter" else reader.read(real, self._step)

    def __get__(self, instance: object, owner: type) -> Any:
        found = self.stand_in
        return (
            type(found).__get__(found, instance, owner)
            if hasattr(type(found), "__get__")
            else found
        )


class _DataAttribute(_ClassAttribute):
    def __set__(self, instance: object, value: object) -> None:
        self.stand_in.__set__(instance, value)


class _Outside:
    """What an instance from outside has over one that the function made."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return type(self).__bases__[1]
        reader, frame = current().reader, sys._getframe(1)
        found = reader.objects.load(self, name, frame)
        return reader.for_use(super().__getattribute__(name) if found is _MISSING else found, frame)

    def __setattr__(self, name: str, value: Any) -> None:
        # `self.w -= x` writes into the array, and then binds the name to it again.
        if getattr(self, name, _MISSING) is not value:
            refuse_rebinding(f"the attribute '{name}'")

    def __delattr__(self, name: str) -> None:
        refuse_rebinding(f"the attribute '{name}'")


class Objects:
    def __init__(self, reader: "Reader") -> None:
        self._reader = reader
        self._outside_classes: dict[type, type] = {}
        # By the stand-in's id, the attributes that were looked for in the instance itself.
        self._loaded: dict[int, dict[str, Any]] = {}

    def read(self, real: Any, step: Step) -> Any:
        reader = self._reader
        if is_real(real, type):
            reader.script.require("is", step, real)
            return real if real in _NAMESPACES else self._mirror(real, step)
        kind = type(real)
        reader.script.require("type", step, kind)
        mirror = reader.read(kind, steps.constant(kind, kind.__name__))
        if kind not in self._outside_classes:
            self._outside_classes[kind] = Mirror(kind.__name__, (_Outside, mirror), {})
        base = types.SimpleNamespace if issubclass(kind, types.SimpleNamespace) else object
        instance: Any = base.__new__(self._outside_classes[kind])
        self._loaded[id(instance)] = {}
        return reader.remember(instance, real, step)

    def _mirror(self, real: type, step: Step) -> type:
        reader = self._reader
        bases = [reader.read(base, steps.constant(base, base.__name__)) for base in real.__bases__]
        attributes = steps.constant(vars(real), real.__name__)
        reader.script.require("length", attributes, types.MappingProxyType, len(vars(real)))
        names = {"__qualname__": real.__qualname__}
        for name, value in vars(real).items():
            if name in _NOT_MIRRORED or type(value) is types.MemberDescriptorType:
                continue
            if name.startswith("__") and not (is_real(value, _WRAPPERS) or callable(value)):
                names[name] = value
            else:
                kind = _DataAttribute if hasattr(type(value), "__set__") else _ClassAttribute
                names[name] = kind(reader, real, name)  # type: ignore[assignment]
        mirror = Mirror(real.__name__, tuple(bases), names)
        reader.remember(mirror, real, step)
        return mirror

    def load(self, instance: Any, name: str, frame: types.FrameType) -> Any:
        """What an instance from outside itself holds under that name, or MISSING."""
        reader, loaded = self._reader, self._loaded[id(instance)]
        _, real, step = reader.trace.originals[id(instance)]
        if name == "__dict__":
            return reader.read(vars(real), steps.attribute(step, name))
        if name in loaded:
            return loaded[name]
        in_class = next((vars(k)[name] for k in type(real).__mro__ if name in vars(k)), None)
        if type(in_class) is types.MemberDescriptorType:
            value, found = getattr(real, name, _MISSING), steps.attribute(step, name)
        elif hasattr(type(in_class), "__set__") or not hasattr(real, "__dict__"):
            return _MISSING
        else:
            value = vars(real).get(name, _MISSING)
            found = steps.item(steps.attribute(step, "__dict__"), name, f"{step}.{name}")
        if value is _MISSING:
            reader.script.require("is", found, _MISSING)
            loaded[name] = _MISSING
            return _MISSING
        stand_in, suits_any_use = reader.load(value, found, frame)
        if suits_any_use:
            loaded[name] = stand_in
        return stand_in

    def check_unchanged(self) -> None:
        """Refuse a function that has gone around `__setattr__`."""
        for key in self._loaded:
            for name in object.__getattribute__(
                self._reader.trace.originals[key].stand_in, "__dict__"
            ):
                refuse_rebinding(f"the attribute '{name}'")
