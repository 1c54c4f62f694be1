"""Globals, the variables of closures, and imports."""

import sys
import types
from typing import Any

from yolk._call import steps
from yolk._native import MISSING
from yolk._python.models import models
from yolk._python.tracer import Tracer
from yolk._python.values import Ref, is_lazy_import
from yolk._trace.table import Declined


class Globals:
    """Those of a function. It is pinned, which a dict cannot be."""

    def __init__(self, names: dict[str, Any], builtins: dict[str, Any]) -> None:
        self.names, self.builtins = names, builtins

    def load(self, name: str) -> Any:
        for names in self.names, self.builtins:
            if name in names:
                found = names[name]
                return eval(name, self.names) if is_lazy_import(type(found)) else found
        raise NameError(f"name {name!r} is not defined", name=name)

    def store(self, name: str, value: Any) -> None:
        self.names[name] = value

    def delete(self, name: str) -> None:
        if self.names.pop(name, MISSING) is MISSING:
            raise NameError(f"name {name!r} is not defined", name=name)

    def run_import(self, statement: str, module: str, attribute: str | None) -> Any:
        """Run a statement that binds one name. The other operands are for its model."""
        exec(statement, self.names, bound := dict[str, Any]())
        return bound.popitem()[1]


def _ref(tracer: Tracer, names: dict[str, Any]) -> Ref:
    return tracer.reader.constant(names, "globals()")  # type: ignore[no-any-return]


@models(Globals.load)
def _load_global(tracer: Tracer, scope: Globals, name: str) -> Any:
    for names in scope.names, scope.builtins:
        if (found := tracer.state.item(_ref(tracer, names), name, name)) is not MISSING:
            if type(found) is Ref and is_lazy_import(found.kind):
                raise Declined
            return found
    raise NameError


@models(Globals.store)
def _store_global(tracer: Tracer, scope: Globals, name: str, value: Any) -> None:
    tracer.state.set_item(_ref(tracer, scope.names), name, value, f"globals()[{name!r}]")


@models(Globals.run_import)
def _import(tracer: Tracer, _: Globals, statement: str, module: str, attribute: str | None) -> Any:
    """Of what was imported before. With no `attribute`, the statement binds the top package."""
    modules = tracer.reader.constant(sys.modules, "sys.modules")
    found = tracer.state.item(modules, module)
    if type(found) is not types.ModuleType:
        raise Declined
    if attribute is None:
        found = tracer.state.item(modules, module.partition(".")[0])
    elif attribute:
        found = tracer.state.item(_ref(tracer, vars(found)), attribute, f"{module}.{attribute}")
    if found is MISSING or (type(found) is Ref and is_lazy_import(found.kind)):
        raise Declined
    return found


def load_free(function: Any, index: int, name: str) -> Any:
    try:
        return function.__closure__[index].cell_contents
    except ValueError:
        raise NameError(f"cannot access free variable {name!r}", name=name) from None


def store_free(function: Any, index: int, name: str, value: Any) -> None:
    function.__closure__[index].cell_contents = value


def delete_free(function: Any, index: int, name: str) -> None:
    load_free(function, index, name)
    del function.__closure__[index].cell_contents


def _cell(tracer: Tracer, function: Any, index: int, name: str) -> Ref:
    owner = tracer.reader.ref(function)
    assert owner.step is not None
    step = steps.element(steps.attribute(owner.step, "__closure__"), index, name)
    return tracer.reader.once((owner, index), lambda: tracer.reader.read(step))  # type: ignore[no-any-return]


@models(load_free)
def _load_free(tracer: Tracer, function: Any, index: int, name: str) -> Any:
    return tracer.state.slot(_cell(tracer, function, index, name), "cell_contents", name)


@models(store_free)
def _store_free(tracer: Tracer, function: Any, index: int, name: str, value: Any) -> None:
    tracer.state.set_slot(_cell(tracer, function, index, name), "cell_contents", value)
