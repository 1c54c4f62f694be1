"""The NumPy functions that yolk compiles. The modules of `yolk._numpy` fill these tables."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

import numpy as np

from yolk import _native
from yolk._trace.trace import Untraceable, give_up

F = TypeVar("F", bound=Callable[..., Any])

# These are never imported for yolk's sake, so their functions are known by name.
_LAZY_MODULES = (
    *[f"scipy.{name}" for name in ("linalg", "special", "integrate", "signal", "ndimage")],
    "scipy.spatial.distance",
    *[f"numpy.polynomial.{name}" for name in ("polynomial", "chebyshev", "legendre")],
)


class Declined(Exception):
    """Raised by a row that does not compile these arguments, which leaves the call to NumPy."""


class Order(Enum):
    """How sure a row is to lay out its result as NumPy does."""

    EXACT = auto()
    ROW_MAJOR = auto()  # If its operands are row-major, so is NumPy's result.
    MATRIX = auto()  # The same, and a result with two axes is row-major anyway.
    UNSURE = auto()


@dataclass(frozen=True)
class Row:
    name: str  # Under `numpy`, or from `scipy` on.
    topic: str
    trace: Callable[..., Any]
    order: Order
    is_maker: bool  # It is traced even if no operand is.
    takes_selections: bool


ROWS: dict[str, Row] = {}
# By NumPy's object. A function that this version of NumPy lacks has none.
FUNCTIONS: dict[Any, Row] = {}


def find(name: str) -> Any:
    """The object of that dotted name under `numpy`, or None."""
    found: Any = np
    for part in name.split("."):
        found = vars(found).get(part) if found else None
    return found


def compiles(
    *names: str, order: Order = Order.ROW_MAJOR, maker: bool = False, selections: bool = False
) -> Callable[[F], F]:
    """Trace the NumPy functions of these names by the decorated one, which has their signature.

    It may leave out parameters: a call that passes one is left to NumPy. `out=` is handled for it.
    """

    def register(function: F) -> F:
        topic = function.__module__.rpartition(".")[2]
        for name in names:
            ROWS[name] = Row(name, topic, function, order, maker, selections)
            if (original := find(name)) is not None:
                FUNCTIONS[original] = ROWS[name]
        return function

    return register


def is_in(module: str, function: Any) -> bool:
    return getattr(sys.modules.get(module), getattr(function, "__name__", ""), None) is function


def row_of(function: Any) -> Row | None:
    if (row := FUNCTIONS.get(function)) is not None:
        return row
    module = next((name for name in _LAZY_MODULES if is_in(name, function)), None)
    normal = getattr(sys.modules.get("scipy.stats"), "norm", None)
    if normal is not None and getattr(function, "__self__", None) is normal:
        module = "scipy.stats.norm"
    return ROWS.get(f"{module.removeprefix('numpy.')}.{function.__name__}") if module else None


def accepts(row: Row, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(row.trace).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def guarded(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `function`. If it fails, a plain call will show whether and what NumPy raises."""
    try:
        return function(*args, **kwargs)
    except (_native.Error, Untraceable):
        raise
    except Exception as error:
        give_up(f"met {type(error).__name__}: {error}")


class Handlers:
    """What the operators and protocols of traced values call. `yolk._numpy` sets them."""

    function: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]
    ufunc: Callable[[np.ufunc, str, tuple[Any, ...], dict[str, Any]], Any]
    get_item: Callable[[Any, Any], Any]
    set_item: Callable[[Any, Any, Any], None]
    method: Callable[[Any, str], Any]
