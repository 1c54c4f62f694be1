"""Getting and setting attributes, by Python's own rules of descriptors and namespaces."""

import argparse
import enum
import functools
import types
from collections import OrderedDict, defaultdict, deque
from typing import Any

import numpy as np

from yolk._call import steps
from yolk._native import MISSING
from yolk._python import containers, pure, sparse
from yolk._python.models import SPELLINGS, Then, models
from yolk._python.tracer import Tracer
from yolk._python.values import (
    Bound,
    Inlined,
    Ref,
    fixed,
    has_parts,
    is_fixed,
    is_lazy_import,
    is_made,
    is_own_iterator,
    kind_of,
)
from yolk._trace.array import doubt_of
from yolk._trace.number import Number
from yolk._trace.places import package_of
from yolk._trace.table import Declined
from yolk._trace.traced import Facet, Traced, is_real

# These have slots of their own for what `object` does.
_ORDINARY = (
    *(object, dict, list, set, frozenset, tuple, deque, OrderedDict, defaultdict, str, bytes, int),
    *(float, range, slice, BaseException, types.SimpleNamespace, types.FunctionType, np.ndarray),
    *(types.GeneratorType, functools.partial, argparse.Namespace),
)
_GETTERS = {kind.__getattribute__ for kind in _ORDINARY}
_SETTERS = {kind.__setattr__ for kind in _ORDINARY}
_FUNCTION_NAMES = ("__module__", "__name__", "__qualname__", "__doc__")
_METHOD_DESCRIPTOR = 1 << 17  # The flag of a class whose objects are bound as functions are.

SPELLINGS[getattr] = "getattr({0}, {1})"


def special_method(tracer: Tracer, x: Any, name: str) -> Any:
    """As an operator finds it: in the class, and unbound. MISSING if there is none."""
    method = tracer.reader.class_attribute(kind_of(x), name)
    if method is MISSING or method is None or _is_method(method):
        return method
    raise Declined


def _is_method(x: Any) -> bool:
    return bool(kind_of(x).__flags__ & _METHOD_DESCRIPTOR) or issubclass(kind_of(x), Inlined)


def _defines(tracer: Tracer, x: Any, *names: str) -> bool:
    if x is MISSING or is_real(x, Traced) or is_fixed(x):
        return False
    return any(tracer.reader.class_attribute(kind_of(x), name) is not MISSING for name in names)


def _bound(tracer: Tracer, found: Any, instance: Any, kind: type) -> Any:
    """`found.__get__(instance, kind)`, for what a class defines. `instance` may be MISSING."""
    if not _defines(tracer, found, "__get__"):
        return found
    descriptor = kind_of(found)
    if descriptor in (classmethod, staticmethod):
        function = tracer.reader.constant(found.__func__, found.__name__)
        return Bound(function, kind) if descriptor is classmethod else function
    if _is_method(found):
        return found if instance is MISSING else Bound(found, instance)
    if instance is MISSING:
        raise Declined
    if descriptor is property:
        return tracer.stage(tracer.reader.constant(found.fget), instance)
    is_name = kind is types.FunctionType and getattr(found, "__name__", "") in _FUNCTION_NAMES
    if descriptor is types.MemberDescriptorType or is_name:
        return _slot(tracer, instance, found)
    if descriptor.__name__ == "_tuplegetter":
        return found.__get__(instance)
    getter = special_method(tracer, found, "__get__")
    return tracer.stage(getter, found, instance, kind)


def _slot(tracer: Tracer, x: Any, member: Any) -> Any:
    if type(x) is slice:
        return member.__get__(x)
    if is_made(x, types.FunctionType) and member.__name__ in _FUNCTION_NAMES:
        return member.__get__(x.contents)
    if type(x) is Ref and x.step is None:
        return _own_attributes(x).get(member.__name__, MISSING)
    if tracer.reader.class_attribute(kind_of(x), "__getattr__") is not MISSING:
        raise Declined
    return tracer.state.slot(tracer.reader.ref(x), member.__name__)


def _own_attributes(x: Ref) -> dict[str, Any]:
    if type(x.contents) is not dict or x.kind is dict:
        raise Declined
    return x.contents


def _spelling(owner: Ref, name: str) -> str:
    return f"{owner.step}.{name}"


def _instance_attribute(tracer: Tracer, x: Any, name: str) -> Any:
    if has_parts(x) or not kind_of(x).__dictoffset__:
        return MISSING
    if type(x) is Ref and x.step is None:
        return _own_attributes(x).get(name, MISSING)
    owner = tracer.reader.ref(x)
    return tracer.state.item(tracer.state.attributes(owner), name, _spelling(owner, name))


@models(*_GETTERS)
def _ordinary_get(tracer: Tracer, x: Any, name: str) -> Any:
    if (found := _ordinary(tracer, x, fixed(name))) is MISSING:
        raise AttributeError
    return found


def _ordinary(tracer: Tracer, x: Any, name: str) -> Any:
    kind = kind_of(x)
    found = tracer.reader.class_attribute(kind, name)
    if found is vars(object)["__class__"]:
        return kind
    if issubclass(kind, enum.Enum) and name in ("name", "value") and _is_enums_own(found):
        return _instance_attribute(tracer, x, f"_{name}_")
    if name == "__dict__" and (type(x) is not Ref or x.step) and kind.__dictoffset__:
        return tracer.state.attributes(tracer.reader.ref(x))
    overrides = _defines(tracer, found, "__set__", "__delete__")
    own = MISSING if overrides else _instance_attribute(tracer, x, name)
    return _bound(tracer, found, x, kind) if own is MISSING else own


def _is_enums_own(descriptor: Any) -> bool:
    return issubclass(kind_of(descriptor), types.DynamicClassAttribute)


def _of_class(tracer: Tracer, kind: type, name: str) -> Any:
    if isinstance(kind, enum.EnumType) and name in kind.__members__:
        return kind[name]
    meta = type(kind)
    if tracer.reader.class_attribute(meta, "__getattribute__") is not type.__getattribute__:
        raise Declined
    if name in ("__name__", "__qualname__", "__module__"):
        return tracer.reader.read(steps.attribute(steps.constant(kind, kind.__name__), name))
    of_meta = tracer.reader.class_attribute(meta, name)
    if _defines(tracer, of_meta, "__set__"):
        raise Declined
    if (found := tracer.reader.class_attribute(kind, name)) is not MISSING:
        return _bound(tracer, found, MISSING, kind)
    return _bound(tracer, of_meta, kind, meta)


def _of_module(tracer: Tracer, module: types.ModuleType, name: str) -> Any:
    if module is np and name in ("fft", "random"):  # NumPy imports them at their first use.
        getattr(np, name)
    names = tracer.reader.constant(vars(module), f"vars({module.__name__})")
    spelling = "np" if module is np else module.__name__.replace("numpy.", "np.")
    found = tracer.state.item(names, name, f"{spelling}.{name}")
    if found is MISSING and (hasattr(types.ModuleType, name) or _has_hook(tracer, names)):
        raise Declined
    if type(found) is Ref and is_lazy_import(found.kind):
        raise Declined
    # Such as `np.pi`, which the optimizer should see.
    return fixed(found) if type(found) is Number and package_of(module.__name__) else found


def _has_hook(tracer: Tracer, names: Ref) -> bool:
    return tracer.state.item(names, "__getattr__") is not MISSING


def _of_value(tracer: Tracer, x: Any, name: str) -> Any:
    """Of a number, an array or a fixed value, whose class cannot change."""
    kind = kind_of(x)
    found = next((vars(k)[name] for k in kind.__mro__ if name in vars(k)), MISSING)
    if name == "__class__":
        return tracer.stage(type, x)
    if doubt := doubt_of(x):
        doubt.require_class(kind)
        x = doubt.sure
    if _is_method(found):
        return Bound(found, x)
    if not is_real(x, Traced):
        return pure.adopted(getattr(x, name)) if hasattr(x, name) else MISSING
    if found is not MISSING and name.startswith("_"):
        raise Declined
    return MISSING if found is MISSING else pure.adopted(getattr(x, name))


def look_up(tracer: Tracer, x: Any, name: str) -> Any:
    """The attribute, or MISSING. It may be deferred code, which may raise `AttributeError`."""
    if is_real(x, Facet):
        if not hasattr(type(x), "__getattr__"):
            raise Declined
        return pure.adopted(getattr(x, name))
    if is_made(x, super):
        after, instance = x.contents
        kind = instance if isinstance(instance, type) else kind_of(instance)
        found = tracer.reader.class_attribute(kind, name, after)
        return _bound(tracer, found, MISSING if kind is instance else instance, kind)
    if sparse.is_matrix(x) and (found := sparse.attribute(tracer, x, name)) is not None:
        return found
    if is_own_iterator(x):
        return _bound(tracer, tracer.reader.class_attribute(x.kind, name), x, x.kind)
    if type(x) is types.ModuleType:
        return _of_module(tracer, x, name)
    if is_real(x, type):
        found = _of_class(tracer, x, name)
    elif is_real(x, Traced) or (is_fixed(x) and not isinstance(x, enum.Enum)):
        return _of_value(tracer, x, name)
    elif (getter := special_method(tracer, x, "__getattribute__")) in _GETTERS:
        found = _ordinary(tracer, x, name)
    else:
        found = tracer.stage(getter, x, name)
    fallback = special_method(tracer, x, "__getattr__")
    if fallback is MISSING or (found is not MISSING and type(found) is not Then):
        return found
    if found is not MISSING:  # If that code raises, Python goes on to `__getattr__`.
        raise Declined
    return tracer.stage(fallback, x, name)


@models(getattr)
def _getattr(tracer: Tracer, x: Any, name: Any, /, *default: Any) -> Any:
    found = look_up(tracer, x, fixed(name))
    if (type(found) is Then and default) or len(default) > 1:
        raise Declined
    if found is MISSING and not default:
        raise AttributeError
    return default[0] if found is MISSING else found


@models(hasattr)
def _hasattr(tracer: Tracer, x: Any, name: Any, /) -> bool:
    if is_real(x, Traced):
        return any(fixed(name) in vars(kind) for kind in kind_of(x).__mro__)
    if type(found := look_up(tracer, x, fixed(name))) is Then:
        raise Declined
    return found is not MISSING


@models(setattr)
def _setattr(tracer: Tracer, x: Any, name: Any, value: Any, /) -> Any:
    if is_real(x, (Traced, Facet)):
        return setattr(x, fixed(name), value)
    if type(x) is types.ModuleType and not hasattr(types.ModuleType, name := fixed(name)):
        names = tracer.reader.constant(vars(x), f"vars({x.__name__})")
        return tracer.state.set_item(names, name, value, f"{x.__name__}.{name}")
    return tracer.stage(special_method(tracer, x, "__setattr__"), x, name, value)


@models(*_SETTERS)
def _ordinary_set(tracer: Tracer, x: Any, name: Any, value: Any) -> Any:
    kind, name = kind_of(x), fixed(name)
    if type(x) is not Ref:
        raise Declined
    found = tracer.reader.class_attribute(kind, name)
    if type(found) is property:
        return tracer.stage(tracer.reader.constant(found.fset), x, value)
    is_slot = type(found) is types.MemberDescriptorType and "__slots__" in vars(found.__objclass__)
    if not is_slot and _defines(tracer, found, "__set__", "__delete__"):
        setter = special_method(tracer, found, "__set__")
        return tracer.stage(setter, found, x, value)
    if not is_slot and not kind.__dictoffset__:
        raise AttributeError
    if x.step is None:
        _own_attributes(x)
        containers.changing(tracer, x)[name] = value
        containers.changed(tracer)
    elif is_slot:
        tracer.state.set_slot(x, name, value)
    else:
        tracer.state.set_item(tracer.state.attributes(x), name, value, _spelling(x, name))
    return None


@models(delattr)
def _delattr(tracer: Tracer, x: Ref, name: str, /) -> None:
    kind = kind_of(x)
    is_ordinary = tracer.reader.class_attribute(kind, "__delattr__") is object.__delattr__
    if not is_ordinary or tracer.reader.class_attribute(kind, name) is not MISSING:
        raise Declined
    _own_attributes(x)
    del containers.changing(tracer, x)[name]
    containers.changed(tracer)


@models(functools.wraps)
def _wraps(tracer: Tracer, wrapped: Any, /) -> Any:
    return tracer.stage(functools.partial, functools.update_wrapper, wrapped=wrapped)


@models(functools.update_wrapper)
def _update_wrapper(tracer: Tracer, wrapper: Any, wrapped: Any) -> Any:
    """Of a function that was defined in the trace. Reading more of it than its names is refused."""
    if not is_made(wrapper, types.FunctionType):
        raise Declined
    for name in _FUNCTION_NAMES:
        setattr(wrapper.contents, name, fixed(_getattr(tracer, wrapped, name)))
    return wrapper


@models(vars)
def _vars(tracer: Tracer, x: Any, /) -> Any:
    return _getattr(tracer, x, "__dict__")


@models(super)
def _super(tracer: Tracer, after: type, instance: Any, /) -> Ref:
    if not issubclass(instance if isinstance(instance, type) else kind_of(instance), after):
        raise TypeError
    return Ref(super, contents=(after, instance))
