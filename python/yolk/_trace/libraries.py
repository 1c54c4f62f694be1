"""Stand-ins for modules, and for the functions and classes of libraries."""

import enum
import operator
import sys
import types
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from yolk._call import steps
from yolk._call.steps import Step
from yolk._trace import foreign, host, opaque, python_builtins
from yolk._trace.array import as_array
from yolk._trace.functions import refuse_rebinding
from yolk._trace.table import FUNCTIONS, Handlers, guarded
from yolk._trace.trace import active, give_up, package_of
from yolk._trace.traced import is_real

if TYPE_CHECKING:
    from yolk._trace.reader import Reader

Route = Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]

# What their functions give depends on the arguments alone. Any other may read a clock or a file.
_PURE_MODULES = (
    *("abc", "argparse", "bisect", "builtins", "cmath", "collections", "contextlib", "copy"),
    *("dataclasses", "enum", "fractions", "functools", "heapq", "itertools", "math", "numbers"),
    *("operator", "re", "statistics", "string", "textwrap", "types", "typing", "warnings", "yolk"),
)
_NUMERIC = ("numpy", "scipy")
_READERS = ("load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "open", "input")
_DRAWS = ("rand", "randn", "random", "random_array")  # Such as SciPy has.
_SEEDED = ("default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937", "Philox")
_INERT = (
    *(np.ufunc, np.finfo, np.iinfo, np.errstate, type(np.s_), types.GenericAlias, types.UnionType),
    *(types.NotImplementedType, types.MethodDescriptorType, types.WrapperDescriptorType),
    *(operator.itemgetter, operator.attrgetter, type(sys.float_info), type(sys.version_info)),
)


def _package(real: Any) -> str:
    """The library of a function or a class, with no mark of its being private."""
    if type(real) is types.FunctionType:
        return package_of(real.__globals__.get("__name__")).lstrip("_")
    owner = getattr(real, "__self__", None)
    if owner is not None and not is_real(owner, types.ModuleType):
        return _package(owner if is_real(owner, type) else type(owner))
    return package_of(getattr(real, "__module__", None)).lstrip("_")


def read(reader: "Reader", real: Any, step: Step) -> Any:
    """For whatever is neither data nor the user's code."""
    kind, owner = type(real), getattr(real, "__self__", None) if opaque.is_function(real) else None
    if owner is not None and not is_real(owner, (types.ModuleType, type)):
        reader.script.require("type", step, kind)
        reader.script.require("equal", steps.attribute(step, "__name__", str(step)), real.__name__)
        return getattr(reader.read(owner, steps.attribute(step, "__self__")), real.__name__)
    is_token = kind is object or kind.__module__ in ("typing", "dataclasses")
    is_class = issubclass(kind, type) and bool(
        _package(real) or issubclass(real, (BaseException, enum.Enum))
    )
    if is_token or is_class or issubclass(kind, _INERT):
        reader.script.require("is", step, real)
        return real
    if opaque.is_function(real):
        reader.script.require("is", step, real)
        route = _route(real)
        return real if route is None else reader.remember(Routed(real, route), real, step)
    reader.script.require("type", step, kind)
    stand_in = foreign.Given if foreign.computes(kind) else opaque.class_for(real)
    return reader.remember(stand_in(reader, real, step), real, step)


def called(real: Any) -> Any:
    """What to call in the place of a class."""
    if real is np.ndenumerate:
        return lambda arr: zip(np.ndindex(np.shape(arr)), as_array(arr).flat, strict=True)
    route = _route(real) if _package(real) else None
    return real if route is None else Routed(real, route)


def _route(real: Any) -> Route | None:
    """How a trace calls a library's function or class, unless just as it is."""
    package, name = _package(real), getattr(real, "__name__", "")
    module = str(getattr(real, "__module__", None))
    if package in ("random", "secrets") or module.startswith("numpy.random") or name in _DRAWS:
        return _call_random
    if name in _READERS or module.startswith("scipy.io"):
        return _call_impure
    if real is np.errstate or real is np.seterr:
        return _set_errors
    if package in _NUMERIC:
        is_routed = real in FUNCTIONS or not is_real(real, type) or foreign.computes(real)
        return _call_numpy if is_routed else None
    if replacement := python_builtins.replacement_of(real):
        return lambda _, args, kwargs: replacement(*args, **kwargs)
    is_wrapper = package == "functools" and hasattr(real, "__wrapped__")
    return None if package in _PURE_MODULES and not is_wrapper else _call_impure


class Routed:
    """A library's function, whose calls go another way while tracing."""

    def __init__(self, real: Any, route: Route) -> None:
        self.__wrapped__, self._route = real, route

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        real = self.__wrapped__
        return self._route(real, args, kwargs) if active() else real(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _call_numpy(real: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return guarded(Handlers.function, real, args, kwargs)


class Ufunc:
    """NumPy would not look for traced values inside a list."""

    def __init__(self, real: np.ufunc) -> None:
        self._real = real

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call_on_arrays(self._real, self._real.nin, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._real, name)
        count = {"reduce": 1, "accumulate": 1, "reduceat": 2, "outer": 2}.get(name)
        return found if count is None else partial(_call_on_arrays, found, count)


def _call_on_arrays(function: Any, count: int, /, *args: Any, **kwargs: Any) -> Any:
    arrays = [guarded(as_array, x) if type(x) in (list, tuple, range) else x for x in args[:count]]
    return function(*arrays, *args[count:], **kwargs)


def _call_random(real: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A generator that is seeded here gives the same numbers at every plain call too."""
    seeds = [*args, *kwargs.values()]
    if real.__name__ not in (*_SEEDED, "Generator") or not seeds or seeds[0] is None:
        opaque.refuse_draw()
    return real(*args, **kwargs)


def _call_impure(real: Any, *_: Any) -> NoReturn:
    give_up(f"calls {host.name_of(real)}, which may do something else at each call")


def _set_errors(real: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if real is np.seterr or not set(kwargs.values()) <= {"ignore", "warn", None}:
        give_up("changes what a floating-point error does")
    return real(*args, **kwargs)


class Module:
    def __init__(self, reader: "Reader", real: types.ModuleType, spelling: str) -> None:
        object.__setattr__(self, "_state", (reader, real, spelling, {}))

    def __getattribute__(self, name: str) -> Any:
        reader, real, spelling, loaded = object.__getattribute__(self, "_state")
        if name in loaded:
            return reader.for_use(loaded[name], sys._getframe(1))
        if name.startswith("__"):
            return getattr(real, name)
        value, spelling = getattr(real, name), f"{spelling}.{name}"
        package = package_of(real.__name__)
        if package in _PURE_MODULES or package in _NUMERIC:
            loaded[name] = reader.read(value, steps.constant(value, spelling))
            return reader.for_use(loaded[name], sys._getframe(1))
        names = reader.functions.globals_of(vars(real))
        return names.load(name, sys._getframe(1), spelling, {name: value})

    def __setattr__(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not value:
            refuse_rebinding(f"the global '{name}'")
