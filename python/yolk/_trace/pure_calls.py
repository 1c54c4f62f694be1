"""Pure functions that yolk does not compile. NumPy or SciPy runs them between compiled parts,
or is called back from a compiled loop.

The types of such a call's results come from trying it on made-up operands. A segment whose real
results turn out otherwise is done again plainly.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from yolk._call import layout, memory, steps
from yolk._call.extent import at_most, has_symbols
from yolk._call.steps import Input, Step
from yolk._trace import foreign, probe, purity
from yolk._trace.array import Array, adopt, as_array, check_plain, fresh, is_row_major, unwrapped
from yolk._trace.mixes import PYTHONS
from yolk._trace.number import Number
from yolk._trace.places import Place
from yolk._trace.selection import Selection, pack_all
from yolk._trace.table import Declined
from yolk._trace.trace import (
    ARRAYS,
    FLOATS,
    KNOWN,
    Origin,
    current,
    refuse,
    type_name,
    user_place,
)
from yolk._trace.traced import Traced, is_real, leaves, map_leaves, read_only

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass
class PureCall:
    function: Callable[..., Any]
    arguments: Arguments  # With snapshots for the traced ones.
    level: int
    place: Place
    step: Step  # Yields what the function returns. It is filled in when the segment ends.
    origin: Origin | None  # If its operands depend on a variable.

    @property
    def name(self) -> str:
        return purity.name_of(self.function)


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Have NumPy run `function`: now if no operand depends on an array, or else at each call."""
    operands = leaves((args, kwargs))
    overwrites = any(name.startswith("overwrite") for name in kwargs)
    if overwrites or not purity.is_pure(function) or any(map(_may_do_anything, operands)):
        raise Declined
    trace = current()
    pack_all(operands)
    level = max([KNOWN, *[x.level for x in operands if is_real(x, Traced)]])
    if level == KNOWN:
        return _call_now(function, args, kwargs, operands)
    if purity.finds_shape(function):
        raise Declined
    if trace.changes.is_watching and any(map(varies, operands)):
        refuse(f"it uses {purity.name_of(function)}, which has no derivative")
    if trace.changes.is_watching and trace.is_portable:
        refuse(f"it uses {purity.name_of(function)}, which yolk leaves to NumPy")
    arguments = map_leaves(_snapshot, (args, kwargs))
    sample, samples, shapes = probe.probe(function, arguments)
    if "linalg" in purity.name_of(function):  # Its results may be as long as the shorter side.
        for x in [x for x in operands if type(x) is Array and x.ndim > 1]:
            at_most(*x.shape[-2:])
            at_most(*x.shape[:-3:-1])
    is_order_sure = all(is_row_major(x) for x in operands if type(x) is Array)
    for leaf in leaves(sample):
        _check_is_no_view(leaf, samples)
        if type(leaf) not in (np.ndarray, *PYTHONS) and not is_real(leaf, np.generic):
            raise Declined
    results = [
        foreign.Result(shape, np.asarray(x).dtype)
        for x, shape in zip(leaves(sample), shapes, strict=True)
    ]
    if trace.changes.is_watching:
        values = iter([x.value for x in _call_from_compiled_code(function, arguments, results)])
        return map_leaves(lambda leaf: _like(leaf, next(values), is_order_sure), sample)
    place, step = user_place(), Step("to be filled")
    origin = Origin(purity.name_of(function), place) if any(map(varies, operands)) else None
    made = PureCall(function, arguments, max(level, ARRAYS), place, step, origin)
    result = _stand_in(sample, iter(shapes), step, made, is_order_sure)
    trace.segment.pure_calls.append(made)
    return result


def varies(operand: Any) -> bool:
    """Whether it is a traced value through which a derivative may go."""
    operand = operand.full if type(operand) is Selection else operand
    trace = current()
    if not trace.variables or not is_real(operand, Traced):
        return False
    if type(operand) is Number and operand.level == FLOATS:
        return operand.step in trace.origins
    return trace.varies(operand.value)


def _may_do_anything(operand: Any) -> bool:
    return callable(operand) and not is_real(operand, (type, np.ufunc))


def _call_now(function: Any, args: Any, kwargs: Any, operands: list[Any]) -> Any:
    def real(operand: Any) -> Any:
        return read_only(operand.real_value()) if is_real(operand, Traced) else operand

    real_args, real_kwargs = map_leaves(real, (args, kwargs))
    result = current().run_silent(lambda: function(*real_args, **real_kwargs))
    if any(is_real(operand, np.ndarray) for operand in operands):
        return result  # It may be a view of that operand.
    given = leaves((real_args, real_kwargs))

    def traced(leaf: Any) -> Any:
        if type(leaf) is not np.ndarray or leaf.dtype not in memory.TYPE_NAMES:
            return leaf
        _check_is_no_view(leaf, given)
        return adopt(leaf)

    return map_leaves(traced, result) if any(map(_is_array, leaves(result))) else result


def _is_array(value: object) -> bool:
    return is_real(value, np.ndarray)


def _check_is_no_view(result: Any, operands: list[Any]) -> None:
    """A view has to be made of the real operand, and not of a copy."""
    if _is_array(result) and any(_is_array(x) and np.may_share_memory(result, x) for x in operands):
        raise Declined


def _snapshot(operand: Any) -> Any:
    if is_real(operand, Traced):
        return operand.snapshot()
    check_plain(operand)
    return operand.copy() if _is_array(operand) else operand


def _stand_in(
    sample: Any, shapes: Iterator[layout.Dims], step: Step, made: PureCall, is_order_sure: bool
) -> Any:
    """For what `step` yields, of which `sample` is an example. `shapes` has one for each leaf."""
    if type(sample) in (tuple, list) or (is_real(sample, tuple) and hasattr(sample, "_make")):
        parts = [
            _stand_in(part, shapes, steps.element(step, i), made, is_order_sure)
            for i, part in enumerate(sample)
        ]
        return getattr(sample, "_make", type(sample))(parts)
    array = np.asarray(sample)
    type_name(array.dtype)
    trace, order = current(), layout.axis_order(array.shape, array.strides)
    name = made.name.rpartition(".")[2].strip("_")
    shape = next(shapes)
    wanted = (
        steps.pack(map(trace.given.step, shape)) if has_symbols(shape) else steps.constant(shape)
    )
    conformed = steps.call(_conformer(array.dtype, order), step, wanted, spelling="{0}")
    if made.origin:
        trace.origins[conformed] = made.origin
    base = layout.dense(shape, order)
    _, value = trace.add_input(name, Input(conformed), array.dtype, base, made.level + 1)
    if type(sample) not in PYTHONS:
        trace.segment.whole_arrays[value] = conformed
    return _like(sample, value, is_order_sure)


def _like(sample: Any, value: int, is_order_sure: bool) -> Any:
    """A stand-in of the class of `sample`, whose axes lie in the same order."""
    if type(sample) in PYTHONS:
        return Number(value, type(sample))
    result = fresh(value, layout.axis_order(sample.shape, sample.strides), is_order_sure)
    return result if _is_array(sample) else unwrapped(result)


def _call_from_compiled_code(
    function: Any, arguments: Arguments, results: list[foreign.Result]
) -> list[Array]:
    """As a loop has to. Its results are the leaves of what `function` gives."""
    operands: list[Array] = []

    def blanked(x: Any) -> Any:
        if not is_real(x, (Traced, np.ndarray)):
            return x
        operands.append(as_array(x))
        return _Blank(len(operands) - 1, x.__class__)

    template = map_leaves(blanked, arguments)
    if is_real(function, np.ufunc) and not arguments[1]:
        with contextlib.suppress(Declined):
            return foreign.run_ufunc(function, operands, [x.dtype for x in results])

    def run(*arrays: memory.Array) -> list[Any]:
        args, kwargs = map_leaves(lambda x: x.fill(arrays) if type(x) is _Blank else x, template)
        return leaves(function(*args, **kwargs))

    words = [*map(repr, template[0]), *[f"{key}={x!r}" for key, x in template[1].items()]]
    return foreign.call_back(
        f"{purity.name_of(function)}({', '.join(words)})", run, operands, results
    )


@dataclass(frozen=True)
class _Blank:
    """The place of an operand that compiled code provides."""

    position: int
    kind: type[Any]

    def fill(self, arrays: Sequence[memory.Array]) -> Any:
        array = arrays[self.position]
        return array if issubclass(self.kind, np.ndarray) else self.kind(array[()])

    def __repr__(self) -> str:
        return f"<{self.kind.__name__}>"


def _conformer(dtype: memory.DType, order: layout.Dims) -> Callable[..., memory.Array]:
    back = layout.inverse(order)

    def conform(result: Any, shape: layout.Dims) -> memory.Array:
        array = np.asarray(result)
        if array.shape != shape or array.dtype != dtype:
            raise ValueError(f"expected {dtype}{shape}, not {array.dtype}{array.shape}")
        turned = array.transpose(order)
        return array if turned.flags.carray else turned.copy().transpose(back)

    return conform
