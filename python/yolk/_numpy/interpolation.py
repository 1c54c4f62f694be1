"""Polynomials, and searches in sorted tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from yolk import _native
from yolk._call.extent import typical
from yolk._trace import foreign
from yolk._trace.array import Array, as_array
from yolk._trace.selection import as_operand
from yolk._trace.table import Declined, compiles
from yolk._trace.trace import current

# Up to this many entries, comparing with all of them is quicker than bisecting.
_MAX_SCANNED = 64
# Checking that a table is sorted must not cost more than searching it.
_MAX_ENTRIES_PER_SEARCH = 64
# From this many keys on, it pays to look whether they ascend.
_MIN_KEYS_OF_BATCH = 1024
_CYCLES_PER_SEARCH = 20


@compiles("polyval", selections=True)
def polyval(p: Any, x: Any) -> Any:
    x = as_operand(x)
    total = np.zeros_like(x)
    for coefficient in as_array(p):
        total = total * x + coefficient
    return total


@compiles("vander")
def vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    x = as_array(x)
    count = x.size if N is None else N
    if x.ndim != 1 or count < 1:
        raise Declined
    x = as_array(x, np.promote_types(x.dtype, int))
    powers = np.cumprod(np.where(np.arange(count) > 0, x[:, None], 1), 1)
    return powers if increasing else powers[:, ::-1].copy()


def _define_series(name: str, recurrence: Callable[[int], tuple[float, float]]) -> None:
    """The basis starts with 1 and x. With `a, b = recurrence(k)`, P[k+1] = a x P[k] - b P[k-1]."""

    @compiles(f"polynomial.{name}")
    def series(x: Any, c: Any) -> Any:
        x, c = as_array(x) if type(x) in (list, tuple) else x, as_array(c)
        if c.ndim != 1 or len(c) < 2 or not hasattr(x.__class__, "real"):
            raise Declined
        c = c if c.dtype.kind == "f" else as_array(c, float)
        # Clenshaw's method.
        current_sum, later_sum = c[-1], None
        for k in reversed(range(len(c) - 1)):
            step = c[k] + (recurrence(k)[0] if k else 1.0) * x * current_sum
            if later_sum is not None and (weight := recurrence(k + 1)[1]):
                step = step - weight * later_sum
            current_sum, later_sum = step, current_sum
        return current_sum


_define_series("polynomial.polyval", lambda _: (1.0, 0.0))
_define_series("chebyshev.chebval", lambda _: (2.0, 1.0))
_define_series("legendre.legval", lambda k: ((2 * k + 1) / (k + 1), k / (k + 1)))


def _count_before(table: Array, keys: Any, side: str) -> Any:
    """Where each key would go. A call whose table is not sorted, or has a NaN, runs plainly."""
    trace, searches = current(), typical(keys.size)
    # A loop checks its table before the first turn.
    is_worth_it = trace.changes.is_watching or table.size <= _MAX_ENTRIES_PER_SEARCH * searches
    if table.ndim != 1 or table.size < 2 or not is_worth_it:
        raise Declined
    trace.call_plainly_if(as_array(~np.all(table[:-1] <= table[1:])).value)
    # A key that is NaN comes after everything.
    comes_after = {"left": np.greater_equal, "right": np.greater}[side]
    if len(table) <= _MAX_SCANNED:
        return len(table) - comes_after(table.reshape(-1, *[1] * keys.ndim), keys).sum(0)
    is_batch = searches >= _MIN_KEYS_OF_BATCH and table.dtype == keys.dtype == float
    if is_batch and not trace.is_portable:
        plan, result = (
            (table.size, keys.size, side == "right"),
            foreign.Result(keys.shape, np.dtype(int)),
        )
        work = _CYCLES_PER_SEARCH * keys.size
        return foreign.call(_native.register_search("search"), plan, [table, keys], result, work)
    count, remaining = np.zeros_like(keys, int), len(table) + 1
    while remaining > 1:
        half = remaining // 2
        count = np.where(comes_after(table.take(count + (half - 1)), keys), count, count + half)
        remaining -= half
    return count[()]


@compiles("searchsorted")
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    return _count_before(as_array(a), as_array(v), side)


@compiles("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = (as_array(operand, float) for operand in (x, xp, fp))
    if xp.shape != fp.shape:
        raise Declined
    start = np.clip(_count_before(xp, x, "right") - 1, 0, len(xp) - 2)
    # Each piece's slope is found once, unless few pieces are used.
    is_sparse = typical(x.size) <= len(xp)
    widths, rises = (
        y.take(start + 1) - y.take(start) if is_sparse else np.diff(y) for y in (xp, fp)
    )
    slopes = rises / np.where(widths > 0, widths, 1)  # No key falls between equal points.
    # NumPy has further ways to make a number of an infinity or a NaN in the table.
    current().call_plainly_if(as_array(~np.all(np.isfinite(slopes) & np.isfinite(widths))).value)
    inside = (slopes if is_sparse else slopes.take(start)) * (x - xp.take(start)) + fp.take(start)
    inside = np.where(x >= xp[-1], fp[-1], inside)
    if right is not None:
        inside = np.where(x > xp[-1], as_array(right, float), inside)
    return np.where(x < xp[0], fp[0] if left is None else as_array(left, float), inside)[()]
