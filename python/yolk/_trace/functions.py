"""Stand-ins for the user's functions: the same code, over stand-ins for its globals and closure."""

import builtins
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from yolk import _native
from yolk._call import steps
from yolk._call.steps import Step
from yolk._trace import bytecode
from yolk._trace.fixed import is_fixed
from yolk._trace.trace import Place, package_of, refuse
from yolk._trace.traced import is_real

if TYPE_CHECKING:
    from yolk._trace.reader import Reader

_MISSING = _native.MISSING
GROWABLE = (list, set, deque)
# Their decorators keep the user's function in a closure, and no other state.
_PLAIN_DECORATORS = ("contextlib", "numpy", "yolk")


class Inlined:
    """A callable that means what the function that it wraps does, which a trace then follows."""

    __wrapped__: Callable[..., Any]


def is_followed(function: Any) -> bool:
    """Whether it is the user's code, or a library's thin wrapper around that."""
    if type(function) is not FunctionType:
        return is_real(function, Inlined)
    package = package_of(function.__globals__.get("__name__"))
    wrapped = getattr(function, "__wrapped__", None)
    return not package or (
        package in _PLAIN_DECORATORS and wrapped is not None and is_followed(wrapped)
    )


def refuse_rebinding(what: str, place: Place | None = None) -> NoReturn:
    refuse(
        f"it rebinds {what}",
        "return the new value and assign it outside, or write into the array with x[...] = y",
        place,
    )


class Globals(dict[str, Any]):
    """Python loads a global through `__getitem__`, but stores one straight into the dict."""

    def __init__(self, reader: "Reader", real: dict[str, Any], builtin_names: Any) -> None:
        super().__init__({name: real.get(name) for name in ("__name__", "__package__", "__spec__")})
        self["__builtins__"] = builtin_names
        self.loaded = dict(self.items())
        self._reader, self._real, self._step = reader, real, steps.constant(real)

    def __getitem__(self, name: str) -> Any:
        return self.load(name, sys._getframe(1), name, vars(builtins))

    def load(self, name: str, frame: Any, spelling: str, defaults: dict[str, Any]) -> Any:
        reader = self._reader
        stand_in = self.get(name, _MISSING)
        if stand_in is not self.loaded.get(name, _MISSING):
            reader.functions.check_unchanged()
        if stand_in is _MISSING:
            real, step = self._real.get(name, _MISSING), steps.item(self._step, name, spelling)
            if real is _MISSING:
                reader.script.require("is", step, _MISSING)
                real = defaults[name]
                step = steps.constant(real, name)
            stand_in, suits_any_use = reader.load(real, step, frame)
            if suits_any_use:
                self[name] = self.loaded[name] = stand_in
        return reader.for_use(stand_in, frame)


@dataclass
class _FreeVariable:
    name: str
    real: CellType
    step: Step
    cell: CellType
    contents: Any = _MISSING  # What was put in `cell`.
    is_read: bool = False


class Functions:
    def __init__(self, reader: "Reader") -> None:
        self._reader = reader
        self._globals: dict[int, Globals] = {}  # By the real dict's id.
        self._variables: dict[int, _FreeVariable] = {}  # By the real cell's id.
        self._attributes: list[tuple[FunctionType, dict[str, Any]]] = []
        self._codes: list[CodeType] = []
        self._builtins = vars(builtins) | {"__import__": self._import}

    def is_traced(self, function: Any) -> bool:
        return type(getattr(function, "__globals__", None)) is Globals

    def globals_of(self, real: dict[str, Any]) -> Globals:
        if id(real) not in self._globals:
            self._globals[id(real)] = Globals(self._reader, real, self._builtins)
        return self._globals[id(real)]

    def read(self, real: FunctionType, step: Step) -> FunctionType:
        """A function that is made anew for each call, as a lambda is, passes the same guards."""
        reader, code, names = self._reader, real.__code__, real.__globals__
        reader.script.require("is", steps.attribute(step, "__code__", str(step)), code)
        reader.script.require("type", step, FunctionType)
        if step.opcode != "constant":
            reader.script.require("is", steps.attribute(step, "__globals__", str(step)), names)
        is_users = not package_of(names.get("__name__"))
        if is_users:
            self._codes.append(code)
            summary = bytecode.summarize(code)
            reader.compares_identity |= summary.compares_identity
            reader.trace.compares_with_truth |= summary.compares_with_truth
        cells = steps.attribute(step, "__closure__")
        variables = [
            self._variable(name, cell, steps.element(cells, i, name))
            for i, (name, cell) in enumerate(
                zip(code.co_freevars, real.__closure__ or (), strict=True)
            )
        ]
        closure = tuple([variable.cell for variable in variables])
        copy = FunctionType(
            code, self.globals_of(names) if is_users else names, None, None, closure
        )
        copy.__name__, copy.__qualname__ = real.__name__, real.__qualname__
        copy.__module__ = real.__module__
        reader.remember(copy, real, step)
        for variable in variables:
            self._fill(variable, variable.name in bytecode.summarize(code).only_grown)
        for name in "__defaults__", "__kwdefaults__":
            if (defaults := getattr(real, name)) is not None:
                setattr(copy, name, self._read_defaults(defaults, steps.attribute(step, name)))
        for name, value in vars(real).items():
            setattr(copy, name, reader.read(value, steps.attribute(step, name)))
        self._attributes.append((copy, dict(vars(copy))))
        return copy

    def check_unchanged(self) -> None:
        """Refuse a function that has rebound a global, a free variable or its own attribute."""
        for names in self._globals.values():
            for name in _changed(dict(names.items()), names.loaded):
                if name != "__warningregistry__":
                    refuse_rebinding(f"the global '{name}'", self._place_of_store(name))
        for variable in self._variables.values():
            if _contents(variable.cell) is not variable.contents:
                name = variable.name
                refuse_rebinding(f"the nonlocal '{name}'", self._place_of_store(name))
        for function, before in self._attributes:
            for name in _changed(vars(function), before):
                refuse_rebinding(f"the attribute '{name}'", self._place_of_store(f".{name}"))

    def _variable(self, name: str, real: CellType, step: Step) -> _FreeVariable:
        if variable := self._variables.get(id(real)):
            self._reader.script.require_of("same", (variable.step, step))
        return self._variables.setdefault(id(real), _FreeVariable(name, real, step, CellType()))

    def _fill(self, variable: _FreeVariable, is_only_grown: bool) -> None:
        if variable.is_read:
            return
        variable.is_read = True
        if (real := _contents(variable.real)) is not _MISSING:
            step = steps.attribute(variable.step, "cell_contents", variable.name)
            is_grown = is_only_grown and type(real) in GROWABLE
            read = self._reader.grown if is_grown else self._reader.read
            variable.cell.cell_contents = variable.contents = read(real, step)

    def _place_of_store(self, name: str) -> Place | None:
        for code in self._codes:
            if line := bytecode.summarize(code).stores.get(name):
                return Place(code.co_filename, line)
        return None

    def _read_defaults(self, defaults: Any, step: Step) -> Any:
        if not is_fixed(defaults):
            return self._reader.read(defaults, step)
        self._reader.script.require("is", step, defaults)
        return defaults

    def _import(self, *args: Any, **kwargs: Any) -> Any:
        module = __import__(*args, **kwargs)
        # Compiled code imports through this too, and needs the real thing.
        if not bytecode.is_importing(sys._getframe(1)):
            return module
        return self._reader.read(module, steps.constant(module, module.__name__))


def _contents(cell: CellType) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
    return _MISSING


def _changed(now: dict[str, Any], before: dict[str, Any]) -> list[str]:
    return [
        name for name in now | before if now.get(name, _MISSING) is not before.get(name, _MISSING)
    ]
