"""Sends a call of one of NumPy's functions to its row, or else leaves it to NumPy."""

import functools
import inspect
import sys
from typing import Any

import numpy as np

from yolk._numpy import doubts
from yolk._trace import host
from yolk._trace.array import Array, doubt_of, is_row_major
from yolk._trace.selection import Selection
from yolk._trace.table import Declined, Order, Row, accepts, row_of
from yolk._trace.trace import give_up
from yolk._trace.traced import Traced, is_real, leaves, map_leaves

_WRITERS = (np.save, np.savez, np.savez_compressed, np.savetxt)
# The position from which a function converts its operands to one type.
_PROMOTED_FROM: dict[Any, int] = {np.clip: 0, np.where: 1}


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function in _WRITERS:
        return host.defer(function, args, kwargs)
    if any(map(doubt_of, leaves((args, kwargs)))):
        if function in _PROMOTED_FROM and len(args) == 3:
            first = _PROMOTED_FROM[function]
            args = (*args[:first], *doubts.for_promotion(args[first:]))
        args, kwargs = map_leaves(doubts.committed, (args, kwargs))
    if row_of(function) and len(args) > (at := _position_of_out(function)):
        names = _parameters(function)[at : len(args)]
        args, kwargs = args[:at], dict(zip(names, args[at:], strict=True), **kwargs)
    if (out := kwargs.get("out")) is not None:
        rest = {name: value for name, value in kwargs.items() if name != "out"}
        return _into(out, call(function, args, rest))
    if "out" in kwargs:
        kwargs = {name: value for name, value in kwargs.items() if name != "out"}
    if (row := row_of(function)) is not None:
        operands = [x for x in leaves((args, kwargs)) if is_real(x, Traced)]
        fits = row.takes_selections or not any(type(x) is Selection for x in operands)
        if fits and (operands or row.is_maker):
            try:
                return _settled(row.trace(*args, **kwargs), row, operands)
            except Declined:
                pass
            except TypeError:
                if accepts(row, args, kwargs):
                    raise
    return host.call(function, args, kwargs)


@functools.cache
def _parameters(function: Any) -> tuple[str, ...]:
    """The names of those that may be given by position."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return ()
    return tuple([p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD])


def _position_of_out(function: Any) -> int:
    names = _parameters(function)
    return names.index("out") if "out" in names else sys.maxsize


def _settled(result: Any, row: Row, operands: list[Any]) -> Any:
    """Say whether NumPy is sure to lay out a new result as it is here."""
    arrays = [x for x in operands if type(x) is Array]
    if row.order is Order.EXACT or type(result) is not Array or result.ndim < 2:
        return result
    if all(result.cell is not x.cell for x in arrays):
        is_sure = row.order is not Order.UNSURE and all(map(is_row_major, [result, *arrays]))
        is_sure |= row.order is Order.MATRIX and result.ndim == 2
        result.cell.is_order_sure = is_sure or sum(n > 1 for n in result.shape) < 2
    return result


def _into(out: Any, result: Any) -> Any:
    if type(out) is not Array:
        give_up("writes a traced result to an array that was made out of its sight")
    if out.shape != np.shape(result) or out.dtype != result.dtype:
        raise ValueError("`out` has another type than the result")
    out.assign(result)
    return out
