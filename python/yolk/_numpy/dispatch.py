"""Sends a call of one of NumPy's functions to its row, or else leaves it to NumPy."""

import contextlib
from typing import Any

import numpy as np

from yolk._call import layout
from yolk._call.extent import Size, Undecided
from yolk._numpy import coverage, differentiable, doubts
from yolk._numpy.promotion import IS_NUMPY_2
from yolk._numpy.rehearsal import rehearse
from yolk._trace.array import Array, as_array, doubt_of
from yolk._trace.extents import conformed, may_agree
from yolk._trace.number import Number
from yolk._trace.selection import pack_all
from yolk._trace.table import Declined, Order, Row, bind, row_of
from yolk._trace.traced import Traced, is_real, leaves, map_leaves

# The position from which a function converts its operands to one type.
_PROMOTED_FROM: dict[Any, int] = {np.clip: 0, np.where: 1}
# Like ufuncs, these give the same result if `out` overlaps an operand.
_SAFE_TO_OVERLAP = (np.clip, np.round, np.around, np.cumsum, np.cumprod, np.dot, np.take)


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if any(map(doubt_of, leaves((args, kwargs)))):
        if function in _PROMOTED_FROM and len(args) == 3:
            first = _PROMOTED_FROM[function]
            args = (*args[:first], *doubts.for_promotion(args[first:]))
        args, kwargs = map_leaves(doubts.committer((args, kwargs)), (args, kwargs))
    row = row_of(function)
    operands = [x for x in leaves((args, kwargs)) if is_real(x, Traced)]
    if row and (operands or row.is_maker) and coverage.covers(row, leaves((args, kwargs))):
        if row.takes_selections:
            with contextlib.suppress(Declined, Undecided):
                return _model(row, function, args, kwargs)
        if pack_all(operands) or not row.takes_selections:
            with contextlib.suppress(Declined, Undecided):
                return _model(row, function, args, kwargs)
    args, kwargs = map_leaves(_fixed_if_count, (args, kwargs))
    result = differentiable.call(function, args, kwargs)
    may_overwrite = row is not None and row.topic == "linalg"
    # NumPy is tried on row-major operands that are read-only.
    is_open = any(type(x) is Array and not x.cell.is_order_sure for x in leaves(result))
    if is_open or (may_overwrite and operands):
        with contextlib.suppress(Declined):
            if rehearsal := rehearse(function, args, kwargs, may_warn=True):
                return rehearsal.conform(result, may_overwrite)
    return result


def _fixed_if_count(x: Any) -> Any:
    """An integer from outside may decide the shape of a result."""
    if type(x) is Size:
        return int(x)
    return x.real_value() if type(x) is Number and x.step and x.kind in (int, bool) else x


def _model(row: Row, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    positional, named, out = bind(row, function, args, kwargs)
    rehearsal = rehearse(function, args, kwargs) if row.is_rehearsed or out is not None else None
    result = row.trace(*positional, **named)
    if rehearsal and function in _PROMOTED_FROM and len(args) > 1 and not IS_NUMPY_2:
        # Its own rules go by values, which were made up. See `_python/numpy_1.py`.
        rehearsal = rehearsal._replace(result=rehearsal.result.astype(result.dtype))
    cells = [x.cell for x in leaves((positional, named)) if type(x) is Array]
    if out is not None:
        is_safe = function in _SAFE_TO_OVERLAP or is_real(function, np.ufunc)
        if type(out) is not Array or (out.cell in cells and not is_safe):
            raise Declined
        # With another type, NumPy may work in that one.
        if not may_agree(out.shape, as_array(result).shape) or out.dtype != result.dtype:
            raise Declined
        if rehearsal is not None and is_real(rehearsal.result, np.generic):
            raise Declined
        out.assign(conformed(as_array(result), out.shape))
        return out
    if row.order is not Order.EXACT:
        for x in leaves(result):
            if type(x) is Array and x.cell not in cells:
                x.cell.is_order_sure = layout.count_long(x.shape) < 2
    return result if rehearsal is None else rehearsal.conform(result, row.topic == "linalg")
