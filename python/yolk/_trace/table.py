"""The NumPy functions that yolk compiles. The modules of `yolk._numpy` fill these tables."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# The default of a parameter for which NumPy gives None another meaning.
NO_VALUE = inspect.signature(np.sum).parameters["initial"].default

# These are never imported for yolk's sake, so their functions are known by name.
_LAZY_MODULES = (
    *[f"scipy.{name}" for name in ("linalg", "special", "integrate", "signal", "ndimage", "fft")],
    "numpy.fft",
    "scipy.spatial.distance",
    *[f"numpy.polynomial.{name}" for name in ("polynomial", "chebyshev", "legendre")],
)
_DISTRIBUTIONS = (
    "beta",
    "expon",
    "gamma",
    "laplace",
    "lognorm",
    "multivariate_normal",
    "norm",
    "poisson",
    "t",
)


class Declined(Exception):
    """Raised by a row that does not compile these arguments, which leaves the call to NumPy."""


class Order(Enum):
    """Who says in which order the axes of a row's result lie."""

    EXACT = auto()  # The row does.
    REHEARSED = auto()  # Only a rehearsal of the call can.


@dataclass(frozen=True)
class Row:
    name: str  # Under `numpy`, or from `scipy` on.
    topic: str
    trace: Callable[..., Any]
    order: Order
    is_maker: bool  # It is traced even if no operand is.
    takes_selections: bool
    takes_sizes: bool  # Whether an integer that changes between calls need not be fixed for it.
    is_rehearsed: bool  # See `yolk._numpy.rehearsal`.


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
    *names: str,
    order: Order = Order.REHEARSED,
    maker: bool = False,
    selections: bool = False,
    sizes: bool = False,
    rehearsed: bool = True,
) -> Callable[[F], F]:
    """Trace the NumPy functions of these names by the decorated one, which has their signature.

    It may leave out parameters: a call that passes one is left to NumPy. `out=` is handled for it.
    A call is not `rehearsed` if it has a shape among its arguments, or the row asks NumPy itself.
    """

    def register(function: F) -> F:
        topic = function.__module__.rpartition(".")[2]
        for name in names:
            ROWS[name] = Row(name, topic, function, order, maker, selections, sizes, rehearsed)
            if (original := find(name)) is not None:
                FUNCTIONS[original] = ROWS[name]
        return function

    return register


def is_in(module: str, function: Any) -> bool:
    return getattr(sys.modules.get(module), getattr(function, "__name__", ""), None) is function


def distribution_name(x: Any) -> str | None:
    """If it is one of SciPy's, of which some method has a row."""
    stats = sys.modules.get("scipy.stats")
    names = _DISTRIBUTIONS if stats is not None and x is not None else ()
    return next((name for name in names if getattr(stats, name, None) is x), None)


def row_of(function: Any) -> Row | None:
    if (row := FUNCTIONS.get(function)) is not None:
        return row
    module = next((name for name in _LAZY_MODULES if is_in(name, function)), None)
    if name := distribution_name(getattr(function, "__self__", None)):
        module = f"scipy.stats.{name}"
    return ROWS.get(f"{module.removeprefix('numpy.')}.{function.__name__}") if module else None


def bind(
    row: Row, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any], Any]:
    """The arguments of a call of `function` as its row takes them, and `out` if the row does not.

    Raises `Declined` if the call is malformed, or has an argument that the row lacks.
    """
    binding = _binding(row.trace, function, len(args), tuple(kwargs))
    if binding is None:
        raise Declined
    named = dict(zip(binding.renamed, args[binding.positional :], strict=True), **kwargs)
    out = named.pop("out") if "out" in binding.lacking else None
    for name, value in list(named.items()):
        if value is NO_VALUE or _is_same(value, binding.lacking.get(name, NO_VALUE)):
            del named[name]
        elif name in binding.lacking:
            raise Declined
    return args[: binding.positional], named, out


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


class _Binding(NamedTuple):
    positional: int  # So many arguments stay as they are.
    renamed: list[str]  # The real names of the other positional ones.
    lacking: dict[str, Any]  # The real default of each argument that the row has no parameter for.


@functools.lru_cache(maxsize=4096)
def _binding(model: Any, function: Any, count: int, keywords: tuple[str, ...]) -> _Binding | None:
    ours = inspect.signature(model)
    try:
        real = inspect.signature(function)
    except ValueError:  # Those of NumPy 1 that are written in C have none.
        real = ours
    try:
        real.bind(*range(count), **{n: None for n in keywords if n != "out" or real is not ours})
    except TypeError:
        return None
    given = [p for p in real.parameters.values() if p.kind <= p.VAR_POSITIONAL][:count]
    kinds = {p.kind for p in ours.parameters.values()}
    if inspect.Parameter.VAR_POSITIONAL in kinds or any(p.kind == p.VAR_POSITIONAL for p in given):
        given = []
    # The names of the required parameters differ between versions, and their places do not.
    renamed = [p.name for p in given if p.kind > p.POSITIONAL_ONLY and p.default is not p.empty]
    names = [*renamed, *keywords]
    lacking = {
        name: real.parameters[name].default if name in real.parameters else NO_VALUE
        for name in names
        if name not in ours.parameters
        and (name == "out" or inspect.Parameter.VAR_KEYWORD not in kinds)
    }
    try:
        ours.bind(*range(count - len(renamed)), **{n: None for n in names if n not in lacking})
    except TypeError:
        return None
    return _Binding(count - len(renamed), renamed, lacking)


class Handlers:
    """What the operators and protocols of traced values call. `yolk._numpy` sets them."""

    function: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]
    ufunc: Callable[[np.ufunc, str, tuple[Any, ...], dict[str, Any]], Any]
    get_item: Callable[[Any, Any], Any]
    set_item: Callable[[Any, Any, Any], None]
    method: Callable[[Any, str], Any]
