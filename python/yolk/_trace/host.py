"""Calls that are left to NumPy or SciPy, between compiled parts.

The types of such a call's results come from trying it on made-up operands. A call whose real
results turn out otherwise is done again plainly.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from yolk._call import memory, steps
from yolk._call.steps import Input, Step
from yolk._trace import layout
from yolk._trace.array import Array, adopt, check_plain, fresh, is_row_major, unwrapped
from yolk._trace.cell import Cell
from yolk._trace.number import Number
from yolk._trace.probe import probe
from yolk._trace.table import F
from yolk._trace.trace import (
    ARRAYS,
    FLOATS,
    KNOWN,
    Place,
    current,
    give_up,
    package_of,
    type_name,
    user_place,
)
from yolk._trace.traced import Foreign, Traced, is_real, leaves, map_leaves, read_only

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
Sources = list[tuple[Any, Any]]  # Each operand, and what NumPy was given for it.


@dataclass
class HostCall:
    function: Callable[..., Any]
    run: Callable[[tuple[Any, ...], dict[str, Any]], Any]
    arguments: Arguments  # With snapshots for the traced ones.
    level: int
    place: Place
    step: Step  # Yields what the function returns. It is filled in when the trace is over.
    float_results: list[int] = field(default_factory=list)  # Their parameters in the graph.

    @property
    def name(self) -> str:
        return name_of(self.function)


def applier(function: Callable[..., Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    return lambda args, kwargs: function(*args, **kwargs)


def spelled(source: str) -> Callable[[F], F]:
    """For a function of yolk's own that NumPy is left with: how source text calls it."""

    def name(function: F) -> F:
        function.__name__ = source
        return function

    return name


def method_named(name: str) -> Callable[..., Any]:
    @spelled(f".{name}")
    def method(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(owner, name)(*args, **kwargs)

    return method


def name_of(function: Any) -> str:
    """As source text would spell it, with NumPy imported as `np`."""
    if is_real(owner := getattr(function, "__self__", None), np.ufunc):
        return f"{name_of(owner)}.{function.__name__}"
    name = getattr(function, "__name__", type(function).__name__)
    if not name.isidentifier():
        return name
    if vars(np).get(name) is function:
        return f"np.{name}"
    module = getattr(function, "__module__", None) or "scipy.special"
    parts = module.lstrip("_").replace("numpy", "np").split(".")
    public = next((parts[:i] for i, part in enumerate(parts) if part.startswith("_")), parts)
    if public[-2:] == ["linalg", "linalg"]:
        public.pop()
    return name if module == "builtins" else ".".join([*public, name])


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Have NumPy run `function`: now if no operand depends on an array, or else at each call."""
    operands = leaves((args, kwargs))
    level = level_of(operands)
    is_ufunc = is_real(function, np.ufunc)
    if level < FLOATS or (level == FLOATS and not is_ufunc):
        return _call_now(function, args, kwargs, operands)
    if any(map(_is_users_callable, operands)):
        give_up(f"passes a function to {name_of(function)}")
    arguments = map_leaves(_snapshot, (args, kwargs))
    sample, samples = probe(function, name_of(function), arguments)
    settings = np.geterr()

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        args, kwargs = map_leaves(read_only, (args, kwargs))
        with np.errstate(**settings):
            return function(*args, **kwargs)

    made = HostCall(
        function, run, arguments, max(level, ARRAYS), user_place(), Step("to be filled")
    )
    current().host_calls.append(made)
    is_order_sure = all(is_row_major(x) for x in operands if type(x) is Array)
    sources = list(zip(operands, samples, strict=True))
    return _stand_in(sample, made.step, made, sources, is_order_sure)


def _is_users_callable(operand: Any) -> bool:
    is_library = is_real(operand, (Foreign, np.ufunc)) or package_of(
        getattr(operand, "__module__", "")
    )
    return callable(operand) and (is_real(operand, partial) or not is_library)


def level_of(operands: Any) -> int:
    """The highest in a nesting."""
    levels = [x.level for x in leaves(operands) if is_real(x, Traced)]
    return int(max([KNOWN, *levels, *[x._level for x in leaves(operands) if is_real(x, Foreign)]]))


def _call_now(function: Any, args: Any, kwargs: Any, operands: list[Any]) -> Any:
    def real(operand: Any) -> Any:
        if is_real(operand, Foreign):
            return operand._real
        return read_only(operand.real_value()) if is_real(operand, Traced) else operand

    real_args, real_kwargs = map_leaves(real, (args, kwargs))
    result = function(*real_args, **real_kwargs)
    # An object that holds the user's function would call it when the trace is over.
    made = None if any(map(_is_users_callable, operands)) else current().reader.made(result)
    if made is not None:
        return _holding(made, operands)
    if any(is_real(operand, np.ndarray) for operand in operands):
        return result  # It may be a view of that operand.
    sources = list(zip(operands, leaves((real_args, real_kwargs)), strict=True))

    def traced(leaf: Any) -> Any:
        if type(leaf) is not np.ndarray or leaf.dtype not in memory.TYPE_NAMES:
            return leaf
        return _linked(adopt(leaf), leaf, sources)

    return map_leaves(traced, result) if any(map(_is_array, leaves(result))) else result


def _is_array(value: object) -> bool:
    return is_real(value, np.ndarray)


def _linked(result: Array, real: memory.Array, sources: Sources) -> Array:
    """`result` stands for `real`, which may be a view of an operand."""
    for operand, given in sources:
        if type(operand) is Array and np.may_share_memory(real, given):
            result.cell.may_share_with(operand.cell)
            result.cell.is_order_sure = result.ndim < 2
        elif _is_array(given) and np.may_share_memory(real, given):
            give_up("takes a view that yolk cannot follow")
    return result


def _holding(made: Any, operands: list[Any]) -> Any:
    """A library's object may keep the arrays that it was made from, and so see writes."""
    held = vars(made).setdefault("_held", [])
    for operand in operands:
        if type(operand) is Array:
            held.append(twin := Cell.holding(np.zeros(0)))
            twin.may_share_with(operand.cell)
        elif is_real(operand, Foreign):
            held.append(operand)
    return made


def _snapshot(operand: Any) -> Any:
    if is_real(operand, Foreign):
        vars(operand)["_is_lent"] = True
        return operand
    if is_real(operand, Traced):
        return operand.snapshot()
    if _is_array(operand):
        check_plain(operand)
        return operand.copy()
    if id(operand) in current().originals and not callable(operand):
        give_up(f"passes a {operand.__class__.__name__} to NumPy")
    return operand


def _stand_in(
    sample: Any, step: Step, made: HostCall, sources: Sources, is_order_sure: bool
) -> Any:
    """For what `step` yields, of which `sample` is an example."""
    if is_real(sample, (tuple, list)):
        parts = [
            _stand_in(part, steps.element(step, i), made, sources, is_order_sure)
            for i, part in enumerate(sample)
        ]
        if type(sample) not in (tuple, list) and not hasattr(sample, "_make"):
            give_up(f"calls {made.name}, which gives a {type(sample).__name__}")
        return getattr(sample, "_make", type(sample))(parts)
    if sample is None:
        return None
    if (foreign := current().reader.made(sample, step, made.level)) is not None:
        return _holding(foreign, [operand for operand, _ in sources])
    if not is_real(sample, (np.ndarray, np.generic, int, float, complex)):
        give_up(f"calls {made.name}, which gives a {type(sample).__name__}")
    check_plain(sample)
    array = np.asarray(sample)
    type_name(array.dtype)
    trace, order = current(), layout.axis_order(array.shape, array.strides)
    name = made.name.rpartition(".")[2].strip("_")
    base = layout.dense(array.shape, order)
    parameter, value = trace.add_input(name, array.dtype, base, made.level + 1)
    conformed = steps.call(_conformer(array, order), step, spelling="{0}")
    trace.inputs[parameter] = Input(conformed)
    if array.dtype.kind == "f":
        made.float_results.append(parameter)
    if type(sample) in (bool, int, float):
        return Number(value, type(sample))
    trace.whole_arrays[value] = conformed
    result = fresh(value, order, is_order_sure)
    return _linked(result, array, sources) if _is_array(sample) else unwrapped(result)


def _conformer(sample: memory.Array, order: layout.Dims) -> Callable[[Any], memory.Array]:
    shape, dtype, back = sample.shape, sample.dtype, layout.inverse(order)

    def conform(result: Any) -> memory.Array:
        array = np.asarray(result)
        if array.shape != shape or array.dtype != dtype:
            raise ValueError(f"expected {dtype}{shape}, not {array.dtype}{array.shape}")
        turned = array.transpose(order)
        return array if turned.flags.carray else turned.copy().transpose(back)

    return conform


def defer(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Run `function` for its effect at the end of each call, on the operands as they are now."""

    def now(operand: Any) -> Any:
        return operand.snapshot() if is_real(operand, Traced) else operand

    args, kwargs = map_leaves(now, (args, kwargs))
    current().effects.append((function, args, kwargs))
